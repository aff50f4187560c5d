"""What the hop to a hub adds, and a hub with a hundred machines."""

import time
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue

from relay_fsm.core.chat import Chat
from relay_fsm.features.machines import Machines, codes, roster
from relay_fsm.features.machines.uplink import Uplink
from relay_fsm.features.machines.wire import transport
from tests.benchmarks.harness import LARGE, Bench, bench, medians, row, scratch_relay
from tests.benchmarks.hooks import cpu_share
from tests.support.fakes import LOG, FakeChannel
from tests.support.nats import free_address
from tests.support.payloads import bash
from tests.support.relay import tag_of
from tests.support.world import World

MACHINES, PROMPTS_EACH = 100, 4
LONGEST = 300  # seconds, after which what is missing counts as lost


def add(hub, name):
    added = hub.relay.cli("machines", "add", name, *hub.address)
    added.check_returncode()
    return added.stdout


@contextmanager
def hub_of(python):
    with bench(python) as hub:
        hub.address = ("--address", free_address())
        try:
            yield hub
        finally:
            hub.relay.cli("stop")  # with its broker


def hop(python):
    with hub_of(python) as hub:
        far = Bench(scratch_relay(hub.relay.folder / "far", python), hub.phone, python, "far")
        far.relay.cli("join", "--no-plugin", input=add(hub, "far")).check_returncode()
        try:
            for size, more in (("", ""), (" of 49,000 characters", LARGE)):
                base, *times = medians(
                    hub.baseline, *(lambda b=b, m=more: b.round_trip(m) for b in (hub, far))
                )
                (sent, tapped), (sent_far, tapped_far) = times
                added = f"{(sent_far - sent) / base:.2f} B; {(tapped_far - tapped) / base:.2f} B"
                row(f"The hop adds, to a prompt{size}; to its answer", "0.5 B", added)
            for name, b in (("a hub with one machine", hub), ("a joined machine", far)):
                desk = b.relay.desk()
                family = [desk, *(p for p in desk.children() if "nats" in p.name())]
                memory = sum(process.memory_info().rss for process in family) / 1e6
                row(f"At rest, {name}", "", f"{cpu_share(family):.2%} CPU; {memory:.0f} MB")
        finally:
            far.relay.close()


class RealWire(Machines):
    def __init__(self, world):
        self._world = world

    def start(self, services, config):
        world = self._world
        wire = transport.open_machine(world.home, lambda: world.woken.put(world), LOG)
        return Uplink(services, wire, roster.membership(world.home).hub, {})


class Simulated(World):
    """A machine's own desk, journal and wire in real time, with its hooks in this process."""

    def __init__(self, folder, code, woken):
        self.woken, self._code, self.stepped = woken, code, 0.0
        folder.mkdir()
        super().__init__(folder, FakeChannel(Chat(is_elsewhere=True), None))
        self.settings["idle"] = 0

    def __exit__(self, *_):
        self.desk.close_features()
        super().__exit__()

    def clock(self):
        return time.time()

    def features(self):
        roster.save_membership(self.home, codes.decode(self._code))
        return [RealWire(self)]

    def restart_desk(self):
        super().restart_desk(connect=False)

    def run(self):
        self.stepped = time.monotonic()
        self.settle()


def drive(worlds, woken, is_done):
    """As each one's runner would. Return how long it took."""
    started = time.monotonic()
    while not is_done() and time.monotonic() < started + LONGEST:
        with suppress(Empty):
            woken.get(timeout=0.02).run()
        if time.monotonic() > (oldest := min(worlds, key=lambda w: w.stepped)).stepped + 1.5:
            oldest.run()
    return time.monotonic() - started


def crowd(python):
    woken = SimpleQueue()
    with hub_of(python) as hub, ExitStack() as stack:
        phone, folder = hub.phone, hub.relay.folder
        added = [add(hub, f"m{n}") for n in range(MACHINES)]
        worlds = [
            stack.enter_context(Simulated(folder / f"m{n}", code, woken))
            for n, code in enumerate(added)
        ]
        drive(worlds, woken, lambda: all(world.desk.health.link == "up" for world in worlds))
        hooks = {}
        for n, world in enumerate(worlds):
            for k in range(PROMPTS_EACH):
                request = bash(f"make job-{n}-{k};", session_id=f"s{k}")
                hooks[n, k] = world.fire(request, settle=False)
            woken.put(world)

        def count(where):
            return hub.relay.sql(f"SELECT count(*) AS n FROM prompts WHERE {where}")[0]["n"]

        sending = drive(worlds, woken, every(lambda: count("sent") == len(hooks)))
        shown = {(n, k): phone.wait_for_text(f"] m{n}:", f"job-{n}-{k};") for n, k in hooks}
        desk = hub.relay.desk()
        before = sum(desk.cpu_times()[:2])
        end = time.monotonic() + 10
        waited = drive(worlds, woken, lambda: time.monotonic() > end)
        load = (sum(desk.cpu_times()[:2]) - before) / waited
        for (n, k), call in shown.items():  # the odd ones are denied, each in its own words
            phone.say(f"{tag_of(call.text)} " + (f"Not job {n} {k} today." if k % 2 else "y"))
        answering = drive(worlds, woken, every(lambda: count("told > ''") == len(hooks)))
        right = sum(is_right(hook, *job) for job, hook in hooks.items())
        receipts = count("taken AND told = 'answered'")
    total = f"{len(hooks)} open prompts on {MACHINES} machines"
    row(f"{total}: answered rightly; confirmed", "all", f"{right}; {receipts}")
    row("The time to send them all; to answer them all", "", f"{sending:.1f} s; {answering:.1f} s")
    row("The hub's CPU while they wait", "", f"{load:.0%}")


def is_right(hook, n, k):
    if k % 2 == 0:
        return hook.decision == {"behavior": "allow"}
    return bool(hook.decision) and hook.decision.get("message", "").endswith(f"job {n} {k} today.")


def every(look, seconds=0.1):
    """The same look, taken no more often."""
    last = 0.0

    def paced():
        nonlocal last
        if time.monotonic() < last + seconds:
            return False
        last = time.monotonic()
        return look()

    return paced
