"""The journal's schema, as numbered sqlite-utils migrations."""

import sqlite3

VERSION = 1  # the number of migrations, kept in `user_version` so that hooks need not load them


def migrate(connection: sqlite3.Connection) -> None:
    """Apply what is pending, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations

    from relay_fsm.migrations.m001_journal import journal

    migrations = Migrations("relay-fsm")
    migrations(name="001_journal")(journal)
    migrations.apply(Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {VERSION}")
