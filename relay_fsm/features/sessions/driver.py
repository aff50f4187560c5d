"""What the feature needs from a client."""

from collections.abc import Mapping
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


class Traits(NamedTuple):
    """What the owner can be promised or advised about a client's sessions."""

    can_resume: bool = False
    refuses_tools: bool = False  # from the moment that it is asked to stop
    if_deaf: str = "Have a look at the computer."  # when it does not take what it is told


class SessionError(Exception):
    """Its message tells the owner what went wrong and what to do, and quotes none of their text."""


class Driver(Protocol):
    """Its hooks do the rest, through `store`."""

    traits: Traits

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


def traits_of(session: Session | None, drivers: Mapping[str, Driver]) -> Traits:
    """Nothing is promised of a client that this version does not know."""
    driver = drivers.get(session.client) if session else None
    return driver.traits if driver else Traits()
