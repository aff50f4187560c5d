"""The session that runs this hook, as its environment and status file describe it."""

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from relay_fsm.adapters import system
from relay_fsm.adapters.system import processes
from relay_fsm.core import events as e
from relay_fsm.core.events import Standing, Why

NAME = "claude_code"  # in the registry and the journal
STATUS_LAG = 2.0  # ample for the status file to show that a turn has ended

if TYPE_CHECKING:
    from relay_fsm.core.labels import Title


class Client:
    def __init__(self, environ: Mapping[str, str]) -> None:
        pid = environ.get("CLAUDE_PID", "")
        self.pid = int(pid) if pid.isdecimal() and len(pid) < 10 else 0
        self.project = environ.get("CLAUDE_PROJECT_DIR", "")
        self.is_attended = _is_attended(environ)
        is_watched = environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
        self.is_background = self.is_attended and not is_watched
        folder = environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        self.status_file = os.path.join(folder, "sessions", f"{self.pid}.json") if self.pid else ""


class Lookout:
    """Sees what the client tells no waiting hook: that it died, was cleared, or got a local Yes."""

    def __init__(self, opened: e.Opened) -> None:
        self._opened = opened
        self._client = processes.identify(opened.client)
        self._launcher = system.parent()
        self._saw_session = False
        self._saw_dialog = False

    def __call__(self) -> e.Ending | None:
        opened = self._opened
        if processes.is_gone(self._client):
            return e.Quieted(Why.SESSION_CLOSED)
        if system.parent() != self._launcher:
            return e.Quieted(Why.VANISHED)
        status = read_status(opened.status_file)
        if status.get("sessionId") == opened.session:
            self._saw_session = True
        elif self._saw_session and "sessionId" in status:
            return e.Quieted(Why.SESSION_CLOSED)
        # The status is the whole session's, so it says nothing of a subagent's prompt.
        if opened.standing is Standing.BESIDE_DIALOG and "status" in status:
            if status["status"] == "waiting":
                self._saw_dialog = True
            elif self._saw_dialog:
                return e.HandedBack(Why.SETTLED_LOCALLY)
        return None


def shows_dialog(status_file: str) -> bool | None:
    status = read_status(status_file).get("status")
    return None if status is None else status == "waiting"


def title_of(session: str, status_file: str) -> "Title | None":
    """The name that the user gave it, or else the one that the client made from its task."""
    status = read_status(status_file)
    name, source = status.get("name"), status.get("nameSource")
    # A derived name is only the folder's, with a hash.
    if status.get("sessionId") != session or source == "derived" or not isinstance(name, str):
        return None
    return {"text": name, "is_chosen": source == "user"} if name.strip() else None


def stays_busy(path: str) -> bool:
    """Whether work goes on in a session whose turn has just ended."""
    busy = ("busy", "waiting")
    return not system.wait_for(lambda: read_status(path).get("status") not in busy, STATUS_LAG)


def _is_attended(environ: Mapping[str, str]) -> bool:
    """A background session calls itself unattended, yet has dialogs and can be woken."""
    entry = environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    if entry.startswith("sdk"):
        return False
    return entry == "cli" or environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def read_status(path: str) -> dict[str, Any]:
    """The file is undocumented, so it may be missing or different."""
    try:
        with open(path, "rb") as file:
            status = json.loads(file.read(65_536))
    except (OSError, ValueError):
        return {}
    return status if isinstance(status, dict) else {}
