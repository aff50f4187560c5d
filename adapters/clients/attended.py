"""Sessions that an attendant looks after, as the desk and the commands see them.

The attendant keeps one small file for each, and listens at a doorbell that the file names.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay_fsm.adapters import system
from relay_fsm.features.sessions.driver import Look, Note, SessionError
from relay_fsm.features.sessions.machines import Phase, Session
from relay_fsm.home import Home

_PREFIX = "attended."


class Status(NamedTuple):
    bell: str  # the path of its attendant's
    phase: Phase
    since: float
    words: str  # the agent's latest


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


class AttendedDriver:
    def __init__(self, title: str) -> None:
        self._title = title

    def look(self, session: Session) -> Look:
        status = read(Path(session.status_file))
        return Look(status.phase, status.since) if status else Look(Phase.CLOSED)

    def latest_words(self, session: Session) -> str:
        status = read(Path(session.status_file))
        return status.words if status else ""

    def nudge(self, home: Home, session: Session) -> None:
        if status := read(Path(session.status_file)):
            system.ring(Path(status.bell))

    stop = nudge  # the attendant finds in the journal what it was rung for

    def start(self, home: Home, folder: str, note: Note) -> str:
        raise SessionError(f"{self._title} can be started only at the computer.")

    def resume(self, home: Home, session: Session, note: Note) -> str:
        raise SessionError(f"{self._title} can take up a closed session only at the computer.")
