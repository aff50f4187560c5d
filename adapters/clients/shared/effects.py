"""What Edit and Write will really make of a file.

The client's dialog says this, and its payload does not.
"""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from relay_fsm.adapters.system import is_safe_to_follow
from .paths import file_at

if TYPE_CHECKING:
    from relay_fsm.core.kinds.change import Change, Passage

LARGEST_COMPARED = 500_000  # bytes of a file that is about to be overwritten
LARGEST_EDITED = 10_000_000
MOST_PLACES = 10_000

_STRAIGHT = str.maketrans("“”\u2018’", "\"\"''")


def write(path: str, content: str, cwd: str) -> "Change":
    verb, old = "create", None
    if not is_safe_to_follow(path, cwd):
        verb = "create or replace"
    elif os.path.lexists(target := _target(path, cwd)):
        old = _read(target, LARGEST_COMPARED)
        verb = "replace all of" if old is None else "overwrite"
    return {"path": path, "verb": verb, "old": old or "", "new": content}


def edit(path: str, old: str, new: str, everywhere: bool, cwd: str) -> "Change":
    change: Change = {"path": path, "verb": "edit", "old": old, "new": new}
    if not is_safe_to_follow(path, cwd):
        return {**change, "passages": []}
    if not (old and os.path.lexists(target := _target(path, cwd))):
        return change  # there are no lines for it to fall into
    text = (_read(target, LARGEST_EDITED) or "").replace("\r\n", "\n")
    old, new = _as_applied(text, old, new)
    count = text.count(old)
    if everywhere and count:
        change["count"] = count
    is_known = count == 1 or (everywhere and count <= MOST_PLACES)
    change["passages"] = list(_passages(text, old, new)) if is_known else []
    return change


def _as_applied(text: str, old: str, new: str) -> tuple[str, str]:
    """What the client will look for, and what it will put there."""
    if old not in text and (start := text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))) >= 0:
        # It takes straight quotes for the file's curly ones, and curls the new text's to match.
        old = text[start : start + len(old)]
        for straight, opening, closing in ('"“”', "'\u2018’"):
            if opening in old or closing in old:
                new = re.sub(rf"(?<![^\s(\[{{—–]){straight}", opening, new)
                new = new.replace(straight, closing)
    # A deletion takes the line break after it, even where that joins two lines.
    takes_line_break = not new and not old.endswith("\n") and f"{old}\n" in text
    return (f"{old}\n" if takes_line_break else old), new


def _passages(text: str, old: str, new: str) -> "Iterator[Passage]":
    """The whole lines that each match touches. Matches that share a line share a passage."""
    line, done = 1, 0
    match = text.find(old)
    while match >= 0:
        start = text.rfind("\n", 0, match) + 1
        end, copied = match + 1, start
        pieces: list[str] = []
        while 0 <= match < end:
            pieces += filter(None, [text[copied:match], new])
            copied = match + len(old)
            ends_a_line = old.endswith("\n") and (not pieces or pieces[-1].endswith("\n"))
            if copied >= end:
                end = copied if ends_a_line else text.find("\n", copied) + 1 or len(text)
            match = text.find(old, copied)
        line, done = line + text.count("\n", done, start), start
        yield {"line": line, "old": text[start:end], "new": "".join(pieces) + text[copied:end]}


def _target(path: str, cwd: str) -> str:
    try:
        return file_at(path, cwd)
    except ValueError:  # no file can have such a name
        return ""


def _read(path: str, largest: int) -> str | None:
    """None for what is too large, unreadable, or no plain file, like a pipe that would block."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > largest:
            return None
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read(largest)
    except OSError:
        return None
