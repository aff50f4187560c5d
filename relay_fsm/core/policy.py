"""When a prompt goes to the phone, comes back from it, or runs out of time."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from relay_fsm.core import events as e
from relay_fsm.core.events import Cause, Standing, Why
from relay_fsm.core.prompt import SEND_TIMEOUT, Delivery, Prompt, State

ESCALATION_WHEN_BLIND = 20.0  # where idle time cannot be read
LONGEST_GAP = 60.0  # without replies being received, for a prompt that lets go early
EVIDENCE_TIME = 2.0  # for the reason why a hook vanished to turn up
TAKING_TIME = 10.0  # for a hook to take its answer
HANDING_TIME = 30.0  # the same, on another machine
READING_LIFE = 10.0  # an older reading of idle time says nothing about now


@dataclass(frozen=True)
class Reading:
    time: float  # when the reader was asked
    idle: float | None  # None if no reader could tell


@dataclass(frozen=True)
class Presence:
    switch: bool  # the owner said `away`
    reading: Reading | None
    is_muted: bool = False


@dataclass(frozen=True)
class Outage:
    """Replies cannot be received."""

    since: float
    error: str
    hopeless: float = 0  # when a try last failed in a way that waiting will not mend


class Owner(Enum):
    AWAY = auto()
    PRESENT = auto()
    UNSEEN = auto()  # idle time cannot be read, which does not count as away
    UNKNOWN = auto()  # until a fresh reading comes


def whereabouts(prompt: Prompt, presence: Presence, now: float) -> Owner:
    if presence.switch or prompt.idle == 0:
        return Owner.AWAY
    reading = presence.reading
    if reading is None or reading.time < max(prompt.opened, now - READING_LIFE):
        return Owner.UNKNOWN
    if reading.idle is None:
        return Owner.UNSEEN
    return Owner.AWAY if reading.idle >= prompt.idle else Owner.PRESENT


def by_presence(
    prompt: Prompt, presence: Presence, now: float
) -> e.Dispatched | e.HandedBack | None:
    """Send, hold, release or hand back an open prompt. The desk labels what is dispatched."""
    owner = whereabouts(prompt, presence, now)
    if prompt.state is not State.HELD:
        comes_back = owner is Owner.PRESENT and can_come_back(prompt)
        return e.HandedBack(Why.RETURNED) if comes_back else None
    if presence.is_muted and prompt.standing is Standing.BESIDE_DIALOG:
        return None  # by the end of it, the owner may be back
    if prompt.standing is Standing.DIRECT:
        return e.Dispatched(Cause.DIRECT)
    if owner is Owner.AWAY:
        by_time = Cause.IDLE if prompt.idle else Cause.ALWAYS
        return e.Dispatched(Cause.SWITCH if presence.switch else by_time)
    if owner is Owner.UNKNOWN or prompt.standing is Standing.AFTER_TURN:
        return None
    if prompt.standing is not Standing.BESIDE_DIALOG:
        return e.HandedBack(Why.PRESENT)
    timeout = prompt.escalation
    if timeout is None and owner is Owner.UNSEEN:
        timeout = ESCALATION_WHEN_BLIND
    if timeout is not None and now >= prompt.opened + timeout:
        return e.Dispatched(Cause.ESCALATION)
    return None


def can_come_back(prompt: Prompt) -> bool:
    """Whether input at the computer takes it off the phone, as it must to show its dialog."""
    return prompt.standing is Standing.HIDES_DIALOG


def by_mute(prompt: Prompt) -> e.Failed | None:
    """Whatever can wait does so, unsent. A session that has no dialog to show must not."""
    is_stuck = prompt.state is State.SENDING and prompt.lets_go_early
    return e.Failed(Why.SEND_FAILED, "Muted") if is_stuck else None


def by_clock(prompt: Prompt, outage: Outage | None, refusal: str, now: float) -> e.Ending | None:
    """End an open prompt that is overdue. `refusal` names the error of its last send, if any."""
    # While the channel stays down, each new prompt must not hide its dialog all over again.
    down_for = now - outage.since if outage and prompt.lets_go_early else 0
    if prompt.state is State.SENDING:
        if outage and (outage.hopeless >= prompt.opened or down_for >= SEND_TIMEOUT):
            return e.Failed(Why.ERROR, outage.error)
        if now >= prompt.deadline:
            failure = e.Failed(Why.SEND_FAILED, refusal or "TimeoutError")
            return e.Failed(Why.ERROR, outage.error) if outage else failure
    elif now >= prompt.deadline:
        return e.TimedOut()
    elif prompt.state is State.SENT and outage and down_for >= LONGEST_GAP:
        return e.Failed(Why.STREAM_ENDED, outage.error)
    return None


def by_processes(
    prompt: Prompt, client_runs: bool, hook_gone: float | None, now: float
) -> e.Event | None:
    """What follows from a process being gone. `hook_gone` is when that was first seen."""
    if prompt.ended is None:
        if not client_runs:
            return e.Quieted(Why.SESSION_CLOSED)
        if hook_gone is not None and now >= hook_gone + EVIDENCE_TIME:
            return e.Quieted(Why.VANISHED)
    elif prompt.is_in_transit:
        if hook_gone is not None or now >= taking_deadline(prompt):
            return e.Missed() if prompt.delivery is Delivery.IN_TRANSIT else e.Doubted()
    elif not prompt.settled and (not client_runs or now >= prompt.ended + prompt.hold):
        return e.Settled()
    return None


def taking_deadline(prompt: Prompt) -> float:
    """After this, the owner is told that their answer has not counted, or may not have."""
    return (prompt.ended or 0) + (HANDING_TIME if prompt.machine else TAKING_TIME)


def awaits_alert(prompt: Prompt) -> bool:
    """Whether it was left to a dialog that the owner may walk away from without seeing."""
    return (
        prompt.state is State.HANDED_BACK
        and prompt.standing is not Standing.HEADLESS
        and not (prompt.settled or prompt.alerted)
    )


def awaits_reminder(prompt: Prompt) -> bool:
    """Whether it is on the phone, and the owner may yet come and go without answering it."""
    is_live_on_both = prompt.state is State.SENT and prompt.standing is Standing.BESIDE_DIALOG
    return is_live_on_both and prompt.idle > 0 and not prompt.alerted


def has_left_again(prompt: Prompt, reading: Reading | None) -> bool:
    """Whether the computer has had input since it was sent, and is idle once more."""
    if reading is None or reading.idle is None or prompt.sent is None:
        return False
    return prompt.idle <= reading.idle < reading.time - prompt.sent


def at_the_keyboard(live: list[Prompt], shows_dialog: Callable[[str], bool | None]) -> list[Prompt]:
    """Those that block a session with a dialog, and cannot be answered from the phone."""
    return [
        prompt
        for prompt in live
        if prompt.standing in (Standing.BESIDE_DIALOG, Standing.HIDES_DIALOG)
        and not (prompt.is_waiting or prompt.settled or prompt.verdict or prompt.kind == "continue")
        and shows_dialog(prompt.status_file) is not False
    ]
