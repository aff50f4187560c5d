import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from relay_fsm.adapters.clients.codex import hooks_file
from relay_fsm.adapters.clients.codex.folder import HOOK
from tests.codex.standin import Standin
from tests.support.agents.codex import kill_attendant


class Computer:
    """A stand-in server, in a Codex folder that has our hook."""

    def __init__(self, relay, sockets):
        self._relay = relay
        self.project = relay.folder / "webshop"
        self.hooks = relay.folder / ".codex/hooks.json"
        link = relay.folder / ".codex/app-server-control/app-server-control.sock"
        for folder in (self.project, link.parent):
            folder.mkdir(parents=True)
        self.hooks.write_text(hooks_file.with_ours(hooks_file.EMPTY, HOOK))
        self._socket = sockets / "server"
        link.symlink_to(self._socket)
        self.server = Standin(self._socket, self.project)

    def restart_server(self):
        self.server.close()
        self.server = Standin(self._socket, self.project)
        return self.server

    def run_hook(self):
        hook = [sys.executable, "-I", "-m", HOOK, self._relay.home.root]
        env = {k: v for k, v in self._relay.env.items() if k != "SIGNAL_CC_HOME"}
        done = subprocess.run(hook, env=env, input="{}", capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout


@pytest.fixture
def computer(relay):
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:  # a socket's path must be short
        computer = Computer(relay, Path(sockets))
        yield computer
        kill_attendant(relay)
        computer.server.close()


@pytest.fixture
def server(computer, relay):
    """In its first turn, with an attendant subscribed, and no fault by the end."""
    computer.server.start_thread()
    computer.server.begin()
    assert computer.run_hook() == ""
    computer.server.wait_for_call("thread/resume")
    yield computer.server
    assert relay.sql("SELECT data FROM events WHERE type = 'faulted'") == []
    assert not any("error" in reply for reply in computer.server.replies)
