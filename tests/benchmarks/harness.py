"""A relay to measure, and how measures are taken."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from relay_fsm.journal import upkeep
from relay_fsm.journal.store import open_journal
from tests.benchmarks.history import write_events
from tests.support.payloads import bash, recorded, result_of
from tests.support.relay import Relay, command_for
from tests.support.signal import BOT, OWNER, SignalStandin

ROUNDS = 40
FEW_ROUNDS = 11  # for what is slow, or has many rows
LARGE = "echo a long line of a long command\n" * 1400
CALL = {
    "type": "assistant",
    "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {}}]},
}


class Bench:
    def __init__(self, relay, phone, python, name="step"):
        self.relay, self.phone, self.python = relay, phone, python
        self._name = name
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

    def ask(self, more=""):
        self._count += 1
        command = f"make {self._name}-{self._count};"
        session = f"bench{self._count}"
        request = bash(more + command, session_id=session, transcript_path=self.transcript)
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

    def round_trip(self, more=""):
        process, call, to_phone = self.ask(more)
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
            path.write_text(f"{json.dumps(entry)}\n" * 2000 + json.dumps(CALL))
        return str(path)


def rest():
    """A person does not answer within the millisecond, so let each process go quiet first."""
    time.sleep(0.05)


def scratch_relay(folder, python):
    relay = Relay(folder)
    relay.env["SIGNAL_CC_PYTHON"] = python
    relay.env["CLAUDE_PID"] = str(os.getpid())
    sessions = relay.folder / ".claude/sessions"
    sessions.mkdir(parents=True)
    (sessions / f"{os.getpid()}.json").write_text('{"status": "waiting"}')
    relay.set_idle(1000)
    return relay


@contextmanager
def bench(python, events=0):
    with tempfile.TemporaryDirectory() as folder, SignalStandin() as phone:
        relay = scratch_relay(Path(folder), python)
        program = str(phone.program(relay.folder))
        relay.configure(owner=OWNER.number, bot=BOT.number, signal_cli=program)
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


def medians(*measures, rounds=ROUNDS):
    """Taken in turn, so that a slow spell of the machine falls on all of them alike."""
    taken = [[(rest(), measure())[1] for measure in measures] for _ in range(rounds)]
    return _medians(taken)


def _medians(rows):
    """Of each column. A measure that gives several times has a median of each."""
    columns = zip(*rows, strict=True)
    return [_medians(c) if isinstance(c[0], tuple) else statistics.median(c) for c in columns]


few_medians = partial(medians, rounds=FEW_ROUNDS)


def row(name, target, found):
    print(f"| {name} | {target} | {found} |", flush=True)
