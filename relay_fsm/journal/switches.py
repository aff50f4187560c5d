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
