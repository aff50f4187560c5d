"""Named pipes that say "look at the journal again", and nothing more."""

import os
import select
import time
from contextlib import suppress
from pathlib import Path

from relay_fsm.home import Home


def of_desk(home: Home) -> Path:
    return home.run / "desk.bell"


def of_prompt(home: Home, prompt_id: str) -> Path:
    return home.run / f"{prompt_id}.bell"


def of_request(home: Home, request: int) -> Path:
    return home.run / f"request{request}.bell"


class Doorbell:
    """The listening end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        # Also open for writing, so that a ringer who leaves is not an end of file.
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def wait(self, timeout: float) -> None:
        # Not select(), which fails in a program with over a thousand files open.
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        if poll.poll(max(0.0, timeout) * 1000):
            os.read(self._pipe, 4096)

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        os.close(self._pipe)


def ring(path: Path) -> None:
    _touch(path, b"!")


def is_attended(path: Path) -> bool:
    """Whether its listener still lives. Unlike a process id, this is never someone else's."""
    return _touch(path, b"")


def sweep(home: Home) -> None:
    """Remove the bells that killed processes left behind."""
    for path in home.run.glob("*.bell"):
        with suppress(FileNotFoundError):
            # A new one has no listener for an instant.
            if path.stat().st_mtime < time.time() - 60 and not is_attended(path):
                path.unlink()


def _touch(path: Path, sound: bytes) -> bool:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    if sound:
        with suppress(OSError):  # a full pipe has been rung enough
            os.write(pipe, sound)
    os.close(pipe)
    return True
