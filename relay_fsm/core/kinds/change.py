"""What a permission does to a file, as a diff."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NotRequired, TypedDict

from relay_fsm.core.display.line_endings import without_crlf
from relay_fsm.core.display.masking import Dialect, Masks, dialect_of
from relay_fsm.core.display.parts import both_ends
from relay_fsm.core.display.safety import (
    exact,
    exact_name,
    marked,
    with_end_marked,
    with_ends_marked,
)
from relay_fsm.core.display.text import Text, code, lines
from . import places
from .places import Place

DIFF_SHOWN = 1200  # characters

CONTEXT = 2
# Matching is worse than quadratic, so a larger change is shown as all out and all in.
LARGEST_MATCHED = 200


class Passage(TypedDict):
    """Whole lines of a file, before an edit and after it."""

    line: int
    old: str
    new: str


class Change(TypedDict):
    path: str
    verb: str  # what is done to the file, such as edit or create
    old: str
    new: str
    passages: NotRequired[list[Passage]]  # what comes of `old` and `new`; empty if that is unknown
    to: NotRequired[str]  # where the file is moved
    count: NotRequired[int]  # of the places that change, where all that match do


def heading(change: Change, place: Place | None, root: str) -> Text:
    """The file that changes, and whatever about the change its lines do not show."""
    count = change.get("count")
    return lines(
        places.name(place["real"], root) if place else code(exact_name(change["path"])),
        places.remarks(place, root) if place else "",
        "" if count is None else f"Changes {count:,} {'place' if count == 1 else 'places'}",
        "⚠ The lines that result could not be worked out. This is the edit as it was given."
        if change.get("passages") == []
        else "",
    )


def rows_of(change: Change, place: Place | None, masks: Masks) -> list[str]:
    dialect = dialect_of(place["real"] if place else change["path"])
    if dialect is Dialect.SHELL:  # which is the guess for a name that says nothing
        dialect = dialect_of(change["path"])
    passages = change.get("passages") or [Passage(line=1, old=change["old"], new=change["new"])]
    rows = []
    for passage in passages:
        rows += [f"⋯ line {passage['line']:,}"] if len(passages) > 1 else []
        rows += diff(passage["old"], passage["new"], masks, dialect)
    return rows


def in_full(rows: list[str]) -> Text:
    return code("\n".join(rows)) or Text("(empty)")


def shortened(rows: list[str]) -> Text | None:
    """Both ends with the count between, or None if the whole is short enough."""
    whole = in_full(rows)
    if len(whole) <= DIFF_SHOWN:
        return None
    front, back = both_ends(whole, DIFF_SHOWN)
    added, removed = (sum(row.startswith(sign) for row in rows) for sign in "+-")
    gap = (
        f"⚠ {len(whole) - len(front) - len(back):,} characters are left out here "
        f"(+{added:,} −{removed:,} lines in all). The attachment has it all."
    )
    cut = len(whole) - len(back)
    row = whole.plain.rfind("\n", 0, cut) + 1
    sign = "" if row == cut else f"{whole.plain[row]} …"  # or the rest of a row could fake one
    return lines(front, gap, code(sign + back.plain))


def diff(
    old: str, new: str, masks: Masks | None = None, dialect: Dialect = Dialect.SHELL
) -> list[str]:
    masks = masks or Masks()
    old, new, endings = without_crlf(old, new)
    # Lines are compared as they are, since one line can be masked in two ways by what is near it.
    before, after = _lines(old), _lines(new)
    shown_before, shown_after = (_lines(exact(text, masks, dialect)) for text in (old, new))
    rows: list[str] = []
    for action, i, i_end, j, j_end in _steps(before, after):
        if action != "equal":
            gone, come = shown_before[i:i_end], shown_after[j:j_end]
            rows += [f"- {line}" for line in _with_space_marked(gone, come)]
            rows += [f"+ {line}" for line in _with_space_marked(come, gone)]
            continue
        same = [f"  {line}" for line in shown_before[i:i_end]]
        head = CONTEXT if rows else 0
        tail = 0 if (i_end, j_end) == (len(before), len(after)) else CONTEXT
        skipped = len(same) - head - tail
        if skipped > 1:
            same[head : head + skipped] = [f"⋯ {skipped:,} unchanged lines"]
        rows += same
    if old and new and old.endswith("\n") != new.endswith("\n"):
        rows.append(f"⋯ final line break {'removed' if old.endswith(chr(10)) else 'added'}")
    return [*rows, f"⋯ {endings}"] if endings else rows


def _with_space_marked(lines: list[str], others: list[str]) -> Iterator[str]:
    """Space is marked at a line's end, and wherever it is all that tells two lines apart."""
    trimmed = {line.rstrip(" \t") for line in others}
    stripped = {line.strip(" \t") for line in others}
    squeezed = {"".join(line.split()) for line in others}
    for line in lines:
        if line.rstrip(" \t") in trimmed or "".join(line.split()) not in squeezed:
            yield with_end_marked(line)
        else:
            yield with_ends_marked(line) if line.strip(" \t") in stripped else marked(line)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _steps(before: list[str], after: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    i_end, j_end = len(before) - end, len(after) - end
    yield "equal", 0, start, 0, start
    if max(i_end, j_end) - start > LARGEST_MATCHED:
        yield "replace", start, i_end, start, j_end
    else:
        matcher = SequenceMatcher(None, before[start:i_end], after[start:j_end], autojunk=False)
        for action, a, a_end, b, b_end in matcher.get_opcodes():
            yield action, start + a, start + a_end, start + b, start + b_end
    yield "equal", i_end, len(before), j_end, len(after)


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
