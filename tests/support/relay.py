"""A relay in a scratch home, run as real processes."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil

from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from relay_fsm.journal import reading
from tests.support.payloads import PROJECT
from tests.support.waiting import PATIENCE, wait_until

ROOT = Path(__file__).parents[2]
HOOKS = {
    event: groups
    for path in sorted(ROOT.glob("hooks/*.json"))
    for event, groups in json.loads(path.read_text())["hooks"].items()
}


def shielded(env):
    """With stand-ins ahead of this machine's own programs for keeping it awake."""
    folders = [str(ROOT / "tests/support/inhibitors"), *env["PATH"].split(os.pathsep)]
    return {**env, "PATH": os.pathsep.join(dict.fromkeys(folders))}


def command_for(event):
    """As the client runs it."""
    [handler] = HOOKS[event][0]["hooks"]
    return ["/bin/sh", "-c", handler["command"]]


def tag_of(text):
    return re.match(r"\[([0-9a-f]{4})\]", text)[1]


class HookProcess:
    def __init__(self, event, payload, env, **options):
        self._run = Path(env["SIGNAL_CC_HOME"], "run")
        with tempfile.TemporaryFile() as stdin:
            stdin.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
            stdin.seek(0)
            self.process = subprocess.Popen(
                command_for(event),
                env=env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                start_new_session=True,
                **options,
            )
        self.stdout = self.stderr = self.status = None

    @property
    def is_running(self):
        return self.process.poll() is None

    @property
    def is_observing(self):
        return any(self._run.glob(f"observer.*.{self.process.pid}"))

    @property
    def python(self):
        return wait_until(psutil.Process(self.process.pid).children, "the hook's Python")[0]

    def release(self):
        """Wait as long as the client would."""
        if self.status is None:
            self.stdout, self.stderr = self.process.communicate(timeout=PATIENCE)
            self.status = self.process.returncode
        return self

    def finish(self):
        """And then for what it does in the background, if it only observes."""
        self.release()
        wait_until(lambda: not self.is_observing, "the observer")
        return self

    @property
    def output(self):
        """What it printed for the client, or None."""
        assert self.finish().status == 0
        return json.loads(self.stdout) if self.stdout else None

    @property
    def decision(self):
        return self.output and self.output["hookSpecificOutput"]["decision"]

    def kill(self):
        if self.status is None or self.is_observing:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, 9)
            self.release()


class Relay:
    def __init__(self, folder):
        self.folder = folder
        self.home = Home(folder / "relay")
        self.home.root.mkdir(parents=True)
        self.settings = {}
        self.env = {
            **shielded({"PATH": os.defpath}),
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "SIGNAL_CC_HOME": str(self.home.root),
            "SIGNAL_CC_PYTHON": sys.executable,
            "CLAUDE_PLUGIN_ROOT": str(ROOT),
            "CLAUDE_PID": "0",  # a client, but no process to watch
        }
        self._hooks = []

    def configure(self, **settings):
        self.settings |= settings
        self._replace(self.home.config, json.dumps(self.settings))

    def set_idle(self, seconds):
        """From now on, presence comes from a file that this writes."""
        self._replace(self.folder / "idle", str(seconds))
        if "idle_command" not in self.settings:
            self.configure(idle=60, idle_command=["cat", str(self.folder / "idle")])

    def hook(self, payload, event=None, options=None, **env):
        if isinstance(payload, dict):
            event = event or payload["hook_event_name"]
            env = {"CLAUDE_CODE_SESSION_ID": str(payload.get("session_id")), **env}
        env = shielded({**self.env, "CLAUDE_PROJECT_DIR": PROJECT, **env})
        self._hooks.append(HookProcess(event, payload, env, **options or {}))
        return self._hooks[-1]

    def starts_python(self, payload, **env):
        """Whether the launcher thinks the event worth it. Nothing else is run."""
        python, trace = self.folder / "python", self.folder / "python.ran"
        python.write_text('#!/bin/sh\n: >"$0.ran"\n')
        python.chmod(0o755)
        trace.unlink(missing_ok=True)
        hook = self.hook(payload, SIGNAL_CC_PYTHON=str(python), **env).finish()
        assert (hook.status, hook.stderr) == (0, "")
        return trace.exists()

    def cli(self, *arguments, input="", **env):
        return subprocess.run(
            [sys.executable, "-I", "-m", "relay_fsm", *arguments],
            env=shielded(self.env | env),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=2 * PATIENCE,
        )

    def sql(self, query, *values):
        with closing(reading.connect(self.home)) as db:
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(query, values)]

    def wait_for_row(self, query, *values):
        def look():
            with suppress(sqlite3.OperationalError):  # not created yet
                return self.sql(query, *values)

        return wait_until(look, query)[0]

    def log(self, count=0):
        """relay.log, once it has at least this many lines."""

        def lines():
            text = self.home.relay_log.read_text() if self.home.relay_log.exists() else ""
            return text.splitlines() if text.endswith("\n") else []

        wait_until(lambda: len(lines()) >= count, lambda: f"{count} lines in {lines()}")
        return [json.loads(line) for line in lines()]

    def outcomes(self, count):
        return [line["outcome"] for line in self.log(count)]

    def report(self):
        return DeskProcess(self.home).report()

    def desk(self):
        """The desk's process, once it is connected."""
        report = wait_until(lambda: (r := self.report()) and r.link == "up" and r, "the desk")
        return psutil.Process(report.pid)

    def bytes_on_disk(self):
        """Every file of the home but those that say who the owner is."""
        # Read by another process, since closing a file drops this one's SQLite locks on it.
        settings = (self.home.config, self.home.root / "identities.json")
        paths = [p for p in self.home.root.rglob("*") if p.is_file() and p not in settings]
        return subprocess.run(["cat", os.devnull, *paths], capture_output=True).stdout

    def close(self):
        for hook in self._hooks:
            hook.kill()
        desk = DeskProcess(self.home)
        if self.home.run.is_dir():
            wait_until(lambda: desk.report() or not desk.is_running(), "the desk to report")
            if desk.is_running():
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(desk.report().pid).kill()

    @staticmethod
    def _replace(path, text):
        draft = path.with_name("draft")
        draft.write_text(text)
        draft.replace(path)
