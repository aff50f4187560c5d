"""A hub and its machines, each a `World`, joined by a broker that does only what a test says."""

from collections import defaultdict, deque
from contextlib import ExitStack

from relay_fsm.core.chat import Chat
from relay_fsm.features.machines import Machines
from relay_fsm.features.machines.hub import Hub
from relay_fsm.features.machines.uplink import Uplink
from relay_fsm.features.machines.wire import HUB
from tests.support.fakes import FakeChannel
from tests.support.world import World

MEMBERSHIP = "one code"


class FakeBroker:
    def __init__(self):
        self.names = []
        self.stored = defaultdict(deque)  # by sender and receiver
        self.seen = []  # every message, with its sender and receiver
        self.cut_off = set()  # whoever can neither store nor take messages
        self.stalled = set()  # whoever can store them, but takes none

    def wire(self, name):
        return FakeWire(self, name)


class FakeWire:
    trouble = ""  # as in a partition, which nobody notices at first

    def __init__(self, broker, name):
        self._broker, self._name = broker, name

    @property
    def peers(self):
        return self._broker.names if self._name == HUB else [HUB]

    def is_free(self, peer):
        return self._name not in self._broker.cut_off

    def send(self, peer, message):
        self._broker.stored[self._name, peer].append(message)
        self._broker.seen.append((self._name, peer, message))

    def receive(self):
        if self._name in self._broker.cut_off | self._broker.stalled:
            return []
        queues = ((peer, self._broker.stored[peer, self._name]) for peer in self.peers)
        return [(peer, queue.popleft()) for peer, queue in queues for _ in range(len(queue))]

    def close(self):
        pass


class AsHub(Machines):
    def __init__(self, fleet):
        self._fleet = fleet

    def start(self, services, config):
        self._fleet.remote = services.remote
        return Hub(services, self._fleet.broker.wire(HUB))


class AsMachine(Machines):
    def __init__(self, broker, name, driver):
        self._wire, self._drivers = broker.wire(name), {"claude_code": driver}

    def start(self, services, config):
        uplink = Uplink(services, self._wire, MEMBERSHIP, self._drivers)
        uplink.reconfigure(config)
        return uplink


class Machine(World):
    """Its clock is the hub's, put off by `skew`, and its phone is the hub's."""

    def __init__(self, fleet, name, folder, skew):
        self.name, self.skew, self._fleet = name, skew, fleet
        super().__init__(folder, FakeChannel(Chat(is_elsewhere=True), None))
        self.chat = fleet.chat
        self.identity = self.journal.pseudonym(MEMBERSHIP)

    def clock(self):
        return self._fleet.now + self.skew

    def features(self):
        return [*super().features(), AsMachine(self._fleet.broker, self.name, self.driver)]

    def restart_desk(self, connect=False):
        super().restart_desk(connect)

    def settle(self):
        self._fleet.settle()


class Fleet(World):
    """The hub."""

    def __init__(self, folder, channel=None, **chat):
        self.broker = FakeBroker()
        self.machines = []
        self._folder, self._joined = folder, ExitStack()
        (folder / HUB).mkdir()
        super().__init__(folder / HUB, channel, **chat)

    def __exit__(self, *_):
        self._joined.close()
        super().__exit__()

    def features(self):
        return [*super().features(), AsHub(self)]

    @property
    def all_hooks(self):
        return [hook for world in (self, *self.machines) for hook in world.hooks]

    def join(self, name, skew=0):
        (folder := self._folder / f"{name}{len(list(self._folder.iterdir()))}").mkdir()
        if name not in self.broker.names:
            self.broker.names.append(name)
        self.machines.append(self._joined.enter_context(Machine(self, name, folder, skew)))
        self.settle()
        return self.machines[-1]

    def turn(self):
        said = len(self.broker.seen)
        moved = [World.turn(world) for world in (self, *self.machines)]
        return any(moved) or said != len(self.broker.seen)
