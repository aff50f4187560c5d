"""How the owner's words are read."""

import re
from typing import NamedTuple

YES = frozenset({"y", "yes", "ok", "allow", "👍"})
NO = frozenset({"n", "no", "deny", "👎"})

_SKIN_TONES = dict.fromkeys([*range(0x1F3FB, 0x1F400), 0xFE0F])
_BRACKETED = re.compile(r"\[([0-9a-f]{4})\][:,]?", re.IGNORECASE)
_BARE = re.compile(r"([0-9a-f]{4})[:,]?(?!\S)", re.IGNORECASE)


class Tagged(NamedTuple):
    tag: str
    rest: str
    bracketed: bool


def word(text: str) -> str:
    """The text without what makes no difference: case, outer space, skin tone, a final stop."""
    bare = text.translate(_SKIN_TONES).strip().lower()
    # One full stop only, since "ok..." is a hesitation.
    return (bare.rstrip("!") if bare.endswith("!") else bare.removesuffix(".")).rstrip()


def is_yes(text: str) -> bool:
    return word(text) in YES


def is_no(text: str) -> bool:
    return word(text) in NO


def is_yes_or_no(text: str) -> bool:
    return is_yes(text) or is_no(text)


def is_always(text: str) -> bool:
    return word(text) == "always"


def may_acknowledge(text: str) -> bool:
    """Whether it is a yes that, said to a notice, may only mean "understood"."""
    return word(text) in ("ok", "👍")


def gist(text: str) -> str:
    """Its `word`, without a please or a thanks."""
    return word(text)


def split_tag(text: str) -> Tagged | None:
    """What the text starts with, if that has the shape of a tag."""
    text = text.strip()
    bracketed = _BRACKETED.match(text)
    match = bracketed or _BARE.match(text)
    if match is None:
        return None
    return Tagged(match[1].lower(), text[match.end() :].strip(), bracketed is not None)


def numbers(text: str) -> list[int] | None:
    """The numbers in `2`, `1,3` or `#1 #3`, or None if the text is anything else."""
    pieces = [piece.removeprefix("#") for piece in word(text).replace(",", " ").split()]
    if pieces and all(piece.isascii() and piece.isdigit() and len(piece) < 4 for piece in pieces):
        return [int(piece) for piece in pieces]
    return None
