"""Away and mute, which are the hub's. Each machine follows them, and can move the away switch."""

import math

from relay_fsm.core import events as e
from relay_fsm.journal import switches
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.store import Journal, Writer
from .messages import Move, Status

HUB_AWAY = "hub_away"  # the flag for the hub's away switch, as it was last heard

MOVE_LIFE = 15.0  # after this, the owner may have said otherwise at the hub
SAME_TIME = 2.0


def take_move(writer: Writer, journal: Queries, move: Move, its_time: float) -> None:
    """At the hub. One that comes late may bring more prompts, but never fewer, and ends no mute."""
    if its_time < move.until:
        switches.set_away(writer, journal, move.is_away)
    elif move.is_away:
        writer.append(None, e.Flagged(e.AWAY, True))


class Switches:
    """On a machine."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._muted_until = 0.0  # at the hub, by our clock
        self._told: Move | None = None

    def follow(self, writer: Writer, status: Status, hub_time: float) -> None:
        if writer.append(None, e.Flagged(HUB_AWAY, status.is_away)):
            writer.append(None, e.Flagged(e.AWAY, status.is_away))
        left = status.muted_until - hub_time
        if left <= 0:
            switches.unmute(writer, self._journal)
        elif not math.isclose(left, self._muted_for(writer.now), abs_tol=SAME_TIME):
            switches.mute(writer, self._journal, left)
        self._muted_until = writer.now + left

    def start_again(self) -> None:
        self._told = None

    def new_move(self, now: float) -> Move | None:
        """What the owner has done here, if the hub has yet to be told."""
        move, before = self._move(now), self._told
        if move and not move.is_away and now >= move.until:  # the hub's word stands
            self._journal.append(None, e.Flagged(e.AWAY, True))
            move = None
        self._told = move
        return None if move == before else move

    def _move(self, now: float) -> Move | None:
        is_away = self._journal.flag(e.AWAY)
        has_unmuted = now < self._muted_until - SAME_TIME and not self._muted_for(now)
        if is_away == self._journal.flag(HUB_AWAY) and not has_unmuted:
            return None
        return Move(is_away=is_away, until=switches.last_moved(self._journal) + MOVE_LIFE)

    def _muted_for(self, now: float) -> float:
        return switches.muted_for(self._journal, now)
