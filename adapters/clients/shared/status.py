"""What an attendant says of its sessions, for the desk and the commands to read.

The attendant keeps one small file for each, and listens at a doorbell that the file names.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay_fsm.adapters import system
from relay_fsm.features.sessions.machines import Phase
from relay_fsm.home import Home

_PREFIX = "attended."


class Status(NamedTuple):
    bell: str  # the path of its attendant's
    phase: Phase
    since: float
    words: str  # the agent's latest, as a listing shows them


def status_file(home: Home, session: str) -> Path:
    return home.run / f"{_PREFIX}{session}"


def publish(path: Path, status: Status) -> None:
    system.replace_file(path, json.dumps(status._asdict()).encode())


def read(path: Path) -> Status | None:
    """None once the session has closed, or its attendant has gone."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        found = json.loads(path.read_bytes())
        if system.is_attended(Path(found["bell"])):
            return Status(found["bell"], Phase(found["phase"]), found["since"], found["words"])
        path.unlink()  # a killed attendant left it, with the agent's words
    return None


def shows_dialog(status_file: str) -> bool | None:
    path = Path(status_file)
    if not path.name.startswith(_PREFIX):
        return None
    return (status := read(path)) is not None and status.phase is Phase.BLOCKED
