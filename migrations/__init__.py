"""The journal's schema, as numbered sqlite-utils migrations."""

import sqlite3

VERSION = 7  # the number of migrations, kept in `user_version` so that hooks need not load them


def migrate(connection: sqlite3.Connection) -> None:
    """Apply what is pending, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations

    from relay_fsm.migrations import steps

    migrations = Migrations("relay-fsm")
    migrations(name="001_journal")(steps.journal)
    migrations(name="002_views")(steps.views)
    migrations(name="003_agents")(steps.agents)
    migrations(name="004_bridge")(steps.bridge)
    migrations(name="005_sessions")(steps.sessions)
    migrations(name="006_history")(steps.history)
    migrations(name="007_machines")(steps.machines)
    migrations.apply(Database(connection, execute_plugins=False))
    connection.execute(f"PRAGMA user_version = {VERSION}")
