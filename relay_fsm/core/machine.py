"""The life of a prompt, as one table.

A prompt is `held` while it is recorded but not on the phone, `sending` until the channel has
accepted every part of its text, and then `sent`. Only a sent prompt can be answered, so nobody
approves what they cannot yet have read. The other endings can come at any time. End states are
final: when a hook and the desk race, the first to commit wins and the machine refuses the other.
"""

from enum import StrEnum, auto
from functools import cache
from typing import TYPE_CHECKING, Any

from relay_fsm.core.events import (
    Answered,
    Change,
    Dispatched,
    Failed,
    HandedBack,
    Quieted,
    Sent,
    TimedOut,
    type_name,
)

if TYPE_CHECKING:
    from transitions import Machine


class State(StrEnum):
    HELD = auto()
    SENDING = auto()
    SENT = auto()
    ANSWERED = auto()
    TIMED_OUT = auto()
    HANDED_BACK = auto()
    QUIETED = auto()
    FAILED = auto()


OPEN = (State.HELD, State.SENDING, State.SENT)

TABLE: dict[type[Change], tuple[tuple[State, ...], State]] = {
    Dispatched: ((State.HELD,), State.SENDING),
    Sent: ((State.SENDING,), State.SENT),
    Answered: ((State.SENT,), State.ANSWERED),
    TimedOut: (OPEN, State.TIMED_OUT),
    HandedBack: (OPEN, State.HANDED_BACK),
    Quieted: (OPEN, State.QUIETED),
    Failed: (OPEN, State.FAILED),
}


def definition() -> dict[str, Any]:
    """The arguments for any `transitions` machine class."""
    return {
        "states": [state.value for state in State],
        "initial": State.HELD.value,
        "transitions": [
            [type_name(trigger), [source.value for source in sources], target.value]
            for trigger, (sources, target) in TABLE.items()
        ],
        "auto_transitions": False,
    }


def build() -> "Machine":
    # Imported late: a hook whose prompt is answered changes no state, and starts a third sooner.
    from transitions import Machine

    return Machine(**definition())


def advance(state: State, event: Change) -> State | None:
    """The state after the event, or None if the machine refuses it."""
    return _moves().get((state, type(event)))


@cache
def _moves() -> dict[tuple[State, type[Change]], State]:
    """The machine's transitions as a lookup, since a Machine per prompt makes replay crawl."""
    machine = build()
    return {
        (State(move.source), trigger): State(str(move.dest))
        for trigger in TABLE
        for move in machine.get_transitions(type_name(trigger))
    }
