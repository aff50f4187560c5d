"""Starting the desk's end of the link. With one computer, nothing more is ever loaded."""

from functools import partial

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.config import Config
from relay_fsm.desk.features import Feature, Services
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
    from .transport import open_machine
    from .uplink import Uplink

    wire = open_machine(home, partial(system.ring, home.desk_bell), services.log)
    uplink = Uplink(services, wire, membership.hub, registry.drivers())
    uplink.reconfigure(config)
    return uplink


class HubOnDemand(Feature):
    """Any desk with a chat becomes a hub once a machine is added."""

    def __init__(self, services: Services, config: Config) -> None:
        self._services, self._config = services, config
        self._hub: Feature | None = None
        self._is_closed = False
        # The last machine may have been removed while no desk ran.
        self._has_leftovers = any(prompt.machine for prompt in services.journal.live())

    def collect(self, now: float) -> None:
        home = self._services.journal.home
        if not (self._hub or self._is_closed) and (self._has_leftovers or roster.is_hub(home)):
            from .hub import Hub
            from .transport import open_hub

            wake = partial(system.ring, home.desk_bell)
            self._hub = Hub(self._services, open_hub(home, self._config, wake, self._services.log))
        if self._hub:
            self._hub.collect(now)

    def step(self, now: float) -> None:
        if self._hub:
            self._hub.step(now)

    def reconfigure(self, config: Config) -> None:
        before, self._config = self._config, config
        if self._hub and MachinesConfig(before).nats_url != MachinesConfig(config).nats_url:
            self._hub.close()
            self._hub = None

    def close(self) -> None:
        hub, self._hub, self._is_closed = self._hub, None, True
        if hub:
            hub.close()
