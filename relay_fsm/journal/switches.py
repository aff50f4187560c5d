"""The owner's two switches: away, and mute."""

import math

from relay_fsm.core import events as e
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.store import Writer


def set_away(writer: Writer, journal: Queries, on: bool) -> None:
    writer.append(None, e.Flagged(e.AWAY, on))
    if on:  # the owner has asked for everything
        unmute(writer, journal)


def mute(writer: Writer, journal: Queries, seconds: float | None) -> None:
    """With no time given, until it is turned off."""
    unmute(writer, journal)
    writer.append(None, e.Flagged(f"{e.MUTE}{writer.now + (seconds or math.inf):.0f}", True))


def unmute(writer: Writer, journal: Queries) -> None:
    for flag in journal.flags(e.MUTE):
        writer.append(None, e.Flagged(flag, False))


def muted_for(journal: Queries, now: float) -> float:
    """The seconds of it that are left."""
    return max([0, *(float(flag.removeprefix(e.MUTE)) - now for flag in journal.flags(e.MUTE))])


def last_moved(journal: Queries) -> float:
    """When the away switch last was, or a mute was ended."""
    sql = """SELECT time FROM events WHERE type = 'flagged'
        AND (json_extract(data, '$.flag') = ?
            OR json_extract(data, '$.flag') GLOB ? AND NOT json_extract(data, '$.on'))
        ORDER BY seq DESC LIMIT 1"""
    rows = journal.db.execute(sql, (e.AWAY, f"{e.MUTE}*")).fetchall()
    return float(rows[0][0]) if rows else 0
