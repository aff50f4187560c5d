"""What is known about a prompt. `machine` has the rules for how that changes."""

from enum import StrEnum
from typing import Any, NamedTuple

from relay_fsm.core.events import Cause, Standing, Why

LARGEST_REQUEST = 16 * 1024 * 1024  # bytes
DEEPEST_REQUEST = 100  # levels
LONGEST_WAIT = 80_000.0  # a hook is allowed twice this: once held, once sent
SEND_TIMEOUT = 30.0  # for a prompt that `lets_go_early`

BARE_DIALOG = "dialog"  # the kind that stands for a dialog with no request, and is never sent

OUTCOMES = {
    Why.PRESENT: "back at the Mac",
    Why.RETURNED: "back at the Mac",
    Why.UNSUPPORTED: "back at the Mac",
    Why.SETTLED_LOCALLY: "answered at the Mac",
    Why.SESSION_CLOSED: "session closed",
    Why.REPLACED: "quieted",
    Why.DISMISSED: "quieted",
    Why.VANISHED: "quieted",
    Why.STOPPED: "quieted",
    Why.MACHINE_REMOVED: "quieted",
    Why.SEND_FAILED: "send failed",
    Why.STREAM_ENDED: "stream ended",
    Why.ERROR: "error",
}


class State(StrEnum):
    HELD = "held"
    SENDING = "sending"
    SENT = "sent"
    ANSWERED = "answered"
    TIMED_OUT = "timed_out"
    HANDED_BACK = "handed_back"
    QUIETED = "quieted"
    FAILED = "failed"


OPEN = (State.HELD, State.SENDING, State.SENT)


class Delivery(StrEnum):
    """What became of the owner's answer."""

    NO_ANSWER = "no_answer"
    IN_TRANSIT = "in_transit"
    HANDED_OVER = "handed_over"
    IN_DOUBT = "in_doubt"
    TAKEN = "taken"
    MISSED = "missed"
    OVERRULED = "overruled"
    PREEMPTED = "preempted"


_UNDER_WAY = (Delivery.IN_TRANSIT, Delivery.HANDED_OVER)
_STORIES = {
    **dict.fromkeys(_UNDER_WAY, ""),  # the receipt waits for the hook
    Delivery.IN_DOUBT: "doubted",
    Delivery.MISSED: "missed",
    **dict.fromkeys((Delivery.OVERRULED, Delivery.PREEMPTED), "overruled"),
}


class Verdict(StrEnum):
    """An answer in one word, which is all that its event keeps."""

    ALLOW = "allow"
    ALWAYS = "always"
    DENY = "deny"
    APPROVE = "approve"
    ACCEPT_EDITS = "accept_edits"
    AUTO = "auto"
    KEEP_PLANNING = "keep_planning"
    ACCEPT = "accept"
    DECLINE = "decline"
    ANSWER = "answer"
    REPLY = "reply"


APPROVALS = (
    *(Verdict.ALLOW, Verdict.ALWAYS),
    *(Verdict.APPROVE, Verdict.ACCEPT_EDITS, Verdict.AUTO),
    Verdict.ACCEPT,
)
REFUSALS = (Verdict.DENY, Verdict.KEEP_PLANNING, Verdict.DECLINE)


class Answer(NamedTuple):
    verdict: Verdict
    receipt: str  # what the owner is told was done
    detail: Any = None


class Prompt(NamedTuple):
    id: str
    opened: float
    # As in `Opened`.
    kind: str
    standing: Standing
    session: str
    project: str
    wait: float
    hold: float
    idle: float
    escalation: float | None
    tool: str
    branch: str
    agent: str
    agent_type: str
    client: int
    status_file: str
    tag: str
    program: str
    machine: str
    # Its way to the phone.
    state: State = State.HELD
    dispatched: float | None = None
    label: str = ""
    cause: Cause | None = None
    parts: int = 0
    parts_posted: int = 0
    polls_tried: int = 0
    unconfirmed: int = 0  # parts and polls that may or may not be on the phone
    completed: float | None = None  # when its last part was last submitted
    sent: float | None = None
    settles: float | None = None
    hinted: bool = False
    # Its end.
    ended: float | None = None
    waited: float | None = None
    outcome: str | None = None
    why: Why | None = None
    verdict: str | None = None
    delivery: Delivery = Delivery.NO_ANSWER
    settled: bool = False  # its session has moved past it
    alerted: bool = False
    told: str = ""  # the story last announced

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_waiting(self) -> bool:
        """Whether the owner may be looking at it and expecting to answer."""
        return self.state in (State.SENDING, State.SENT)

    @property
    def is_shown(self) -> bool:
        """Whether any of it may have reached the phone."""
        return self.parts_posted + self.unconfirmed > 0

    @property
    def lets_go_early(self) -> bool:
        """Whether its session is stuck with no dialog, and so must not wait out trouble."""
        return self.standing in (Standing.HIDES_DIALOG, Standing.HEADLESS)

    @property
    def deadline(self) -> float:
        """When it times out. While it is being sent, that is a limit on the sending."""
        if self.sent is not None:
            return self.sent + self.wait
        if self.dispatched is None or self.standing is Standing.BESIDE_DIALOG:
            return self.opened + self.hold
        if self.standing is Standing.AFTER_TURN:  # it keeps nobody waiting either
            return self.opened + LONGEST_WAIT
        timeout = min(self.wait, SEND_TIMEOUT) if self.lets_go_early else self.wait
        return min(self.dispatched + timeout, self.opened + LONGEST_WAIT)

    @property
    def is_in_transit(self) -> bool:
        """Whether its answer is still on the way to its hook."""
        return self.delivery in _UNDER_WAY

    @property
    def is_in_doubt(self) -> bool:
        return self.delivery is Delivery.IN_DOUBT

    @property
    def taken(self) -> bool:
        return self.delivery in (Delivery.TAKEN, Delivery.OVERRULED)

    @property
    def missed(self) -> bool:
        return self.delivery in (Delivery.MISSED, Delivery.PREEMPTED)

    @property
    def overruled(self) -> bool:
        return self.delivery in (Delivery.OVERRULED, Delivery.PREEMPTED)

    @property
    def story(self) -> str:
        """How it ended, once known, in a word that changes if the owner must be told anew."""
        return "" if self.is_open else _STORIES.get(self.delivery, str(self.state))

    @property
    def is_untold(self) -> bool:
        return self.is_shown and self.story != self.told

    @property
    def is_live(self) -> bool:
        """Whether anything about it can still happen, or is still owed."""
        return not self.settled or not self.story or self.is_untold


def place_of(prompt: Prompt) -> str:
    return on_machine(prompt.machine, prompt.project)


def on_machine(machine: str, name: str) -> str:
    """The machine goes first, so that nothing it chooses can make it pass for another."""
    return f"{machine}:{name}" if machine else name


def is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_deeper(child, levels - 1) for child in children)
