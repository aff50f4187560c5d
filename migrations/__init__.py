"""The journal's schema, as numbered sqlite-utils migrations."""

import sqlite3

VERSION = 6  # the number of migrations, kept in `user_version` so that hooks need not load them


def migrate(connection: sqlite3.Connection) -> None:
    """Apply what is pending, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations

    from relay_fsm.migrations.steps import agents, bridge, history, journal, sessions, views

    migrations = Migrations("relay-fsm")
    migrations(name="001_journal")(journal)
    migrations(name="002_views")(views)
    migrations(name="003_agents")(agents)
    migrations(name="004_bridge")(bridge)
    migrations(name="005_sessions")(sessions)
    migrations(name="006_history")(history)
    migrations.apply(Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {VERSION}")
