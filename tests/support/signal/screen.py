"""What reaches the owner's phone, what it then shows, and when it rings.

It follows the source of Signal for Android and for iOS. Where they differ, it takes the worse.
"""

from dataclasses import dataclass, replace

EDIT_WINDOW_MS = 48 * 3_600_000


@dataclass(frozen=True)
class Received:
    kind: str  # "message", "edit", "poll", "poll end" or "reaction"
    text: str = ""
    rings: bool = False
    about: int | None = None  # the timestamp that it quotes, edits, ends or reacts to
    timestamp: int = 0


class Screen:
    def __init__(self, problems: list[str], *, own_number: bool) -> None:
        self.received: list[Received] = []
        self._problems = problems
        self._own_number = own_number
        self._bubbles: list[list[Received]] = []  # each message's revisions, the oldest first
        self._bubble_of: dict[int, list[Received]] = {}
        self._read_up_to = 0

    @property
    def buzzes(self) -> int:
        return sum(one.rings for one in self.received)

    def texts(self) -> list[str]:
        """The messages and polls from top to bottom, as they read now."""
        return [revisions[-1].text for revisions in self._bubbles]

    def latest(self, timestamp: int) -> Received:
        """A message as it is now, given any of its timestamps."""
        return self._bubble_of[timestamp][-1]

    def rang(self, timestamp: int) -> bool:
        [found] = (one for one in self.received if one.timestamp == timestamp)
        return found.rings

    def read(self) -> None:
        """The owner looks at the chat, as they also do whenever they write, react or vote."""
        self._read_up_to = self.received[-1].timestamp if self.received else 0

    def receive(self, new: Received) -> None:
        if new.kind == "edit":
            revisions = self._bubble_of.get(new.about or 0, [])
            if flaw := self._why_dropped(new, revisions):
                self._problems.append(f"the phone drops the edit of {new.about}: {flaw}")
                return
            # Android notifies again of a message that is edited before it is read.
            new = replace(new, rings=new.rings and revisions[0].timestamp > self._read_up_to)
            revisions.append(new)
            self._bubble_of[new.timestamp] = revisions
        elif new.kind in ("message", "poll"):
            self._bubbles.append([new])
            self._bubble_of[new.timestamp] = self._bubbles[-1]
        self.received.append(new)

    def _why_dropped(self, edit: Received, revisions: list[Received]) -> str:
        if not revisions or revisions[0].kind != "message":
            return "it has no such message"
        if edit.about != revisions[-1].timestamp:
            return "that is not the latest revision"
        if self._own_number and revisions[0].rings:
            return "it was sent with notifySelf"
        return "it is too old" if edit.timestamp - revisions[0].timestamp > EDIT_WINDOW_MS else ""
