"""Codex and OpenCode, as stand-ins, through the relay's process beside each."""

import time
from contextlib import closing
from functools import partial

from relay_fsm.adapters.system import wait_for
from tests.benchmarks.harness import LARGE, bench, medians, rest, row
from tests.support.agents.standins import Codex, OpenCode


def agents(python):
    for start in (Codex, OpenCode):
        with bench(python) as b, closing(start(b.relay)) as agent:
            base, *trips = medians(
                b.baseline, *(partial(round_trip, b.phone, agent, more) for more in ("", LARGE))
            )
            for size, trip in zip(("", " of 49,000 characters"), trips, strict=True):
                times = "; ".join(f"{seconds / base:.2f} B" for seconds in trip)
                row(f"{start.__name__}: a request{size} to the channel; tap to answer", "", times)
            memory = agent.attendant().memory_info().rss / 1e6
            row(f"Memory of the process beside {start.__name__}", "", f"{memory:.0f} MB")


def round_trip(phone, agent, more):
    before = agent.allowed()
    command = f"make step-{before};"
    asked = time.monotonic()
    agent.ask(more + command)
    call = phone.wait_for_call("send", lambda call: command in call.text)
    rest()
    tapped = time.monotonic()
    phone.react(call.timestamp, "👍")
    assert wait_for(lambda: agent.allowed() > before, timeout=10, every=0.0005)
    answered = time.monotonic()
    phone.wait_for_text("✓")
    return call.at - asked, answered - tapped
