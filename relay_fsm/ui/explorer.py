"""Datasette, set up to read the journal and nothing else."""

# mypy: disable-error-code="import-untyped"

import asyncio
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from datasette.app import Datasette
from datasette.database import Database, QueryInterrupted
from datasette.views import table as table_view

from relay_fsm.core.display.safety import prose
from relay_fsm.home import Home
from relay_fsm.journal import reading
from relay_fsm.ui.filters import JournalFilters

FOLDER = Path(__file__).parent
PAGE_SIZE = 50  # rows
LONGEST_QUERY = 5  # seconds
# Text is stored unmasked, and SQL could take a credential apart before any mask saw it.
# The salt would turn pseudonyms back into numbers.
PRIVATE_TABLES = ("texts", "bridge_salt")


class JournalDatabase(Database):  # type: ignore[misc]
    """A connection for each query, so no read lingers and a replaced journal is followed."""

    def __init__(self, datasette: Datasette, home: Home) -> None:
        # Mutable, or Datasette would open the file to hash it, and so drop this process's locks.
        super().__init__(datasette, path=str(home.journal), is_mutable=True)
        self._home = home

    def connect(self, write: bool = False) -> sqlite3.Connection:
        db = reading.connect(self._home)
        reading.confine(db)
        db.row_factory = sqlite3.Row
        db.text_factory = cache(lambda data: prose(_decoded(data)))  # columns repeat their values
        return db

    async def table_names(self) -> list[str]:
        return [name for name in await super().table_names() if name not in PRIVATE_TABLES]

    async def table_exists(self, table: str) -> bool:
        return table in await self.table_names()

    async def execute(self, sql: str, params: Any = None, *more: Any, **options: Any) -> Any:
        # A person's query is always truncated, so this is Datasette counting a table for its
        # heading. That reads all of history, and each page does without if it is interrupted.
        if sql.startswith("select count(*) from ") and not options.get("truncate"):
            raise QueryInterrupted(None, sql, params)
        if await self.execute_fn(lambda db: _reads_private_table(db, sql, params)):
            raise sqlite3.OperationalError("Stored text is not served here: use `relay-fsm show`.")
        return await super().execute(sql, params, *more, **options | {"log_sql_errors": False})

    async def execute_fn(self, fn: Callable[[sqlite3.Connection], Any]) -> Any:
        def run() -> Any:
            with closing(self.connect()) as db:
                return fn(db)

        return await asyncio.to_thread(run)


def _reads_private_table(db: sqlite3.Connection, sql: str, params: Any) -> bool:
    db.text_factory = _decoded  # nothing that this reads is shown, and masking is slow
    is_only_explained = re.match(r"\s*explain\s", sql, re.IGNORECASE)
    return not is_only_explained and reading.opens(db, sql, params, PRIVATE_TABLES)


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def schema(home: Home) -> dict[str, Any]:
    """For the editor's page, the columns of each view and table that can be read there."""
    sql = """SELECT source.name, source.type, group_concat(field.name, ', ')
        FROM sqlite_master AS source, pragma_table_info(source.name) AS field
        GROUP BY source.name ORDER BY source.type DESC, source.name"""
    with reading.read_journal(home) as journal:
        rows = journal.db.execute(sql).fetchall()
    return {"schema": [row for row in rows if row[0] not in PRIVATE_TABLES]}


def explorer(home: Home) -> Datasette:
    tables = {"prompts": {"sort_desc": "number"}, "events": {"sort_desc": "seq"}}
    table_view.Filters = JournalFilters  # Datasette's hook can add a filter, but not replace one
    datasette = Datasette(
        metadata={"databases": {"journal": {"tables": tables}}},
        template_dir=str(FOLDER / "templates"),
        static_mounts=[("static", str(FOLDER / "static"))],
        settings={
            "allow_download": False,
            "suggest_facets": False,
            "default_page_size": PAGE_SIZE,
            "sql_time_limit_ms": LONGEST_QUERY * 1000,
        },
    )
    datasette.remove_database("_memory")
    datasette.add_database(JournalDatabase(datasette, home), name="journal")
    return datasette
