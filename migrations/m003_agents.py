"""Agents' requests that have yet to get a response."""

from sqlite_utils import Database


def agents(db: Database) -> None:
    db.execute("CREATE TABLE requests (id INTEGER PRIMARY KEY, time REAL, begun INTEGER)")
