"""A Markdown table as a list, since columns do not line up on a phone.

The parser's own rule is of no use here, because it drops the cells that have no heading.
"""

import re
from itertools import zip_longest

from relay_fsm.core.display.inline import inline
from relay_fsm.core.display.masking import Dialect, Masks, has_mask
from relay_fsm.core.display.text import Span, Style, Text, join, lines, paragraphs

MOST_GROWTH = 10  # times its size, as every row repeats the headings
EMPTY = "–"

_ROW = r"[^\n|]*+\|.*+"
_RULE = r"(?=.*\|)(?=.*-)[-:| \t]++"
_TABLE = re.compile(rf"^({_ROW}\n{_RULE}(?:\n{_ROW})++)$", re.MULTILINE)
_CELL = re.compile(r"((?:\\\||`[^`]*+`|[^|])*+)\|")


def with_tables(paragraph: str, masks: Masks) -> Text:
    pieces = enumerate(_TABLE.split(paragraph))
    return paragraphs(*(_table(p, masks) if n % 2 else inline(p.strip("\n")) for n, p in pieces))


def _table(source: str, masks: Masks) -> Text:
    headings, _, *rows = map(_cells, source.split("\n"))
    if len(rows) * len(" | ".join(headings)) > MOST_GROWTH * len(source):
        return inline(source)
    if all(len(row) == 2 for row in (headings, *rows)):
        items = (join("• ", _pair(key, value, masks, headings[1])) for key, value in rows)
        return lines(_bold(join(*map(inline, headings), between=": ")), *items)
    return paragraphs(*(_record(headings, row, masks) for row in rows))


def _cells(row: str) -> list[str]:
    closed = re.sub(r"(?<!\\)\|\Z", "", row.strip().removeprefix("|")) + " |"
    return [cell.strip().replace("\\|", "|") for cell in _CELL.findall(closed)]


def _record(headings: list[str], row: list[str], masks: Masks) -> Text:
    first, *rest = (_pair(*pair, masks) for pair in zip_longest(headings, row, fillvalue=""))
    return lines(_bold(first), *rest)


def _pair(name: str, value: str, masks: Masks, heading: str = "") -> Text:
    for label in (name, heading):
        value = _masked_as(label, value, masks)
    return join(inline(name), inline(value) or EMPTY, between=": ")


def _masked_as(name: str, value: str, masks: Masks) -> str:
    """A value may only show itself to be a secret once it stands next to its name."""
    if not (name and value) or has_mask(value):
        return value
    named = masks.cover(f"{name}: {value}", Dialect.PROSE)
    return named.removeprefix(f"{name}: ") if named.startswith(f"{name}: ") else value


def _bold(text: Text) -> Text:
    others = (span for span in text.spans if span.style is not Style.BOLD)
    return Text(text.plain, (Span(Style.BOLD, 0, len(text)), *others)) if text else text
