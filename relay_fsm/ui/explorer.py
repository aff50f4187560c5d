"""Datasette, set up to read the journal and nothing else."""

# mypy: disable-error-code="import-untyped"

import asyncio
import base64
import hashlib
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from datasette.app import Datasette
from datasette.database import Database

from relay_fsm.core.display.safety import prose
from relay_fsm.home import Home
from relay_fsm.journal import reading

FOLDER = Path(__file__).parent
VIEWS = {
    "outcomes_by_day": "Outcomes by day",
    "waiting_time": "Waiting time by kind and project",
    "asked_tools": "Most-asked tools",
    "failures": "Failures",
}
_INNER_TABLES = ("posts", "heard", "flags", "log", "log_cursor", "_sqlite_migrations")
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
        db.text_factory = lambda data: prose(data.decode(errors="replace"))
        return db

    async def table_names(self) -> list[str]:
        return [name for name in await super().table_names() if name not in PRIVATE_TABLES]

    async def table_exists(self, table: str) -> bool:
        return table in await self.table_names()

    async def execute(self, sql: str, params: Any = None, *more: Any, **options: Any) -> Any:
        is_only_explained = re.match(r"\s*explain\s", sql, re.IGNORECASE)
        if not is_only_explained and await self.execute_fn(
            lambda db: reading.opens(db, sql, params, PRIVATE_TABLES)
        ):
            raise sqlite3.OperationalError("Stored text is not served here: use `relay-fsm show`.")
        return await super().execute(sql, params, *more, **options)

    async def execute_fn(self, fn: Callable[[sqlite3.Connection], Any]) -> Any:
        def run() -> Any:
            with closing(self.connect()) as db:
                return fn(db)

        return await asyncio.to_thread(run)


def explorer(home: Home) -> Datasette:
    tables: dict[str, dict[str, Any]] = {name: {"hidden": True} for name in _INNER_TABLES}
    tables |= {"prompts": {"sort_desc": "number"}, "events": {"sort_desc": "seq"}}
    datasette = Datasette(
        metadata={
            "extra_css_urls": ["/static/explorer.css"],
            "databases": {"journal": {"tables": tables}},
        },
        template_dir=str(FOLDER / "templates"),
        static_mounts=[("static", str(FOLDER / "static"))],
        settings={"allow_download": False, "suggest_facets": False, "sql_time_limit_ms": 5000},
    )
    datasette.remove_database("_memory")
    datasette.add_database(JournalDatabase(datasette, home), name="journal")
    return datasette


def script_hashes(datasette: Datasette) -> list[str]:
    """Of the scripts in Datasette's own templates, which are the only inline ones that may run."""
    env = datasette.jinja_env
    sources = (
        env.loader.get_source(env, name)[0].replace("{{ datasette_allow_facet }}", "true")
        for name in ("_close_open_menus.html", "_codemirror_foot.html", "table.html")
    )
    return [
        base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        for source in sources
        for script in re.findall(r"<script>(.*?)</script>", source, re.DOTALL)
    ]
