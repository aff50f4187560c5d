"""`make bench`: what the relay costs, against B, the start of a Python that can read a journal."""

import argparse
import itertools
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import contextmanager
from pathlib import Path

import psutil

from relay_fsm.core.kinds.change import diff
from relay_fsm.journal import upkeep
from relay_fsm.journal.store import open_journal
from tests.benchmarks.afternoon import WAYS, play
from tests.benchmarks.history import write_events
from tests.support.payloads import bash, recorded, result_of
from tests.support.relay import Relay, command_for
from tests.support.signal import BOT, OWNER, SignalStandin

ROUNDS = 40
WAITING = 20
CPU_SECONDS = 30


class Bench:
    def __init__(self, relay, phone, python):
        self.relay, self.phone, self.python = relay, phone, python
        self._count = 0

    def start(self, command, payload=None):
        """The process, and when it was started."""
        with tempfile.TemporaryFile("w+") as stdin:
            json.dump(payload, stdin)
            stdin.seek(0)
            env = self.relay.env | {"CLAUDE_CODE_SESSION_ID": (payload or {}).get("session_id", "")}
            started = time.monotonic()
            return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, env=env), started

    def run(self, command, payload=None):
        process, started = self.start(command, payload)
        process.stdout.read()
        assert process.wait() == 0
        return time.monotonic() - started

    def baseline(self):
        return self.run([self.python, "-I", "-c", "import json, sqlite3"])

    def idle_event(self):
        return self.run(command_for("PostToolUse"), result_of(bash(session_id="quiet")))

    def ask(self):
        self._count += 1
        command = f"make step-{self._count};"
        request = bash(command, session_id=f"bench{self._count}", transcript_path=self.transcript)
        process, started = self.start(command_for("PermissionRequest"), request)
        call = self.phone.wait_for_call("send", lambda call: command in call.text)
        return process, call, call.at - started

    def tap(self, process, call):
        started = time.monotonic()
        self.phone.react(call.timestamp, "👍")
        decision = process.stdout.read()
        process.wait()
        taken = time.monotonic() - started
        assert b'"allow"' in decision
        self.phone.wait_for_text("✓")
        return taken

    def round_trip(self):
        process, call, to_phone = self.ask()
        rest()
        return to_phone, self.tap(process, call)

    def open_session(self, name):
        start = recorded("SessionStart.startup", session_id=name, cwd=f"/projects/{name}")
        return self.run(command_for("SessionStart"), start | {"transcript_path": self.transcript})

    def command(self, text, response):
        started = time.monotonic()
        self.phone.say(text)
        return self.phone.wait_for_text(response).at - started

    def status(self):
        return self.run([self.python, "-I", "-m", "relay_fsm", "status"])

    @property
    def transcript(self):
        path = self.relay.folder / "transcript.jsonl"
        if not path.exists():
            entry = {"type": "assistant", "message": {"content": "Some words. " * 80}}
            call = {
                "type": "assistant",
                "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {}}]},
            }
            path.write_text(f"{json.dumps(entry)}\n" * 2000 + json.dumps(call))
        return str(path)


def rest():
    """A person does not answer within the millisecond, so let each process go quiet first."""
    time.sleep(0.05)


@contextmanager
def bench(python, events=0):
    with tempfile.TemporaryDirectory() as folder, SignalStandin() as phone:
        relay = Relay(Path(folder))
        relay.env["SIGNAL_CC_PYTHON"] = python
        relay.env["CLAUDE_PID"] = str(os.getpid())
        sessions = relay.folder / ".claude/sessions"
        sessions.mkdir(parents=True)
        (sessions / f"{os.getpid()}.json").write_text('{"status": "waiting"}')
        program = str(phone.program(relay.folder))
        relay.configure(owner=OWNER.number, bot=BOT.number, signal_cli=program)
        relay.set_idle(1000)
        measured = Bench(relay, phone, python)
        with open_journal(relay.home) as journal:
            write_events(journal, events)
            started = time.monotonic()
            upkeep.rebuild(journal)
            measured.rebuild_time = time.monotonic() - started
        relay.hook({"hook_event_name": "SessionStart", "session_id": "first"}).finish()
        relay.desk()
        try:
            yield measured
        finally:
            relay.close()


def medians(*measures):
    """Taken in turn, so that a slow spell of the machine falls on all of them alike."""
    rounds = [[(rest(), measure())[1] for measure in measures] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def cpu_share(processes):
    def spent():
        # Linux has a clock for each process, in nanoseconds where cpu_times() counts hundredths.
        own = sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)
        return own + sum(sum(process.cpu_times()[2:4]) for process in processes)

    before = spent()
    time.sleep(CPU_SECONDS)
    return (spent() - before) / CPU_SECONDS


def row(name, target, found):
    print(f"| {name} | {target} | {found} |", flush=True)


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


def history(python, events):
    with bench(python, 1000) as small, bench(python, events) as large:
        trips = (lambda b=b: b.round_trip()[0] for b in (small, large))
        ask_small, ask_large, status_small, status_large = medians(
            *trips, small.status, large.status
        )
        against = f"at {events:,} events against 1,000"
        row(f"Opening a prompt, {against}", "1.2x", f"{ask_large / ask_small:.2f}x")
        row(f"`status`, {against}", "1.2x", f"{status_large / status_small:.2f}x")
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
sessions(arguments.python)
display()
if arguments.events:
    history(arguments.python, arguments.events)
