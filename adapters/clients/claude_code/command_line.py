"""Running `claude` from the desk, for a moment at a time."""

import json
import os
import subprocess
from dataclasses import dataclass
from typing import Any

from relay_fsm.features.bridge.agent import locate
from relay_fsm.features.bridge.programs import PROGRAM
from relay_fsm.features.sessions.driver import SessionError

TIMEOUT = 20.0

MISSING = "`claude` is not on the relay's PATH. At the computer, start it once from a terminal."
BATCH_FILE = "`claude` is a batch file here. Install Claude Code with its own installer, not npm."
HANGS = "`claude {}` did not answer. /sessions shows what is running; try it at the computer."
FAILS = "`claude {}` failed. Try it at the computer, and update Claude Code if it is old."


@dataclass(frozen=True)
class CommandLine:
    folder: str = "/"
    config: str = ""  # the client's own folder, if it may not be the desk's

    def attempt(self, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
        """Its output can quote the text, so that is never passed on."""
        if (program := locate(PROGRAM)) is None:
            raise SessionError(MISSING)
        if program.lower().endswith((".bat", ".cmd")):  # cmd.exe would run parts of its arguments
            raise SessionError(BATCH_FILE)
        try:
            return subprocess.run(
                [program, *arguments],
                input=text,
                cwd=self.folder,
                env=self._environment(),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT,
                start_new_session=True,  # what it starts must outlive the desk
            )
        except subprocess.TimeoutExpired:
            raise SessionError(HANGS.format(arguments[0])) from None
        except OSError as error:
            raise SessionError(f"`claude` could not be run there: {error.strerror}.") from None

    def run(self, *arguments: str, text: str = "") -> str:
        if (result := self.attempt(*arguments, text=text)).returncode:
            raise SessionError(FAILS.format(arguments[0]))
        return result.stdout

    def rows(self, *arguments: str) -> list[dict[str, Any]]:
        try:
            return [dict(row) for row in json.loads(self.run(*arguments, "--json"))]
        except (ValueError, TypeError):
            raise SessionError(FAILS.format(arguments[0])) from None

    def _environment(self) -> dict[str, str]:
        """It may start the client's supervisor, which hands this to every background session.

        The owner's own are among those, so it holds nothing of the relay's.
        """
        env = {k: v for k, v in os.environ.items() if not k.startswith("SIGNAL_CC_")}
        usual = os.path.expanduser("~/.claude")
        if self.config and self.config != os.path.normpath(env.get("CLAUDE_CONFIG_DIR") or usual):
            env["CLAUDE_CONFIG_DIR"] = self.config
            if self.config == usual:  # naming even the usual folder moves the client's state
                del env["CLAUDE_CONFIG_DIR"]
        return env
