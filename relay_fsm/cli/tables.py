"""Rows as a table that is safe for a terminal, or as CSV that is safe in a spreadsheet.

The work is done a column at a time, and once for each value that it repeats.
"""

import csv
from collections.abc import Callable, Sequence
from typing import TextIO

from rich.cells import cell_len

from relay_fsm.cli.results import Column, Result
from relay_fsm.core.display.masking.cues import is_plain
from relay_fsm.core.display.row import one_line
from relay_fsm.core.display.safety import prose

WIDEST = 60  # a longer cell is printed whole, and only its own row is out of line
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def write_table(result: Result, out: TextIO) -> None:
    names = list(map(one_line, result.names))
    widths = list(map(cell_len, names))
    is_numeric = [True] * len(names)
    for columns in result.batches():
        for index, column in enumerate(columns):
            widths[index] = max(widths[index], min(WIDEST, _widest(_cells(column))))
            is_numeric[index] &= str not in map(type, column)

    def write(columns: Sequence[list[str]]) -> None:
        rows = zip(*map(_padded, columns, widths, is_numeric), strict=True)
        out.write("".join("  ".join(row).rstrip() + "\n" for row in rows))

    write([[name, "-" * width] for name, width in zip(names, widths, strict=True)])
    for columns in result.batches():
        write(list(map(_cells, columns)))


def write_csv(result: Result, out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_inert(result.names))
    for columns in result.batches():
        writer.writerows(zip(*map(_inert, columns), strict=True))


def _inert(column: Column) -> Column:
    """With no text that a spreadsheet would take for a formula."""
    safe = {
        text: f"'{shown}" if shown.lstrip().startswith(_FORMULA_STARTS) else shown
        for text, shown in _shown(column, prose).items()
    }
    return list(map(safe.get, column, column)) if safe else column


def _cells(column: Column) -> list[str]:
    shown = _shown(column, one_line) | {None: ""}
    return list(map(str, map(shown.get, column, column)))


def _shown(column: Column, show: Callable[[str], str]) -> dict[object, str]:
    """Each of its texts, with what `show` makes of that."""
    texts = [value for value in set(column) if isinstance(value, str)]
    if is_plain(" ".join(texts)):
        return dict(zip(texts, texts, strict=True))
    return {text: text if is_plain(text) else show(text) for text in texts}


def _padded(cells: list[str], width: int, to_the_right: bool) -> list[str]:
    pad = str.rjust if to_the_right else str.ljust
    if all(map(str.isascii, cells)):
        return [pad(cell, width) for cell in cells]
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]


def _widest(cells: list[str]) -> int:
    return max(map(len if all(map(str.isascii, cells)) else cell_len, cells))
