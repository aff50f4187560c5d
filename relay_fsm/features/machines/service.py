"""Starting the desk's end of the link. With one computer, nothing more is ever loaded."""

from functools import partial

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.config import Config
from relay_fsm.desk.features import Feature, Services
from relay_fsm.journal.store import Journal
from . import roster
from .config import MachinesConfig


def start(services: Services, config: Config) -> Feature:
    if not services.channel.chat.is_elsewhere:
        return HubOnDemand(services, config)
    home = services.journal.home
    try:
        membership = roster.membership(home)
    except (OSError, ValueError):
        return Feature()  # the channel says why
    from .uplink import Uplink
    from .wire.transport import open_machine

    wire = open_machine(home, partial(system.ring, home.desk_bell), services.log)
    uplink = Uplink(services, wire, membership.hub, registry.drivers())
    uplink.reconfigure(config)
    return uplink


def forget_hubs(journal: Journal) -> None:
    """What happens in a computer's own chat is no hub's business, even if it joins one again."""
    if journal.db.execute("SELECT 1 FROM hub_cursor").fetchall():
        with journal.write():
            journal.db.execute("DELETE FROM hub_cursor")


class HubOnDemand(Feature):
    """Any desk with a chat becomes a hub once a machine is added."""

    def __init__(self, services: Services, config: Config) -> None:
        self._services, self._config = services, config
        self._hub: Feature | None = None
        self._is_closed = False
        forget_hubs(services.journal)
        # The last machine may have been removed while no desk ran.
        self._has_leftovers = any(prompt.machine for prompt in services.journal.live())

    def collect(self, now: float) -> None:
        home = self._services.journal.home
        is_needed = roster.is_hub(home)
        if not (self._hub or self._is_closed) and (is_needed or self._has_leftovers):
            from .hub import Hub
            from .wire.transport import open_hub

            wake = partial(system.ring, home.desk_bell)
            self._hub = Hub(self._services, open_hub(home, self._config, wake, self._services.log))
        if self._hub:
            self._hub.collect(now)
            self._has_leftovers = False
        if not (is_needed or self._services.remote.names):
            self._end()

    def step(self, now: float) -> None:
        if self._hub:
            self._hub.step(now)

    def reconfigure(self, config: Config) -> None:
        before, self._config = self._config, config
        if MachinesConfig(before).nats_url != MachinesConfig(config).nats_url:
            self._end()

    def close(self) -> None:
        self._is_closed = True
        self._end()

    def _end(self) -> None:
        hub, self._hub = self._hub, None
        if hub:
            hub.close()
