"""Whether some signal-cli has an account open. A second one would wait for it for ever."""

import os
from pathlib import Path

from relay_fsm.adapters.shapes import at, list_at, text_at
from relay_fsm.adapters.signal.rpc import decode


def is_held(number: str | None) -> bool:
    """That account, or with None any.

    False too where the files cannot be read: signal-cli then says so itself as it starts.
    """
    share = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    data = Path(share, "signal-cli", "data")
    try:
        accounts = list_at(decode((data / "accounts.json").read_bytes()), "accounts")
        files = [
            data / text_at(entry, "path")
            for entry in accounts
            if number in (None, at(entry, "number"))
        ]
        return any(map(_is_locked, files))
    except OSError:
        return False


def _is_locked(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            os.lockf(file.fileno(), os.F_TEST, 0)  # asks, and takes nothing
        except (BlockingIOError, PermissionError):
            return True
    return False
