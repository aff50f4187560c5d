"""How the owner names an option, or says which question an answer is for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from relay_fsm.core.words import (
    SHORT,
    gist,
    is_at_most_a_yes,
    is_no,
    is_yes,
    numbers,
    plain,
    polarity,
    word,
)

# A number up to this far past the last option is a slip. A larger one, like 8080, is meant as text.
_NEAR_MISS = 5

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_ORDINALS |= {"1st": 1, "2nd": 2, "3rd": 3, "4th": 4, "5th": 5}
_ORDINAL = re.compile(rf"\b(?:the )?({'|'.join(_ORDINALS)})(?: one| option| choice)?\b")
_NOUN = re.compile(r"\b(?:options?|choices?|number) ?(?=#?\d)")
_ECHO = re.compile(r"(\d{1,2})[.)] (.+)")
_POINTING = re.compile(r"\b(?:(?:go with|pick|choose|take|do) )?#?\d+\b")
_RECOMMENDED = " (recommended)"

# "1.5" is a number and "1:30" a time, so neither starts with a question's number.
_FIRM = r"(?:q|question ?)\d(?:[:\uff1a.)]|(?= ))|\d ?[:\uff1a](?!\d\d)"
_LOOSE = r"\d(?:[)\uff09]|[.\uff0e](?!\d))"
_ENTRY = re.compile(rf"(?:({_FIRM})|({_LOOSE}))\s*(\S.*)", re.IGNORECASE)
_NEXT_ENTRY = re.compile(rf"[,;\uff0c\uff1b] ?(?={_FIRM}|{_LOOSE} ?\S)| (?={_FIRM})", re.IGNORECASE)


class BadValue(Exception):
    """Its message tells the owner what is wrong."""


class Entry(NamedTuple):
    """An answer that starts with its question's number, as in `2: Postgres`."""

    question: int  # from 0
    text: str
    is_firm: bool  # unlike `2. Postgres`, where the 2 could be an option's or a list's
    runs_on: bool  # another follows on its line


def pick(text: str, labels: Sequence[str], multiple: bool) -> list[int] | None:
    """The options that the text names, from 0, or None if it names none."""
    by_label, by_number = _by_label(text, labels, multiple), _positions(text)
    if by_number is None:
        return by_label or _by_echo(text, labels) or _by_polarity(text, labels)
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


def is_label(text: str, labels: Sequence[str]) -> bool:
    return gist(text) in map(_name, labels)


def hints_at(text: str, labels: Sequence[str]) -> bool:
    """Whether it only points to an option: `option 2`, `ok 2`, or some words of a label."""
    if len(text) > SHORT:
        return False
    in_labels = set(re.findall(r"\w+", plain(" ".join(labels))))
    rest = _POINTING.sub("", _in_digits(plain(text)))
    return is_at_most_a_yes(re.sub(r"\w+", lambda m: "" if m[0] in in_labels else m[0], rest))


def are_yes_and_no(labels: Sequence[str]) -> bool:
    """Whether one option is a yes and one a no, as in "Yes, deploy" and "No"."""
    return {True, False} <= set(map(_opening, labels))


def first_word(label: str) -> str:
    return plain(label).partition(" ")[0].rstrip(",:")


def entries(line: str) -> list[Entry]:
    """The answers on a line, if it starts with a question's number."""
    matches = [_ENTRY.fullmatch(piece.strip()) for piece in _NEXT_ENTRY.split(line)]
    found = [
        Entry(
            int("".join(filter(str.isdecimal, match[1] or match[2]))) - 1,
            match[3],
            is_firm=match[1] is not None,
            runs_on=match is not matches[-1],
        )
        for match in matches
        if match
    ]
    return found if len(found) == len(matches) else []


def option_numbers(text: str) -> list[int] | None:
    """The options' numbers, if it has nothing else to say: `option 2`, or `1: 2` on each line."""
    said = [
        piece
        for line in filter(None, map(str.strip, text.split("\n")))
        for piece in [entry.text for entry in entries(line)] or [line]
    ]
    found = [_positions(piece) for piece in said] if len(text) <= SHORT else []
    return [number for some in found for number in some or []] if found and all(found) else None


def _positions(text: str) -> list[int] | None:
    """Its `numbers`, also as in `option 2` or `the second one`."""
    said = gist(text)
    if said == "second":  # as in "one second"
        return None
    in_digits = _in_digits(said)
    return numbers(text if in_digits == said else in_digits)


def _in_digits(said: str) -> str:
    return _NOUN.sub("", _ORDINAL.sub(lambda match: f"#{_ORDINALS[match[1]]}", said))


def _by_label(text: str, labels: Sequence[str], multiple: bool) -> list[int] | None:
    readings = [[text]]
    if multiple and len(text) <= SHORT * len(labels) and word(text) not in map(word, labels):
        # By commas first, as a label may have an "and" of its own.
        readings[:0] = (re.split(by, plain(text)) for by in (r"[,\n]", r",? and |[,;&\n]"))
    for pieces in readings:
        options = [labelled(piece, labels) for piece in pieces]
        if None not in options:
            return [option for option in dict.fromkeys(options) if option is not None]
    return None


def labelled(text: str, labels: Sequence[str]) -> int | None:
    """The option with this label, by the strictest comparison that finds any."""
    for form in (str, word, _name):
        said = form(text)
        options = [option for option, label in enumerate(labels) if form(label) == said]
        if len(options) > 1 and form is not str:
            raise BadValue("that fits more than one option. Send its number")
        if options:
            return options[0]
    return None


def _name(label: str) -> str:
    return gist(word(label).removesuffix(_RECOMMENDED))


def _by_echo(text: str, labels: Sequence[str]) -> list[int] | None:
    """An option as it was listed, such as `2. SQLite`."""
    match = _ECHO.fullmatch(plain(text))
    if match and labelled(match[2], labels) == int(match[1]) - 1:
        return [int(match[1]) - 1]
    return None


def _opening(label: str) -> bool | None:
    return polarity(re.split(r"[,:;.!(–—]| - ", plain(label))[0])


def _by_polarity(text: str, labels: Sequence[str]) -> list[int] | None:
    """The option that is a yes or a no, as the text is."""
    said = polarity(text)
    if said is None or not are_yes_and_no(labels):
        return None
    # "Yes to all" and "Allow once" are rivals to a "Yes", though neither is one by itself.
    agrees = is_yes if said else is_no
    rivals = [
        option
        for option, label in enumerate(labels)
        if _opening(label) is said or agrees(first_word(label))
    ]
    if len(rivals) > 1:
        raise BadValue(f"more than one option is a {'yes' if said else 'no'}. Send its number")
    return rivals
