"""Which questions a typed message answers, and with what. What reads two ways is refused."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from relay_fsm.core.choices import BadValue, Entry, are_yes_and_no, entries, is_label, pick
from relay_fsm.core.words import (
    gist,
    is_noise,
    is_one_word,
    is_yes,
    is_yes_or_no,
    numbers,
    polarity,
)

Value = list[str] | str  # labels, or the owner's own words

_UNCLEAR = "it is not clear which question that answers. Send a line like “Q2: 1” for each"

# Numbering that is not read, since "1-3" is also a range: "1-2", "1 = 2" or "1b".
_ODD_ENTRY = re.compile(r"\d(?: ?[-–=]|[a-z]$)")
_NEXT_ODD_ENTRY = re.compile(r"[\n,;]| (?=\d[-–=a-z])")


class Asked(NamedTuple):
    labels: list[str]
    multiple: bool


def read(text: str, asked: Sequence[Asked], due: list[int], is_aimed: bool) -> dict[int, Value]:
    """`due` are the questions that it answers unless it names others: the quoted one, if aimed."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    said = [text] if len(due) == 1 else lines
    if len(due) > 1 and len(lines) == 1:
        said = _spread(lines[0], [asked[index] for index in due])
    in_order = (
        _options(list(zip(due, said, strict=False)), asked) if len(said) <= len(due) else None
    )
    numbered = [entries(line) for line in lines]
    named = [entry for line in numbered for entry in line] if all(numbered) else []
    by_number = _options([(entry.question, entry.text) for entry in named], asked)
    if in_order and by_number and in_order != by_number and not is_aimed:
        raise BadValue(_UNCLEAR)
    if picked := in_order or by_number:
        return picked
    if _are_addressed(named, asked, due, is_aimed):
        return {entry.question: _value(entry.text, asked[entry.question]) for entry in named}
    if len(due) > 1 and (any(numbered) or _is_oddly_numbered(text)):
        raise BadValue(_UNCLEAR)
    if len(said) > len(due):
        raise BadValue(f"that is {len(said)} lines for {len(due)} questions")
    return {index: _value(piece, asked[index]) for index, piece in zip(due, said, strict=False)}


def _spread(line: str, due: list[Asked]) -> list[str]:
    """One line as an answer to each question, as in `1 2 1`, or else to the first alone."""
    if is_label(line, due[0].labels):
        return [line]
    said = gist(line)
    pieces = re.split(r",? and |[,;]", said) if re.search(r"[,;]| and ", said) else said.split()
    if _is_one_each(pieces, due):
        if is_yes_or_no(line) or (due[0].multiple and _options([(0, line)], due)):
            raise BadValue(_UNCLEAR)
        return pieces
    if is_yes_or_no(line) or (said.isdecimal() and _is_one_each(list(said), due)):
        raise BadValue(_UNCLEAR)
    if len(numbers(line) or []) > 1 and not due[0].multiple:
        raise BadValue(_UNCLEAR)
    return [line]


def _is_oddly_numbered(text: str) -> bool:
    pieces = list(filter(None, map(str.strip, _NEXT_ODD_ENTRY.split(text.lower()))))
    return len(pieces) > 1 and all(map(_ODD_ENTRY.match, pieces))


def _is_one_each(pieces: list[str], due: list[Asked]) -> bool:
    return len(pieces) == len(due) and _options(list(enumerate(pieces)), due) is not None


def _are_addressed(
    named: list[Entry], asked: Sequence[Asked], due: list[int], is_aimed: bool
) -> bool:
    """Whether the numbers before the owner's own words are questions', and no part of the words."""
    questions = [entry.question for entry in named]
    if not named or len(set(questions)) < len(named) or is_aimed or len(asked) == 1:
        return False
    is_a_list = len(named) > 1 and set(questions) <= set(due)
    is_clear = (
        all(0 <= question < len(asked) for question in questions)
        and (is_a_list or all(entry.is_firm for entry in named))
        and all(_options([(e.question, e.text)], asked) for e in named if e.runs_on)
    )
    if not is_clear and len(named) > 1:
        raise BadValue(_UNCLEAR)
    return is_clear


def _options(said: list[tuple[int, str]], asked: Sequence[Asked]) -> dict[int, Value] | None:
    """The answers, if each is to a different question and names its options."""
    if len(dict(said)) < len(said) or not all(0 <= index < len(asked) for index, _ in said):
        return None
    try:
        values = {index: _value(text, asked[index]) for index, text in said}
    except BadValue:
        return None
    return values if all(isinstance(value, list) for value in values.values()) else None


def _value(text: str, question: Asked) -> Value:
    picked = pick(text, question.labels, question.multiple)
    if picked is not None:
        return [question.labels[option] for option in picked]
    if is_noise(text) or (question.labels and _leaves_a_guess(text, question.labels)):
        raise BadValue("that names no option. Vote, or send a number or your own answer")
    return text


def _leaves_a_guess(text: str, labels: list[str]) -> bool:
    """Whether it is a yes or a no that the agent could take for either of two options."""
    if are_yes_and_no(labels):
        return is_yes_or_no(text)  # such as "go ahead", to "Cancel the deploy?"
    # A no turns down every option, and a word such as "Go" may be the owner's own answer.
    return is_yes(text) and (polarity(text) is True or not is_one_word(text))
