"""A program's terminal interface, driven through tmux."""

import os
import subprocess
from pathlib import Path

from tests.support.waiting import PATIENCE, wait_until


class Terminal:
    """The program inherits nothing from this process's environment."""

    binary: Path
    root: Path  # a scratch folder with a short path, since tmux puts a socket there
    project: Path
    env: dict[str, str]
    ready: str  # on the screen once a prompt can be typed

    def start(self, *args: str, ready: str = "", rows: int = 60) -> None:
        """Open the terminal interface, for example with `--plugin-dir PATH`."""
        scrubbed = ["env", "-i", *(f"{key}={value}" for key, value in self.env.items())]
        window = ["-d", "-x", "140", "-y", str(rows), "-c", str(self.project)]
        self._tmux("new-session", *window, *scrubbed, str(self.binary), *args)
        self.wait_for(ready or self.ready)

    @property
    def pid(self) -> int:
        """The process id of the client in the terminal."""
        return int(self._tmux("display-message", "-p", "#{pane_pid}"))

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J")

    def wait_for(self, needle: str) -> None:
        wait_until(lambda: needle in self.screen(), lambda: f"{needle!r} in:\n{self.screen()}")

    def keys(self, *names: str) -> None:
        """Press keys by their tmux names, such as Enter, Escape, Down and BTab."""
        self._tmux("send-keys", *names)

    def type(self, text: str) -> None:
        count = self.screen().count(text)
        self._tmux("send-keys", "-l", "--", text)
        wait_until(lambda: self.screen().count(text) > count, f"{text!r} to be echoed")

    def submit(self, prompt: str) -> None:
        self.type(prompt)
        self.keys("Enter")

    def stop(self, timeout: float = PATIENCE) -> None:
        """Close the terminal. `start` opens another on the same installation."""
        pids = (self.pid, self._tmux("display-message", "-p", "#{pid}").strip())
        self._tmux("kill-server")
        folders = [Path(f"/proc/{pid}/cwd") for pid in pids]
        wait_until(lambda: not any(map(Path.exists, folders)), "the client to exit", timeout)

    def _tmux(self, *args: str) -> str:
        return subprocess.run(
            ["tmux", "-u", "-L", "rig", "-f", os.devnull, *args],
            env={**self.env, "TMUX_TMPDIR": str(self.root)},
            capture_output=True,
            text=True,
            check=True,
        ).stdout
