"""Claude Code's sessions, as the desk sees and steers them."""

from relay_fsm.adapters.system import processes
from relay_fsm.features.sessions.driver import Look, Note
from relay_fsm.features.sessions.machines import Phase, Session
from relay_fsm.home import Home
from . import steering, transcript
from .session import read_status

_PHASES = {"idle": Phase.IDLE, "busy": Phase.WORKING, "waiting": Phase.BLOCKED}


class ClaudeDriver:
    def look(self, session: Session) -> Look | None:
        if processes.is_gone(session.process):
            return Look(Phase.CLOSED)
        status = read_status(session.status_file)
        if status.get("sessionId") != session.id:
            return None
        phase = _PHASES.get(str(status.get("status")))
        return phase and Look(phase)

    def latest_words(self, session: Session) -> str:
        return transcript.latest_words(session.transcript)

    def nudge(self, home: Home, session: Session) -> None:
        steering.watched_file(home, session.id).touch(mode=0o600)

    def stop(self, home: Home, session: Session) -> None:
        from . import background

        background.stop(home, session)

    def start(self, home: Home, folder: str, note: Note) -> str:
        from . import background

        return background.start(home, folder, note)

    def resume(self, home: Home, session: Session, note: Note) -> str:
        from . import background

        return background.resume(home, session, note)
