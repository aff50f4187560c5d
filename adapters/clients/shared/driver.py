"""How the desk sees and steers the sessions that an attendant looks after."""

from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.features.sessions.driver import Look, Note, SessionError, Traits
from relay_fsm.features.sessions.machines import Phase, Session
from relay_fsm.home import Home
from .status import read


class AttendedDriver:
    traits = Traits()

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
