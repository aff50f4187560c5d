"""Everything that can happen, as the journal records it.

An event holds no message text, phone number or token. Like all that a hook imports, events are
named tuples: as dataclasses they would add half to its start-up time.
"""

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple


class Standing(StrEnum):
    """What the person at the computer sees while a prompt is open."""

    BESIDE_DIALOG = "beside_dialog"  # the local dialog, so the first answer wins
    HIDES_DIALOG = "hides_dialog"  # nothing, until the hook exits
    HEADLESS = "headless"  # a run from a script has no dialog to go to
    AFTER_TURN = "after_turn"  # a free keyboard
    DIRECT = "direct"  # a program asked for the phone on purpose


class Why(StrEnum):
    """The cause of an ending, where its state allows several."""

    PRESENT = "present"  # the owner was at the computer all along
    RETURNED = "returned"
    UNSUPPORTED = "unsupported"  # it cannot be asked in a chat
    SETTLED_LOCALLY = "settled_locally"
    SESSION_CLOSED = "session_closed"
    REPLACED = "replaced"
    DISMISSED = "dismissed"
    VANISHED = "vanished"
    STOPPED = "stopped"  # the owner stopped its session, so its hook denies it
    MACHINE_REMOVED = "machine_removed"
    SEND_FAILED = "send_failed"
    STREAM_ENDED = "stream_ended"
    ERROR = "error"


class Cause(StrEnum):
    """Why a prompt went to the phone."""

    SWITCH = "switch"
    ALWAYS = "always"  # `idle` is 0
    IDLE = "idle"
    ESCALATION = "escalation"
    DIRECT = "direct"
    REPLY = "reply"  # the owner replied to the turn that this one replaced


class Role(StrEnum):
    """What a message in the chat is."""

    PART = "part"  # of a prompt's text
    POLL = "poll"
    ASIDE = "aside"  # a notice about one prompt, or its `more`
    CAUTION = "caution"  # an aside that says why a reply was not used
    ENDING = "ending"
    LOOSE = "loose"  # a hint, status or alert, which belongs to a prompt if it lists no other
    AGENT = "agent"  # sent for an agent, and marked as such
    STRAY = "stray"  # another program's


class Opened(NamedTuple):
    kind: str
    standing: Standing
    session: str
    project: str
    wait: float  # seconds it waits once sent
    hold: float  # seconds it may be held
    idle: float  # seconds without input that mean the owner is away
    escalation: float | None = None  # None follows the default
    tool: str = ""
    branch: str = ""
    agent: str = ""  # a subagent's id
    agent_type: str = ""
    client: int = 0  # the process id of whoever is asking
    status_file: str = ""
    tag: str = ""  # the journal issues it
    program: str = ""  # the client's name in the registry; nothing for a program that asks directly
    machine: str = ""  # the joined machine that asks, at a hub


# What changes a prompt's state.


class Dispatched(NamedTuple):
    cause: Cause
    label: str = ""  # fixed here, so that a new desk sends the same parts


class Sent(NamedTuple):
    pass


class Answered(NamedTuple):
    verdict: str  # a `prompt.Verdict`


class TimedOut(NamedTuple):
    pass


class HandedBack(NamedTuple):
    why: Why


class Quieted(NamedTuple):
    why: Why


class Failed(NamedTuple):
    why: Why
    error: str = ""


# A message's way to the phone.


class Submitted(NamedTuple):
    role: Role
    position: int = 0  # which part or poll
    parts: int = 0  # how many parts there are


class Posted(NamedTuple):
    attempt: int  # the seq of its Submitted
    role: Role
    ref: str


class Refused(NamedTuple):
    attempt: int
    role: Role
    for_now: bool = False  # by a rate limit


class Unanswered(NamedTuple):
    """The channel's response was lost. The message is on the phone by now, or never will be."""

    attempt: int


# What is learned about a prompt and its answer, and what the owner has been told.


class Drafted(NamedTuple):
    """The owner gave part of an answer."""

    settles: float | None = None  # when it counts as finished, if nothing follows


class Hinted(NamedTuple):
    """The owner wrote what may be a private note, and was told how to answer instead."""


class Tagged(NamedTuple):
    """On a joined machine: the hub showed it under this tag."""

    tag: str


class HandedOver(NamedTuple):
    """The answer has left for a program or a machine, which has yet to say whether it counted."""


class Doubted(NamedTuple):
    """That was not said in time, and may never be."""


class Taken(NamedTuple):
    """The hook has the answer."""


class Missed(NamedTuple):
    """The hook did not take the answer, and now never will."""


class Settled(NamedTuple):
    """The session has moved past the request."""

    overruled: bool = False  # by a decision other than the phone's


class Announced(NamedTuple):
    story: str


class Alerted(NamedTuple):
    """The owner, who has walked away from its dialog, was told that it still stands."""


# Facts about the relay.


class Heard(NamedTuple):
    """A reply was acted on, so a second delivery will not be."""

    key: str


class Overheard(NamedTuple):
    """Another program wrote in the chat."""

    ref: str


class Flagged(NamedTuple):
    flag: str
    on: bool


class Faulted(NamedTuple):
    handler: str
    error: str


# Any named tuple that a feature's projection lists.
if TYPE_CHECKING:
    FeatureEvent = NamedTuple
else:
    FeatureEvent = tuple

Ending = Answered | TimedOut | HandedBack | Quieted | Failed
Change = Dispatched | Sent | Ending
Traffic = Submitted | Posted | Refused | Unanswered
Receipt = HandedOver | Doubted | Taken | Missed
Fact = Drafted | Hinted | Tagged | Receipt | Settled | Announced | Alerted
Event = Opened | Change | Traffic | Fact | Heard | Overheard | Flagged | Faulted | FeatureEvent

AWAY = "away"  # the flag for the away switch
MUTE = "mute:"  # begins the flag for mute, which goes on with the time when that ends
DAMAGE_UNTOLD = "damage_untold"  # an older journal was set aside, and the owner has yet to hear


class Entry(NamedTuple):
    """An event in its place in the journal."""

    seq: int
    time: float
    prompt: str | None
    event: Event


class ChatMessage(NamedTuple):
    """A message in the chat that is not the owner's."""

    id: int  # the seq of the event that submitted it
    prompt: str | None  # the prompt that owns it
    role: Role
    position: int
    submitted: float
    posted: float | None = None  # None while it is being sent
    ref: str | None = None  # None also if the channel's response was lost
