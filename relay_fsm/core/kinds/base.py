"""What every kind of prompt provides, and the picking of options that several share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from relay_fsm.core.chat import Button, Poll, Vote
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.text import Text
from relay_fsm.core.prompt import Answer
from relay_fsm.core.words import numbers, word

BRIEF = 60  # characters

# A number up to this far past the last option is a slip. A larger one, like 8080, is meant as text.
_NEAR_MISS = 5


class Unsupported(Exception):
    """This request cannot be asked in a chat."""


@dataclass(frozen=True)
class Card:
    """A request as the owner sees it."""

    wants: str  # follows the project's name on the lock screen
    body: Text
    how: str  # one line on how to answer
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

    @property
    def was_used(self) -> bool:
        return self.draft is not None


class Kind(Protocol):
    """One module. A request, a draft and an answer's detail are JSON, in shapes of its choosing."""

    def show(self, request: Any, masks: Masks | None = None) -> Card: ...

    def brief(self, request: Any) -> str:
        """A few words for lists and endings."""

    def more(self, request: Any, masks: Masks) -> Text:
        """Whatever `show` shortened, in full."""

    def read(self, request: Any, draft: Any, move: Move) -> Answer | Pending: ...


class BadValue(Exception):
    """Its message tells the owner what is wrong."""


def pick(text: str, labels: Sequence[str], multiple: bool) -> list[int] | None:
    """The options that the text names by number or label, from 0, or None if it names none."""
    by_label, by_number = _by_label(text, labels, multiple), numbers(text)
    if by_number is None:
        return by_label
    picked = list(dict.fromkeys(number - 1 for number in by_number))
    if not all(0 <= option < len(labels) for option in picked):
        if by_label is None and max(by_number) <= len(labels) + _NEAR_MISS:
            raise BadValue(f"the options go from 1 to {len(labels)}")
        return by_label
    if by_label not in (None, picked):
        raise BadValue("that could be an option's number or its label. Send its number with a #")
    if len(picked) > 1 and not multiple:
        raise BadValue("it takes one option only")
    return picked


def is_usable(vote: Vote, last_revision: int, options: int, multiple: bool) -> bool:
    """A channel may check neither the order of votes nor what they hold."""
    return (
        vote.revision > last_revision
        and all(0 <= option < options for option in vote.options)
        and (multiple or len(vote.options) <= 1)
    )


def _by_label(text: str, labels: Sequence[str], multiple: bool) -> list[int] | None:
    if text in labels:
        return [labels.index(text)]
    known = [word(label) for label in labels]
    if word(text) in known:
        return [known.index(word(text))]
    said = [word(piece) for piece in text.split(",")]
    if multiple and all(piece in known for piece in said):
        return list(dict.fromkeys(known.index(piece) for piece in said))
    return None
