"""What the feature needs from a client."""

from typing import NamedTuple, Protocol

from relay_fsm.home import Home
from .machines import Phase, Session


class Look(NamedTuple):
    phase: Phase  # idle, working, blocked or closed
    since: float = 0  # 0 if the client does not say


class Note(NamedTuple):
    """What the owner sent for a session."""

    text: str
    files: tuple[str, ...] = ()  # full paths


class SessionError(Exception):
    """Its message tells the owner what went wrong and what to do, and quotes none of their text."""


class Driver(Protocol):
    """Its hooks do the rest, through `store`."""

    def look(self, session: Session) -> Look | None:
        """None if the client does not say. It is asked on every beat, so it must be quick."""

    def latest_words(self, session: Session) -> str:
        """The agent's. The caller masks and shortens them."""

    def nudge(self, home: Home, session: Session) -> None:
        """Have one of its hooks call `store.take_notes`. Doing so twice is harmless."""

    # These are slow, and raise SessionError.

    def stop(self, home: Home, session: Session) -> None:
        """Cut its turn short, where the client can. It is held already."""

    def start(self, home: Home, folder: str, note: Note) -> str:
        """Start a background session, and return the command that attaches to it."""

    def resume(self, home: Home, session: Session, note: Note) -> str:
        """The same, for one that has closed."""
