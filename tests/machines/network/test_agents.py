"""Stand-ins for Codex and OpenCode on a joined machine, each beside a session of Claude Code."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.codex.conftest import Computer
from tests.opencode.standin import Standin
from tests.support.agents.codex import kill_attendant
from tests.support.payloads import recorded


class Codex:
    name, project = "codex", "webshop"

    def __init__(self, machine):
        self._machine, self._sockets = machine, tempfile.TemporaryDirectory(dir="/tmp")
        computer = Computer(machine, Path(self._sockets.name))
        self._server = computer.server
        self._server.start_thread()
        self._server.begin()
        computer.run_hook()

    def ask(self, command):
        self._server.ask("command", command=command)

    def allowed(self):
        return self._server.results.count({"decision": "accept"})

    def told(self):
        return [call["input"][0]["text"] for call in self._server.called("turn/start")]

    def is_idle(self):
        return self._server.is_idle()

    def close(self):
        kill_attendant(self._machine)
        self._server.close()
        self._sockets.cleanup()


class OpenCode:
    name, project = "opencode", "project"

    def __init__(self, machine):
        self._standin = standin = Standin(machine)
        self.ask, self.close = standin.bash, standin.close
        standin.prompt()

    def allowed(self):
        return [body for _, body in self._standin.posts].count({"reply": "once"})

    def told(self):
        return [body["parts"][0]["text"] for url, body in self._standin.posts if "prompt" in url]

    def is_idle(self):
        return not self._standin.working


@pytest.mark.parametrize("start", [Codex, OpenCode])
def test_it_is_answered_stopped_and_told_through_the_hub(network, phone, start):
    box, name = network.box, f"box:{start.project}"
    folder = str(box.folder / start.project)
    box.hook(recorded("PermissionRequest.Bash.rule") | {"cwd": folder}, CLAUDE_PROJECT_DIR=folder)
    phone.approve(phone.sees(f"{name} wants to run"))
    phone.sees("✓ Allowed")
    with box.namespace.entered():
        agent = start(box)
    with closing(agent):
        agent.ask("touch allowed")
        phone.approve(phone.sees(f"{name} ({agent.name}) wants to run", "touch allowed"))
        phone.sees("✓ Allowed", "touch allowed")
        agent.ask("touch stopped")
        phone.sees("touch stopped")

        phone.say(f"/stop {name}")
        phone.sees(f"✓ {name} has stopped")
        assert agent.is_idle()
        phone.say(f"/tell {name} try another way")
        phone.sees(f"✓ {name} has your message")

        assert (agent.allowed(), agent.told()) == (1, ["try another way"])
    counts = "SELECT count(*) AS n FROM history WHERE client = ?"
    assert network.hub.sql(counts, agent.name) == [{"n": 2}]
