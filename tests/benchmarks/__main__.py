"""`make bench`: what the relay costs, against B, the start of a Python that can read a journal."""

import argparse
import os
import platform
import sys
import tempfile
import timeit
from pathlib import Path

from relay_fsm.core.kinds.change import diff
from tests.benchmarks.afternoon import WAYS, play
from tests.benchmarks.agents import agents
from tests.benchmarks.commands import commands
from tests.benchmarks.dashboard import dashboard
from tests.benchmarks.harness import bench, medians, row
from tests.benchmarks.hooks import hooks, observers, sessions
from tests.benchmarks.machines import crowd, hop
from tests.benchmarks.queries import queries


def history(python, events):
    with bench(python, 1000) as small, bench(python, events) as large:
        trips = (lambda b=b: b.round_trip()[0] for b in (small, large))
        ask_small, ask_large, status_small, status_large = medians(
            *trips, small.status, large.status
        )
        against = f"at {events:,} events against 1,000"
        row(f"Opening a prompt, {against}", "1.2x", f"{ask_large / ask_small:.2f}x")
        row(f"`status`, {against}", "1.2x", f"{status_large / status_small:.2f}x")
        queries(small, large)
        dashboard(small, large)
    with bench(python, events // 10) as tenth:
        times = f"{tenth.rebuild_time:.1f} s; {large.rebuild_time:.1f} s"
        row(f"Rebuild from {events // 10:,} and {events:,} events", "linear", times)


def afternoon():
    for name, way in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            tally = play(Path(folder), way)
        each = f"{tally.buzzes / tally.decisions:.2f}; {tally.gestures / tally.decisions:.2f}"
        found = f"{each} ({tally.misread} of {tally.decisions} misread)"
        row(f"Buzzes and gestures a decision, on {name}", "1.2; 1.1", found)


def display():
    def seconds(lines):
        old = "".join(f"token_{n} = {n:020}  # and some words\n" for n in range(lines))
        return min(timeit.repeat(lambda: diff(old, old.replace("7", "8")), number=1, repeat=5))

    times = f"{seconds(2000) * 1000:.0f} ms; {seconds(20_000) * 1000:.0f} ms"
    row("Masking and diffing a file of 2,000 and 20,000 lines", "linear", times)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--python", default=sys.executable, help="an interpreter with relay-fsm")
parser.add_argument("--events", type=int, default=1_000_000, help="0 skips the long journal")
arguments = parser.parse_args()
print(f"Python {platform.python_version()} on {platform.system()}, {os.cpu_count()} cores\n")
print("| Measure | Target | Measured |\n|---|---|---|")
afternoon()
hooks(arguments.python)
observers(arguments.python)
sessions(arguments.python)
commands(arguments.python)
agents(arguments.python)
hop(arguments.python)
crowd(arguments.python)
display()
if arguments.events:
    history(arguments.python, arguments.events)
