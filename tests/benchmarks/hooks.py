"""What the hooks cost, and the desk beside them."""

import itertools
import json
import statistics
import threading
import time
from functools import partial

import psutil

from relay_fsm.desk.process import DeskProcess
from tests.benchmarks.harness import CALL, Bench, bench, medians, rest, row
from tests.support.payloads import bash, recorded, result_of
from tests.support.relay import Relay, command_for
from tests.support.waiting import wait_until

WAITING = 20
CPU_SECONDS = 30
TRANSCRIPT_LAG = 0.1  # as in the real client


def cpu_share(processes):
    def spent():
        # Linux has a clock for each process, in nanoseconds where cpu_times() counts hundredths.
        own = sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)
        return own + sum(sum(process.cpu_times()[2:4]) for process in processes)

    before = spent()
    time.sleep(CPU_SECONDS)
    return (spent() - before) / CPU_SECONDS


def lagging(b):
    """From a hook's start to the channel, while the client has yet to write the call down."""

    def write(entry):
        with open(b.transcript, "a") as transcript:
            transcript.write(f"\n{json.dumps(entry)}\n")

    write({"type": "user", "message": {"content": "Go on."}})
    threading.Timer(TRANSCRIPT_LAG, write, [CALL]).start()
    return b.round_trip()[0]


def observed(b, payload):
    """The client's wait on that event, while its session has a prompt that is held."""
    asking, _ = b.start(command_for("PermissionRequest"), bash(transcript_path=b.transcript))
    b.relay.wait_for_row("SELECT 1 FROM prompts WHERE live AND state = 'held'")
    rest()
    taken = b.run(command_for(payload["hook_event_name"]), payload)
    asking.communicate()
    wait_until(lambda: not any(b.relay.home.run.glob("observer.*")), "the observer")
    return taken


def cold_start(b):
    desk = b.relay.desk()
    desk.terminate()
    wait_until(lambda: not DeskProcess(b.relay.home).is_running(), "the desk to end")
    rest()
    taken = b.open_session("cold")
    b.relay.desk()
    return taken


def observers(python):
    events = {
        "a typed prompt": recorded("UserPromptSubmit"),
        "a tool result of 30 kB": result_of(bash(), tool_response="line of output\n" * 2000),
        "a tool result of 1 MB": result_of(bash(), tool_response="line of output\n" * 70_000),
    }
    with bench(python) as b:
        b.relay.set_idle(0)
        base, *waits = medians(b.baseline, *(partial(observed, b, e) for e in events.values()))
    for name, wait in zip(events, waits, strict=True):
        row(f"The client's wait on {name}, with a prompt held", "0.25 B", f"{wait / base:.2f} B")


def hooks(python):
    with bench(python) as b:
        unset = Bench(Relay(b.relay.folder / "unset"), b.phone, python)
        desk = b.relay.desk()
        quiet = cpu_share([desk])
        base, idle, off, sent, late = medians(
            b.baseline,
            b.idle_event,
            unset.idle_event,
            lambda: b.round_trip()[0],
            partial(lagging, b),
        )
        row("B", "", f"{base * 1000:.1f} ms")
        row("An event that concerns no open prompt", "0.25 B", f"{idle / base:.2f} B")
        row("Any event with no config", "0.25 B", f"{off / base:.2f} B")
        row("Hook start to the channel receiving the prompt", "1.2 B", f"{sent / base:.2f} B")
        row("The same when the transcript comes 0.1 s late", "", f"{late / base:.2f} B")
        waiting = [b.ask()[0] for _ in range(WAITING - 1)]
        base, tapped = medians(b.baseline, lambda: b.round_trip()[1])
        row(f"Tap to hook exit with {WAITING} waiting", "1 B", f"{tapped / base:.2f} B")
        waiting.append(b.ask()[0])
        pairs = [[p := psutil.Process(launcher.pid), *p.children()] for launcher in waiting]
        memory = statistics.median(sum(p.memory_info().rss for p in pair) for pair in pairs)
        row("Memory of a waiting hook with its launcher", "12 MB", f"{memory / 1e6:.1f} MB")
        own = statistics.median(sum(p.memory_full_info().uss for p in pair) for pair in pairs)
        row("The part of that which it shares with no other", "", f"{own / 1e6:.1f} MB")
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
        row("Session start, with the desk running", "1 B", f"{start / base:.2f} B")
        base, listed = medians(b.baseline, lambda: b.command("/sessions", "shop1: idle"))
        row(f"`/sessions` to its answer, with {WAITING} open", "", f"{listed / base:.2f} B")
        base, start = medians(b.baseline, partial(cold_start, b))
        row("Session start, with no desk", "3 B", f"{start / base:.2f} B")
