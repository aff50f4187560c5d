"""`sql`: running a person's query."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import methodcaller
from tempfile import SpooledTemporaryFile
from typing import IO

import click

from relay_fsm.cli import existing_home, json_option
from relay_fsm.cli.results import Result, TooLarge, write_json
from relay_fsm.home import Home
from relay_fsm.journal.reading import confine, read_journal

IN_MEMORY = 4_000_000  # bytes
LARGEST = 1_000_000_000


@click.command()
@click.argument("query")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
def sql(query: str, as_json: bool, as_csv: bool) -> None:
    """Run a read-only SQL query on the history. A QUERY of - is read from stdin.

    Start with the views history, waiting, sessions, outcomes_by_day, waiting_time, asked_tools,
    failures and relay_log, or the tables prompts and events:

    \b
        relay-fsm sql "SELECT * FROM history LIMIT 20"
    """
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    home = existing_home()
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    write = write_json
    if not as_json:
        from relay_fsm.cli import tables  # masking is slow to load

        write = tables.write_csv if as_csv else tables.write_table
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
            except TooLarge:
                advice = f"the result is over {LARGEST:,} bytes; add a LIMIT"
                raise click.ClickException(advice) from None
        yield result


def _fetch(db: sqlite3.Connection, sql: str, spool: IO[bytes]) -> Result:
    confine(db)
    db.text_factory = methodcaller("decode", "utf-8", "replace")
    db.set_progress_handler(lambda: 0, 100_000)  # Ctrl-C is noticed only while Python runs
    cursor = db.execute(sql)
    if cursor.description is None:
        raise click.ClickException("there is no SELECT in that")
    return Result([column[0] for column in cursor.description], cursor, spool, LARGEST)


def _explained(error: sqlite3.Error) -> BaseException:
    from relay_fsm.core.display.row import one_line

    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_INTERRUPT:
        return KeyboardInterrupt()
    if code == sqlite3.SQLITE_AUTH or str(error) == "not authorized":
        return click.ClickException("only reading is allowed here, as with SELECT")
    return click.ClickException(one_line(str(error)))
