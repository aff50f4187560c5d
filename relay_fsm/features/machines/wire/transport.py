"""The wire over NATS JetStream, from the hub's end and from a machine's."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from logging import Logger

from nats.js import JetStreamContext

from relay_fsm.config import Config
from relay_fsm.features.machines import roster
from relay_fsm.features.machines.config import MachinesConfig
from relay_fsm.home import Home
from . import HUB, Wire, subjects, troubles
from .broker import Broker, BrokerError
from .connection import Connection, Obstacle
from .keys import Keys
from .lane import FAILURES, Lane
from .pieces import Direction


def open_hub(home: Home, config: Config, wake: Callable[[], None], log: Logger) -> Wire:
    return _HubEnd(home, MachinesConfig(config).nats_url, wake, log)


def open_machine(home: Home, wake: Callable[[], None], log: Logger) -> Wire:
    """A ValueError or an OSError says why this machine has no membership to use."""
    return _MachineEnd(roster.membership(home), wake, log)


class _HubEnd(Connection):
    def __init__(
        self, home: Home, urls: Sequence[str], wake: Callable[[], None], log: Logger
    ) -> None:
        self._home, self._urls = home, urls
        self._broker = Broker(home, log)
        self._turn = threading.Lock()
        self._roster: roster.Roster | None = None
        self._keys: Keys | None = None
        self._lanes: Mapping[str, Lane] = {}
        self._damage = ""
        super().__init__(wake, log)

    def lanes(self) -> Mapping[str, Lane]:
        with self._turn:
            try:
                found, self._damage = roster.read(self._home), ""
            except OSError as error:  # which may pass, and is no reason to end anyone's prompts
                found, self._damage = self._roster, str(error)
            except ValueError as error:
                found, self._damage = None, str(error)
            if found is not self._roster:
                self._follow(found)
                self.stir()
            return self._lanes

    def _follow(self, found: roster.Roster | None) -> None:
        before, self._roster = self._roster, found
        if found is None:
            self._keys, self._lanes = None, {}
            return
        if not (self._keys and before and before.seed == found.seed):
            self._keys, self._lanes = Keys(found.seed), {}
        lanes = {}
        for name, machine in found.machines.items():
            lane = self._lanes.get(name)
            if lane is None or lane.machine_id != machine.id:
                box = self._keys.box_with(machine.sealing_key)
                lane = Lane(name, machine.id, box, Direction.DOWN, self._wake, self._log)
            lanes[name] = lane
        self._lanes = lanes

    def route(self) -> tuple[Sequence[str], Keys]:
        self.lanes()
        with self._turn:
            found, keys = self._roster, self._keys
        if not (found and keys):
            self._broker.stop()
            raise Obstacle(self._damage or "No machine has been added.")
        if self._urls:
            self._broker.stop()  # one that a killed desk left, from before `nats_url` was set
            return self._urls, keys
        try:
            return [self._broker.serve(found)], keys
        except BrokerError as error:
            raise Obstacle(str(error)) from None

    def explain(self, failure: Exception, is_connected: bool) -> str:
        return troubles.of_hub(self._urls, failure, is_connected)

    async def retire(self, js: JetStreamContext, lane: Lane) -> None:
        with suppress(*FAILURES):
            await js.delete_stream(subjects.stream(lane.machine_id))

    def recover(self, failure: Exception) -> None:
        if isinstance(failure, TimeoutError):
            self._broker.note_silence()

    def release(self) -> None:
        self._broker.stop()


class _MachineEnd(Connection):
    def __init__(self, joined: roster.Membership, wake: Callable[[], None], log: Logger) -> None:
        self._joined, self._keys = joined, Keys(joined.seed)
        box = self._keys.box_with(joined.hub_key)
        self._lanes = {HUB: Lane(HUB, joined.id, box, Direction.UP, wake, log)}
        super().__init__(wake, log)

    def lanes(self) -> Mapping[str, Lane]:
        return self._lanes

    def route(self) -> tuple[Sequence[str], Keys]:
        return self._joined.urls, self._keys

    def explain(self, failure: Exception, is_connected: bool) -> str:
        return troubles.of_machine(self._joined, failure, is_connected)
