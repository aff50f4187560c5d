"""Runs the real Codex offline, with a scratch home and a model that always says the same."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.offline import is_offline
from tests.support.relay import shielded
from tests.support.rig.driver import CLIENTS
from tests.support.waiting import PATIENCE

BINARY = CLIENTS / "node_modules/.bin/codex"

_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "Scripted"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
"""


class Codex:
    """It inherits nothing from this process's environment."""

    def __init__(self, folder):
        assert is_offline()
        self.home = folder / "home"
        self.project = self.home / "project"
        for path in (self.project, self.home / ".codex", folder / "tmp"):
            path.mkdir(parents=True)
        self._model = ThreadingHTTPServer(("127.0.0.1", 0), _Model)
        threading.Thread(target=self._model.serve_forever, daemon=True).start()
        (self.home / ".codex/config.toml").write_text(_CONFIG.format(port=self._model.server_port))
        self.env = {
            **shielded({"PATH": f"/usr/bin:/bin:{Path(shutil.which('node')).parent}"}),
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TMPDIR": str(folder / "tmp"),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._model.shutdown()
        self._model.server_close()

    def install(self, plugin):
        self.run("plugin", "marketplace", "add", str(plugin))
        self.run("plugin", "add", "relay-fsm@relay-fsm")

    def take_a_turn(self, prompt, reply):
        """With its hooks trusted, as after the user has agreed to them."""
        self._model.reply = reply
        return self.run("exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", prompt)

    def run(self, *arguments):
        result = subprocess.run(
            [BINARY, *arguments],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


class _Model(BaseHTTPRequestHandler):
    """The Responses API."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        content = [{"type": "output_text", "text": self.server.reply}]
        message = {"type": "message", "role": "assistant", "content": content}
        events = [
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": message},
            {"type": "response.completed", "response": {"id": "resp_1"}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, *_):
        pass
