"""In place of Claude Code in the demo: it runs the real hooks, and keeps a session's files."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.home import Home
from . import launching
from .session import Client
from .steering import watched_file

SESSION = "demo"
PROJECT = os.path.abspath("/projects/webshop")


class DemoClient:
    def __init__(self, home: Home) -> None:
        self._environ = {
            **{name: os.environ[name] for name in system.ESSENTIALS if name in os.environ},
            "PATH": os.defpath,
            "SIGNAL_CC_HOME": str(home.root),
            "SIGNAL_CC_PYTHON": sys.executable,
            "CLAUDE_CONFIG_DIR": str(home.root),
            "CLAUDE_PROJECT_DIR": PROJECT,
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_CODE_SESSION_ID": SESSION,
        }
        self._status = Path(Client(self._environ).status_file)
        self._transcript = home.root / "transcript.jsonl"
        self._watched = watched_file(home, SESSION)
        self._touched = 0

    def open(self) -> None:
        self._status.parent.mkdir()
        self._transcript.touch()
        self.hook({"hook_event_name": "SessionStart", "source": "startup"}).communicate()
        self._touched = self._watched.stat().st_mtime_ns

    def show(self, status: str, words: str = "") -> None:
        """As the client does, in its status file and its transcript."""
        if words:
            line = {"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}}
            self._transcript.write_text(json.dumps(line) + "\n")
        fields = {"sessionId": SESSION, "status": status}
        system.replace_file(self._status, json.dumps(fields).encode())

    def wake(self) -> str:
        """What the session is given, if the desk has touched the file that it watches."""
        before, self._touched = self._touched, self._watched.stat().st_mtime_ns
        if self._touched == before:
            return ""
        changed = {"hook_event_name": "FileChanged", "file_path": str(self._watched)}
        return self.hook(changed).communicate()[0]

    def hook(self, fields: dict[str, Any]) -> "subprocess.Popen[str]":
        common = {"session_id": SESSION, "cwd": PROJECT, "transcript_path": str(self._transcript)}
        with tempfile.TemporaryFile("w+") as payload:
            json.dump(common | fields, payload)
            payload.seek(0)
            return subprocess.Popen(
                launching.command_for(fields["hook_event_name"]),
                env=self._environ,
                stdin=payload,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
