"""Someone who has only just installed relay-fsm, with a PATH that holds nothing but signal-cli."""

import json
import os
import pty
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

from tests.support.relay import Relay
from tests.support.signal import SignalStandin
from tests.support.waiting import PATIENCE, wait_until

REQUEST = "the code in your terminal"


class Run:
    """A command that runs while the test plays the phone, at a terminal or without one."""

    def __init__(self, arguments, env, terminal):
        self._ours, theirs = pty.openpty() if terminal else os.pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-m", "relay_fsm", *map(str, arguments)],
            env=env,
            stdin=theirs if terminal else subprocess.DEVNULL,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        self._bytes, self._seen = b"", 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self):
        return self._bytes.decode(errors="replace")

    @property
    def seen(self):
        """The output up to what was last waited for."""
        return self.output[: self._seen]

    def wait_for(self, text):
        wait_until(lambda: text in self.output[self._seen :], lambda: f"{text} in {self.output}")
        self._seen = self.output.index(text, self._seen) + len(text)

    def answer(self, question, text):
        self.wait_for(question)
        os.write(self._ours, f"{text}\n".encode())

    def skip_projects(self):
        self.answer("or Enter to skip: ", "")

    def code(self):
        """The one that confirms a new recipient."""
        return wait_until(
            lambda: re.search(r"this code: (\d{6})", self.output), lambda: self.output
        )[1]

    def ends(self, status):
        """Its output, once it has ended with this status."""
        self.process.wait(2 * PATIENCE)
        self._reader.join(PATIENCE)
        assert self.process.returncode == status, self.output
        assert "Traceback" not in self.output
        return self.output

    def close(self):
        self.process.terminate()
        self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        os.close(self._ours)

    def _read(self):
        with suppress(OSError):  # how a terminal ends
            while data := os.read(self._ours, 65536):
                self._bytes += data


class User(ExitStack):
    """Their signal-cli is in `folder`/bin."""

    def __init__(self, folder):
        super().__init__()
        self.relay = Relay(folder)
        self.callback(self.relay.close)
        self.home = self.relay.home
        self.home.root.rmdir()
        self.relay.env |= {"PATH": str(folder / "bin"), "TERM": "xterm"}

    def run(self, *arguments, terminal=False):
        run = Run(arguments, self.relay.env, terminal)
        self.callback(run.close)
        return run

    def write(self, content):
        self.home.root.mkdir(mode=0o700, exist_ok=True)
        self.home.config.touch(mode=0o600)
        is_raw = isinstance(content, bytes)
        self.home.config.write_bytes(content if is_raw else json.dumps(content).encode())

    @property
    def settings(self):
        return json.loads(self.home.config.read_bytes())


class Newcomer(User):
    """With the stand-in."""

    def __init__(self, folder, mode, **options):
        super().__init__(folder)
        self.phone = SignalStandin(mode, **options)
        self.phone.link_timeout = PATIENCE
        self.program = self.phone.program(folder / "bin")

    def __exit__(self, *failure):
        with self.phone:  # which outlasts the relay
            return super().__exit__(*failure)

    def confirm(self, run, telegram=None):
        """Send the run's code from the phone, and return the run."""
        code = run.code()
        if telegram:
            telegram.say(code, quote=telegram.wait_for_text(REQUEST))
        else:
            [group] = self.phone.wait_for_text(REQUEST).params.get("groupId") or [None]
            self.phone.say(code, group=group)
        return run

    def allow_the_test(self):
        prompt = self.phone.wait_for_text("A test;")
        [group] = prompt.params.get("groupId") or [None]
        self.phone.react(prompt.timestamp, "👍", group=group)

    def called(self, method):
        return [call.params for call in self.phone.calls if call.method == method]

    def hold_the_account(self):
        """Run a signal-cli that is not the relay's."""
        address = ["--socket", str(self.relay.folder / "other")]
        command = [self.program, "-a", self.phone.account.number, "daemon", *address]
        other = subprocess.Popen(command, env=self.relay.env, stderr=subprocess.PIPE)
        self.enter_context(other)
        self.callback(other.kill)
        assert b"Started" in other.stderr.readline()
