"""Searching subjects. Only what is shown can match, so a search cannot guess at a masked secret."""

import re

# Masking is slow, so SQL first leaves out the requests that lack the word's plain letters. It
# drops the marks that a subject drops. It keeps every request with a character that a subject may
# turn into plain letters, as ß folds to ss: all are among these escapes of JSON.
MAY_MATCH = r"""slot = 'request' AND (
    replace(replace(json, '`', ''), '*', '') LIKE :letters
    OR json GLOB '*\u[01df]*' OR instr(json, '\u212a'))"""

# What a subject can say that its request does not.
_OWN_WORDS = "hidden finished plan 0008 000a 000c 000d"


def is_in(word: str, subject: str) -> bool:
    return _folded(word) in subject.casefold()


def letters_of(word: str) -> str:
    """The pattern for MAY_MATCH."""
    runs = re.findall("[a-z0-9]{3,100}", _folded(word))
    return f"%{max((run for run in runs if run not in _OWN_WORDS), key=len, default='')}%"


def _folded(word: str) -> str:
    return " ".join(word.casefold().split())
