"""What a person's SQL may not read, in a terminal or on the dashboard."""

import re
import sqlite3
from typing import Any

from relay_fsm.journal.reading import opens

# Text is stored unmasked, and SQL could take a credential apart before any mask saw it.
# The salt would turn pseudonyms back into numbers.
PRIVATE_TABLES = ("texts", "bridge_salt")

_READS_NO_ROW = re.compile(r"(?:[\s;]|--[^\n]*|/\*.*?\*/)*+(?:explain\s|\Z)", re.I | re.S | re.A)


def refuse_private(db: sqlite3.Connection, sql: str, values: Any = None) -> None:
    if not _READS_NO_ROW.match(sql) and opens(db, sql, values, PRIVATE_TABLES):
        raise sqlite3.OperationalError("Stored text is not served here: use `relay-fsm show`.")
