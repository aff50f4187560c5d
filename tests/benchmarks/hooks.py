"""What the hooks cost, and the desk beside them."""

import itertools
import statistics
import time

import psutil

from tests.benchmarks.harness import Bench, bench, medians, row
from tests.support.relay import Relay

WAITING = 20
CPU_SECONDS = 30


def cpu_share(processes):
    def spent():
        # Linux has a clock for each process, in nanoseconds where cpu_times() counts hundredths.
        own = sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)
        return own + sum(sum(process.cpu_times()[2:4]) for process in processes)

    before = spent()
    time.sleep(CPU_SECONDS)
    return (spent() - before) / CPU_SECONDS


def hooks(python):
    with bench(python) as b:
        unset = Bench(Relay(b.relay.folder / "unset"), b.phone, python)
        desk = b.relay.desk()
        quiet = cpu_share([desk])
        base, idle, off, sent = medians(
            b.baseline, b.idle_event, unset.idle_event, lambda: b.round_trip()[0]
        )
        row("B", "", f"{base * 1000:.1f} ms")
        row("An event that concerns no open prompt", "0.25 B", f"{idle / base:.2f} B")
        row("Any event with no config", "0.25 B", f"{off / base:.2f} B")
        row("Hook start to the channel receiving the prompt", "2.5 B", f"{sent / base:.2f} B")
        waiting = [b.ask()[0] for _ in range(WAITING - 1)]
        base, tapped = medians(b.baseline, lambda: b.round_trip()[1])
        row(f"Tap to hook exit with {WAITING} waiting", "1 B", f"{tapped / base:.2f} B")
        waiting.append(b.ask()[0])
        pairs = [[p := psutil.Process(launcher.pid), *p.children()] for launcher in waiting]
        memory = statistics.median(sum(p.memory_info().rss for p in pair) for pair in pairs)
        row("Memory of a waiting hook with its launcher", "19 MB", f"{memory / 1e6:.1f} MB")
        time.sleep(12)  # until the youngest hook has slowed to its steady beat
        busy = cpu_share([desk, *(process for pair in pairs for process in pair)])
        row(f"CPU with {WAITING} waiting, desk included", "1%", f"{busy:.2%}")
        row("CPU with none waiting", "0.1%", f"{quiet:.3%}")
        for launcher in waiting:
            launcher.terminate()


def sessions(python):
    with bench(python) as b:
        b.relay.env["CLAUDE_PID"] = "0"  # since a process has only one session at a time
        names = (f"shop{number % WAITING}" for number in itertools.count())
        base, start = medians(b.baseline, lambda: b.open_session(next(names)))
        row("Session start, with the desk running", "", f"{start / base:.2f} B")
        base, listed = medians(b.baseline, lambda: b.command("/sessions", "shop1: idle"))
        row(f"`/sessions` to its answer, with {WAITING} open", "", f"{listed / base:.2f} B")
