"""The folder in which signal-cli keeps its accounts."""

import json
import os
from contextlib import suppress
from pathlib import Path

from relay_fsm.adapters.system import are_contents_locked, lock_contents, private
from relay_fsm.adapters.wire import at, list_at, text_at
from .rpc import decode

OURS = "relay-fsm-"  # starts the name of whatever the relay puts there


def usual_folder() -> Path:
    share = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return Path(share, "signal-cli")


def listed(folder: Path) -> list[object]:
    """Nothing where the list cannot be read: signal-cli then says so itself as it starts."""
    with suppress(OSError):
        return list_at(decode((folder / "data/accounts.json").read_bytes()), "accounts")
    return []


def is_held(number: str | None) -> bool:
    """Whether a signal-cli has that account open, or with None any. A second would wait for it."""
    return any(map(_is_locked, _files(number)))


def folder_flags(number: str | None) -> tuple[str, ...]:
    """Lead signal-cli to an account that the relay linked, even if it is set to look elsewhere."""
    return ("--config", str(usual_folder())) if number and _is_ours(number) else ()


def folder_of(number: str) -> Path | None:
    """The folder in which signal-cli would open that account, unless that is in doubt."""
    is_there = any(Path(f"{file}.d", "account.db").exists() for file in _files(number))
    return usual_folder() if is_there and (_is_ours(number) or not _looks_elsewhere()) else None


def move_in(source: Path) -> None:
    """Add the one account in that folder to the usual one.

    An earlier link of the same account loses its place in the list, and keeps its files.
    """
    [entry] = listed(source)
    assert isinstance(entry, dict)
    data = usual_folder() / "data"
    data.mkdir(mode=0o700, exist_ok=True)
    for suffix in (".d", ""):
        (source / "data" / f"{entry['path']}{suffix}").rename(data / f"{source.name}{suffix}")
    # In place and under this lock, as signal-cli itself changes the list.
    with open(private(str(data / "accounts.json"), os.O_RDWR | os.O_CREAT), "r+b") as file:
        lock_contents(file)
        stored = json.loads(file.read() or (source / "data/accounts.json").read_bytes())
        others = [other for other in stored["accounts"] if not _is_same(other, entry)]
        stored["accounts"] = [*others, entry | {"path": source.name}]
        file.seek(0)
        file.write(json.dumps(stored, indent=2).encode())
        file.truncate()
        os.fsync(file.fileno())


def _is_ours(number: str) -> bool:
    return any(file.name.startswith(OURS) for file in _files(number))


def _looks_elsewhere() -> bool:
    """Whether signal-cli's settings name a folder. The usual one may then hold a stale copy."""
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    users = os.environ.get("SIGNAL_CLI_CONFIG") or f"{settings}/signal-cli/config.json"
    for path in ("/etc/signal-cli/config.json", users):
        with suppress(OSError):
            if at(decode(Path(path).read_bytes()), "dataDir"):
                return True
    return False


def _is_same(one: object, other: object) -> bool:
    if at(one, "environment") not in (None, at(other, "environment")):
        return False
    return any(at(one, key) == at(other, key) for key in ("number", "uuid"))


def _files(number: str | None) -> list[Path]:
    folder = usual_folder()
    wanted = (entry for entry in listed(folder) if number in (None, at(entry, "number")))
    return [folder / "data" / text_at(entry, "path") for entry in wanted]


def _is_locked(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return are_contents_locked(file)
    return False
