"""One scratch installation of an agent, with its own scripted model."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.agents.model import ScriptedModel
from tests.support.offline import needs
from tests.support.relay import shielded
from tests.support.rig.driver import CLIENTS, why_unavailable
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until


class Agent(Terminal):
    program: str

    def __init__(self, env=None):
        binary = CLIENTS / "node_modules/.bin" / self.program
        needs(why_unavailable(binary))
        self.binary = binary.resolve()
        self.root = Path(tempfile.mkdtemp(prefix="rig-", dir="/tmp")).resolve()
        self.home = self.root / "home"
        self.project = self.home / "project"
        scratch, programs = self.root / "tmp", self.root / "bin"
        for folder in (self.project, scratch, programs):
            folder.mkdir(mode=0o700, parents=True)
        (programs / self.program).symlink_to(self.binary)
        (programs / "node").symlink_to(shutil.which("node"))
        self.model = ScriptedModel()
        self.env = {
            **shielded({"PATH": f"{programs}:/usr/bin:/bin"}),
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "TMPDIR": str(scratch),
            "XDG_RUNTIME_DIR": str(scratch),
            **(env or {}),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def run(self, *arguments):
        """Run it to its end without a terminal, and return what it printed."""
        result = subprocess.run(
            [self.binary, *arguments],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def press_until(self, key, check, every=2):
        """A dialog ignores keys for a moment after it opens, as a prompt does after a paste."""
        for _ in range(20):
            self.keys(key)
            with suppress(TimeoutError):
                return wait_until(check, key, timeout=every)
        raise TimeoutError(f"{key} did nothing to:\n{self.screen()}")

    def answer_dialog(self, dialog, key):
        self.wait_for(dialog)
        self.press_until(key, lambda: dialog not in self.screen())

    def submit(self, prompt):
        """Type a prompt, and wait for the model to be asked."""
        asked = len(self.model.requests)
        self.type(prompt)
        self.press_until("Enter", lambda: len(self.model.requests) > asked)

    def close_terminal(self):
        with suppress(subprocess.CalledProcessError, TimeoutError):
            self.stop(timeout=10)

    def close(self):
        self.close_terminal()
        self.model.close()
        shutil.rmtree(self.root, ignore_errors=True)
