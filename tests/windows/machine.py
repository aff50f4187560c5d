"""A Windows user with a scratch profile, whose programs are real processes."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.adapters.clients.claude_code import launching
from relay_fsm.cli.desk import stop_desk
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from tests.support.payloads import recorded
from tests.support.waiting import PATIENCE, wait_until


class Run:
    """Its output goes to files, since a pipe lasts as long as anything that inherits it."""

    def __init__(self, command, folder, given, **options):
        self._out, self._err, stdin = (Path(tempfile.mkdtemp(dir=folder), "io") for _ in range(3))
        stdin.write_bytes(given.encode())
        with stdin.open("rb") as i, self._out.open("wb") as o, self._err.open("wb") as e:
            self.process = subprocess.Popen(command, stdin=i, stdout=o, stderr=e, **options)

    @property
    def stdout(self):
        return self._out.read_bytes().decode(errors="replace")

    @property
    def stderr(self):
        return self._err.read_bytes().decode(errors="replace")

    def wait_for(self, text):
        wait_until(lambda: text in self.stdout, lambda: f"{text} in {self.stdout}{self.stderr}")

    def ends(self, status=0):
        assert self.process.wait(3 * PATIENCE) == status, self.stdout + self.stderr
        return self.stdout

    @property
    def decision(self):
        return json.loads(self.ends())["hookSpecificOutput"]["decision"]

    def close(self):
        if self.process.poll() is None:
            system.end_group(self.process.pid)


class Machine(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.profile = folder / "Zoë & Co"
        self.project = self.profile / "project"
        self.project.mkdir(parents=True)
        self.home = Home(self.profile / ".config/signal-plugin-cc")
        self.env = {
            **{name: os.environ[name] for name in system.ESSENTIALS if name in os.environ},
            "PATH": os.path.join(os.environ["SYSTEMROOT"], "system32"),
            "USERPROFILE": str(self.profile),
            "APPDATA": str(self.profile / "AppData/Roaming"),
            "LOCALAPPDATA": str(self.profile / "AppData/Local"),
        }
        self.command = [sys.executable, "-I", "-m", "relay_fsm"]
        self.callback(stop_desk, self.home)

    def configure(self, **settings):
        self.home.root.mkdir(parents=True, exist_ok=True)
        self.home.config.write_text(json.dumps(settings))

    def connect(self):
        """Before any prompt, since under Wine a desk can take longer to start than one waits."""
        self.hook(recorded("SessionStart.startup")).ends()
        self.wait_for_desk()
        return self

    def wait_for_desk(self):
        desk = DeskProcess(self.home)
        wait_until(lambda: (report := desk.report()) and report.link == "up", "the desk")

    def start(self, command, given="", **env):
        run = Run(command, self.folder, given, env=self.env | env, cwd=self.project)
        self.callback(run.close)
        return run

    def cli(self, *arguments, given="", **env):
        return self.start([*self.command, *map(str, arguments)], given, **env)

    def hook(self, payload, **env):
        payload = payload | {"cwd": str(self.project)}
        client = {
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_CODE_SESSION_ID": payload["session_id"],
            "CLAUDE_PROJECT_DIR": str(self.project),
        }
        command = launching.command_for(payload["hook_event_name"])
        return self.start(command, json.dumps(payload, ensure_ascii=False), **client | env)
