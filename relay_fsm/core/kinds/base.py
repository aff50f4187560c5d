"""What every kind of prompt provides."""

from dataclasses import dataclass
from typing import Any, Protocol

from relay_fsm.core.chat import Button, Poll, Vote
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.text import Text
from relay_fsm.core.prompt import Answer

BRIEF = 60  # characters


class Unsupported(Exception):
    """This request cannot be asked in a chat."""


@dataclass(frozen=True)
class Card:
    """A request as the owner sees it."""

    wants: str  # follows the project's name on the lock screen
    body: Text
    how: str  # what to send, in at most 200 characters
    polls: tuple[Poll, ...] = ()
    buttons: tuple[Button, ...] = ()
    whole: Text | None = None  # the body uncut, if a part of what is approved was left out
    is_routine: bool = True  # whoever has answered a few of its kind can do without `how`


@dataclass(frozen=True)
class Move:
    """A reply that is known to be meant for this prompt."""

    text: str
    poll: int | None = None  # the poll that it quotes, reacts to or votes on
    vote: Vote | None = None
    pressed: bool = False


@dataclass(frozen=True)
class Pending:
    """The prompt stays open."""

    notice: str = ""
    draft: Any = None  # what has been answered so far, if that changed
    settles_in: float | None = None  # seconds until the draft counts as `done`
    falls_short: bool = False  # the draft is kept, but some of what was asked for was refused

    @property
    def was_used(self) -> bool:
        """Whether the notice only reports progress, and so need not ring."""
        return self.draft is not None and not self.falls_short


class Kind(Protocol):
    """One module. A request, a draft and an answer's detail are JSON, in shapes of its choosing."""

    def show(self, request: Any, masks: Masks | None = None) -> Card: ...

    def brief(self, request: Any, length: int = BRIEF) -> str:
        """A few words for lists and endings."""

    def more(self, request: Any, masks: Masks) -> Text:
        """Whatever `show` shortened, in full."""

    def read(self, request: Any, draft: Any, move: Move) -> Answer | Pending: ...


def is_usable(vote: Vote, last_revision: int, options: int, multiple: bool) -> bool:
    """A channel may check neither the order of votes nor what they hold."""
    return (
        vote.revision > last_revision
        and all(0 <= option < options for option in vote.options)
        and (multiple or len(vote.options) <= 1)
    )
