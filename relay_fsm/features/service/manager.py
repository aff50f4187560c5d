"""What launchd and systemd have in common: each runs one command for a home, from one file."""

import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

import click

from relay_fsm.home import DEFAULT, Home

RESTART_PAUSE = 10  # seconds before a keeper that has ended is started again
ENDING_TIME = 40  # before one that was told to end is killed
TIMEOUT = ENDING_TIME + 20


class ServiceError(click.ClickException):
    pass


class Manager:
    folder: str  # of its files, under the user's home folder
    suffix: str

    def __init__(self, home: Home) -> None:
        self.name = name_for(home)
        self.file = Path.home() / self.folder / f"{self.name}{self.suffix}"

    def require(self) -> None:
        """Raise unless it can be reached from here."""
        raise NotImplementedError

    def definition(self, command: Sequence[str]) -> bytes:
        """What its file must hold."""
        raise NotImplementedError

    def load(self) -> None:
        """Start it afresh from its file, now and at every login."""
        raise NotImplementedError

    def unload(self) -> None:
        """End it if it runs, and delete its file."""
        raise NotImplementedError

    def is_loaded(self) -> bool:
        raise NotImplementedError

    def lifetime(self) -> str:
        """A sentence on when it runs."""
        raise NotImplementedError


def name_for(home: Home) -> str:
    root = home.root.resolve()
    if root == Path(DEFAULT).expanduser().resolve():
        return "relay-fsm"
    return f"relay-fsm-{hashlib.sha256(bytes(root)).hexdigest()[:8]}"


def run(*command: str) -> str:
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServiceError(f"`{command[0]}` could not be run: {error}") from None
    if result.returncode:
        raise ServiceError(f"`{' '.join(command)}` failed: {' '.join(result.stderr.split())}")
    return result.stdout.strip()


def answer_to(*command: str) -> str | None:
    """What it prints, or None if it fails."""
    try:
        return run(*command)
    except ServiceError:
        return None
