"""`sql`: running a person's query, and printing its result as a table, as JSON or as CSV."""

import csv
import json
import math
import pickle
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, TextIO

import click
from rich.cells import cell_len

from relay_fsm.cli import existing_home, json_option
from relay_fsm.core.display.safety import prose
from relay_fsm.home import Home
from relay_fsm.journal.reading import confine, read_journal

IN_MEMORY = 4_000_000  # bytes
LARGEST = 1_000_000_000

Value = str | int | float | bytes | None

WIDEST = 60  # a longer cell is printed whole, and only its own row is out of line
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class Result:
    columns: list[str]
    count: int
    spool: IO[bytes]

    def rows(self) -> Iterator[tuple[Value, ...]]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.count))


@click.command()
@click.argument("query")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
def sql(query: str, as_json: bool, as_csv: bool) -> None:
    """Run a read-only SQL query on the history. A QUERY of - is read from stdin.

    Start with the tables prompts and events, or the views waiting, sessions, outcomes_by_day,
    waiting_time, asked_tools, failures and relay_log:

    \b
        relay-fsm sql "SELECT * FROM asked_tools"
    """
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    home = existing_home()
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    write = write_json if as_json else write_csv if as_csv else write_table
    with run(home, query) as result:
        write(result, sys.stdout)
    sys.stdout.flush()


@contextmanager
def run(home: Home, sql: str) -> Iterator[Result]:
    """Rows wait in a nameless file: a read left open for a pager would keep erased text alive."""
    with SpooledTemporaryFile(IN_MEMORY, dir=str(home.root)) as spool:
        with read_journal(home) as journal:
            try:
                result = _fetch(journal.db, sql, spool)
            except sqlite3.Error as error:
                raise _explained(error) from None
            except UnicodeError:
                raise click.ClickException("the query is not valid UTF-8") from None
        yield result


def _fetch(db: sqlite3.Connection, sql: str, spool: IO[bytes]) -> Result:
    confine(db)
    db.text_factory = lambda data: data.decode(errors="replace")
    db.set_progress_handler(lambda: 0, 100_000)  # Ctrl-C is noticed only while Python runs
    cursor = db.execute(sql)
    if cursor.description is None:
        raise click.ClickException("there is no SELECT in that")
    count = 0
    for row in cursor:
        pickle.dump(row, spool)
        count += 1
        if spool.tell() > LARGEST:
            raise click.ClickException(f"the result is over {LARGEST:,} bytes; add a LIMIT")
    return Result([column[0] for column in cursor.description], count, spool)


def _explained(error: sqlite3.Error) -> BaseException:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_INTERRUPT:
        return KeyboardInterrupt()
    if code == sqlite3.SQLITE_AUTH or str(error) == "not authorized":
        return click.ClickException("only reading is allowed here, as with SELECT")
    return click.ClickException(one_line(str(error)))


def write_table(result: Result, out: TextIO) -> None:
    names = list(map(one_line, result.columns))
    widths = list(map(cell_len, names))
    is_numeric = [True] * len(names)
    for row in result.rows():
        for index, value in enumerate(row):
            widths[index] = max(widths[index], min(WIDEST, cell_len(one_line(value))))
            is_numeric[index] &= not isinstance(value, str | bytes)

    def write(cells: Sequence[str]) -> None:
        padded = []
        for cell, width, to_the_right in zip(cells, widths, is_numeric, strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if to_the_right else cell + gap)
        out.write("  ".join(padded).rstrip() + "\n")

    write(names)
    write(["-" * width for width in widths])
    for row in result.rows():
        write(list(map(one_line, row)))


def write_json(result: Result, out: TextIO) -> None:
    keys = _distinct(result.columns)
    out.write("[")
    for index, row in enumerate(result.rows()):
        out.write(",\n " if index else "")
        out.write(json.dumps(dict(zip(keys, map(_plain, row), strict=True))))
    out.write("]\n")


def write_csv(result: Result, out: TextIO) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_inert, result.columns))
    writer.writerows(map(_inert, row) for row in result.rows())


def one_line(value: Value) -> str:
    """Safe for a terminal, and unable to pass for another row."""
    value = _plain(value)
    if isinstance(value, str):
        return prose(value).replace("\n", "⏎").replace("\t", "⇥")
    return "" if value is None else str(value)


def _inert(value: Value) -> Value:
    """Text that a spreadsheet will not take for a formula."""
    value = _plain(value)
    if not isinstance(value, str):
        return value
    text = prose(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _plain(value: Value) -> str | int | float | None:
    """JSON has neither blobs nor infinity."""
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _distinct(names: list[str]) -> list[str]:
    """A join can repeat a name, and an object would keep only one of the values."""
    keys: list[str] = []
    for name in names:
        key, number = name, 1
        while key in keys or (number > 1 and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys
