"""Claude Code's sessions, as the desk sees and steers them."""

import os
import time

from relay_fsm.adapters.system import processes
from relay_fsm.features.sessions.driver import Look, Note, Traits
from relay_fsm.features.sessions.machines import Phase, Session
from relay_fsm.home import Home
from . import steering, transcript
from .payloads import Json
from .session import read_status

_PHASES = {
    "idle": Phase.IDLE,
    "shell": Phase.IDLE,  # the turn is over, and a background shell runs on
    "busy": Phase.WORKING,
    "waiting": Phase.BLOCKED,
}
STARTING = 10.0  # ample for a new session to write its status file
LONGEST_SILENCE = 3 * 86_400  # of a session whose process cannot be checked


class ClaudeDriver:
    traits = Traits(
        can_resume=True,
        refuses_tools=True,
        if_deaf="If it was opened before the plugin was updated, restart it.",
    )

    def look(self, session: Session) -> Look | None:
        status = read_status(session.status_file)
        if _is_over(session, status):
            return Look(Phase.CLOSED)
        phase = _PHASES.get(str(status.get("status")))
        if phase is None or status.get("sessionId") != session.id:
            return None
        return Look(phase, _time(status, "statusUpdatedAt"))

    def latest_words(self, session: Session) -> str:
        return transcript.latest_words(session.transcript)

    def nudge(self, home: Home, session: Session) -> None:
        steering.watched_file(home, session.id).touch(mode=0o600)

    def stop(self, home: Home, session: Session) -> None:
        from . import background

        if session.is_background:  # nothing cuts a terminal's tool short
            background.stop(home, session)

    def start(self, home: Home, folder: str, note: Note) -> str:
        from . import background

        return background.start(home, folder, note)

    def resume(self, home: Home, session: Session, note: Note) -> str:
        from . import background

        return background.resume(home, session, note)


def _is_over(session: Session, status: Json) -> bool:
    """For when no `SessionEnd` hook has said so, as after a kill."""
    is_anothers = status.get("sessionId", session.id) != session.id
    began = max(_time(status, "startedAt"), _time(status, "sessionSince"))
    if processes.is_gone(session.process) or (is_anothers and began > session.opened):
        return True
    if processes.is_checkable(session.process):
        return False
    # It is in a container, say. If its transcript can be seen from here, so could its status.
    has_left = os.path.exists(session.transcript) and not os.path.exists(session.status_file)
    silence = time.time() - max(session.since, _time(status, "statusUpdatedAt"))
    return silence > (STARTING if has_left and session.status_file else LONGEST_SILENCE)


def _time(status: Json, key: str) -> float:
    milliseconds = status.get(key)
    return milliseconds / 1000 if isinstance(milliseconds, int) else 0
