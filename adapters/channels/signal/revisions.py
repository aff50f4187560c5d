"""Which of the relay's messages a phone will let it edit, and under which timestamp.

Each edit gets a timestamp of its own, and the next edit must name that one. A phone drops any edit
that it cannot place, and tells nobody. So only a message whose whole history is known is edited.
"""

import threading
from dataclasses import dataclass

EDIT_TIME = 86_400  # seconds in which a phone offers edits; it accepts them for a day longer
MOST_EDITS = 10


@dataclass(frozen=True)
class Revision:
    timestamp: int
    sent: float  # when the original was
    edits: int = 0

    def followed_by(self, timestamp: int) -> "Revision":
        return Revision(timestamp, self.sent, self.edits + 1)


class Revisions:
    def __init__(self) -> None:
        self.timer = 0  # the seconds after which the chat's messages may disappear, if they do
        self._latest: dict[str, Revision] = {}  # by the original's ref
        self._lock = threading.Lock()

    def keep(self, ref: str, latest: Revision, now: float) -> None:
        with self._lock:
            recent = {r: kept for r, kept in self._latest.items() if now - kept.sent < EDIT_TIME}
            self._latest = recent | {ref: latest}

    def take(self, ref: str, now: float) -> Revision | None:
        """The one to edit, if any. It is forgotten until the edit's result is known and kept."""
        with self._lock:
            latest = self._latest.pop(ref, None)
        life = min(self.timer or EDIT_TIME, EDIT_TIME)
        return latest if latest and now - latest.sent < life and latest.edits < MOST_EDITS else None
