"""A session of each stand-in agent, in its first turn, behind the same methods."""

import tempfile
from pathlib import Path

import psutil

from tests.codex.conftest import Computer
from tests.opencode.standin import Standin
from tests.support.agents.codex import attendant_of, kill_attendant


class Codex:
    name, project = "codex", "webshop"

    def __init__(self, relay):
        self._relay, self._sockets = relay, tempfile.TemporaryDirectory(dir="/tmp")
        computer = Computer(relay, Path(self._sockets.name))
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

    def attendant(self):
        return attendant_of(self._relay)

    def close(self):
        kill_attendant(self._relay)
        self._server.close()
        self._sockets.cleanup()


class OpenCode:
    name, project = "opencode", "project"

    def __init__(self, relay):
        self._standin = standin = Standin(relay)
        self.ask, self.close = standin.bash, standin.close
        standin.prompt()

    def allowed(self):
        return [body for _, body in self._standin.posts].count({"reply": "once"})

    def told(self):
        return [body["parts"][0]["text"] for url, body in self._standin.posts if "prompt" in url]

    def is_idle(self):
        return not self._standin.working

    def attendant(self):
        return psutil.Process(self._standin.process.pid)
