"""Picking from numbered options, as questions and forms both do."""

from collections.abc import Sequence

from relay_fsm.core.chat import Vote
from relay_fsm.core.words import numbers, word

# A number up to this far past the last option is a slip. A larger one, like 8080, is meant as text.
_NEAR_MISS = 5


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
    """Signal checks neither the order of votes nor what they hold."""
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
