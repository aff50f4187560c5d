"""Running a person's query. The read ends before the first row is handed on."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

from relay_fsm.home import Home
from relay_fsm.journal.reading import confine, read_journal

IN_MEMORY = 4_000_000  # bytes
LARGEST = 1_000_000_000

Value = str | int | float | bytes | None


class QueryError(Exception):
    """Its message names the mistake."""


@dataclass(frozen=True)
class Result:
    columns: list[str]
    count: int
    spool: IO[bytes]

    def rows(self) -> Iterator[tuple[Value, ...]]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.count))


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
                raise QueryError("the query is not valid UTF-8") from None
        yield result


def _fetch(db: sqlite3.Connection, sql: str, spool: IO[bytes]) -> Result:
    confine(db)
    db.text_factory = lambda data: data.decode(errors="replace")
    db.set_progress_handler(lambda: 0, 100_000)  # Ctrl-C is noticed only while Python runs
    cursor = db.execute(sql)
    if cursor.description is None:
        raise QueryError("there is no SELECT in that")
    count = 0
    for row in cursor:
        pickle.dump(row, spool)
        count += 1
        if spool.tell() > LARGEST:
            raise QueryError(f"the result is over {LARGEST:,} bytes; add a LIMIT")
    return Result([column[0] for column in cursor.description], count, spool)


def _explained(error: sqlite3.Error) -> BaseException:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_INTERRUPT:
        return KeyboardInterrupt()
    if code == sqlite3.SQLITE_AUTH or str(error) == "not authorized":
        return QueryError("only reading is allowed here, as with SELECT")
    return QueryError(str(error))
