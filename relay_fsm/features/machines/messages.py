"""What a machine and its hub say to each other, and the limits that each holds the other to.

A message says how things stand, not what happened, so hearing it twice changes nothing. Orders and
notifications are the exception: each is sent once. Times are by the sender's clock.
"""

import json
import re
from enum import StrEnum, auto
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from relay_fsm import __version__
from relay_fsm.core.events import Cause, Standing, Why
from relay_fsm.core.prompt import LONGEST_WAIT, Delivery, State, Verdict
from relay_fsm.features.sessions.machines import Phase, Verb
from relay_fsm.library.notifying import LONGEST_NOTIFICATION

PROTOCOL = 1  # raised by any change that the other end could not pass over

MOST_ITEMS = 100  # of each sort, in a message to the hub
LARGEST_TEXT = 3_000_000  # characters of one prompt, which a message can spell in twice as many


def _cut_to(length: int) -> BeforeValidator:
    """Short and valid, since much of it is kept for good. Any text will do."""

    def cut(value: Any) -> Any:
        return value[:length].encode(errors="replace").decode() if isinstance(value, str) else value

    return BeforeValidator(cut)


def _plain_suffix(value: Any) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"\.[\w+.-]{1,20}", value) else ""


T = TypeVar("T")
E = TypeVar("E", bound="Envelope")

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,128}$")]
IdOrNone = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{0,128}$")]
Name = Annotated[str, _cut_to(200)]
Sentence = Annotated[str, _cut_to(1000)]
Suffix = Annotated[str, BeforeValidator(_plain_suffix)]  # of a file's name
Seconds = Annotated[float, Field(ge=0, le=LONGEST_WAIT)]
Serial = Annotated[int, Field(ge=0, lt=2**53)]
Few = Annotated[list[T], Field(max_length=MOST_ITEMS)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class Ending(Model):
    state: State
    why: Why | None = None
    error: Name = ""


class Result(StrEnum):
    DONE = auto()
    FAILED = auto()
    REFUSED = auto()  # in a whole sentence
    UNKNOWN = auto()


class Outcome(Model):
    """Of an order or a notification."""

    id: Serial
    result: Result
    detail: Sentence = ""


# From a machine.


class Opening(Model):
    """As in `Opened`, less what means nothing on another computer."""

    kind: Id
    standing: Standing
    session: IdOrNone
    project: Name
    wait: Seconds
    hold: Seconds
    idle: Seconds
    escalation: Seconds | None
    tool: Name
    branch: Name
    agent: Name
    agent_type: Name
    program: IdOrNone


class Report(Model):
    """One of its prompts."""

    id: Id
    opening: Opening
    cause: Cause | None = None
    label: Name = ""
    ending: Ending | None = None
    delivery: Delivery = Delivery.NO_ANSWER
    is_settled: bool = False
    needs_alert: bool = False
    # As JSON, and only once the phone needs them.
    request: Annotated[str, Field(max_length=LARGEST_TEXT)] = ""
    context: Annotated[str, Field(max_length=LARGEST_TEXT)] = ""

    @property
    def is_over(self) -> bool:
        return self.ending is not None and self.is_settled


class Turn(Model):
    speaker: Name
    text: str


class Context(Model):
    """As in `compose`, less what only the hub may say, such as on whose behalf it is asked."""

    turns: list[Turn] = []
    preview: str = ""
    preview_length: Serial = 0
    speaker: Name = "The agent"
    name: Name = ""


class SessionReport(Model):
    id: Id
    client: Id
    project: Name
    folder: Sentence
    is_background: bool
    is_headless: bool
    listens: bool
    limits_replies: bool
    phase: Phase
    since: FiniteFloat
    latest_words: Name


class Notification(Model):
    id: Serial
    project: Name
    text: Annotated[str, _cut_to(LONGEST_NOTIFICATION)]
    until: FiniteFloat


class Move(Model):
    """The owner has moved the away switch there."""

    is_away: bool
    until: FiniteFloat


class Up(Model):
    seq: Serial = 0  # every prompt is reported as of this event, or a later one
    has_more: bool = False  # it has yet to report some that the hub may take to be open
    reports: Few[Report] = []
    unknown: Few[Id] = []  # prompts that it has no record of, as in a new container
    sessions: Few[SessionReport] | None = None  # all that are open, if that has changed
    outcomes: Few[Outcome] = []
    notifications: Few[Notification] = []
    away: Move | None = None

    @property
    def has_news(self) -> bool:
        lists = (self.reports, self.unknown, self.outcomes, self.notifications)
        return any(lists) or (self.sessions, self.away) != (None, None)


# From the hub.


class Reading(Model):
    """The owner's `Answer`."""

    verdict: Verdict
    receipt: Any
    detail: Any
    until: FiniteFloat  # from then on, the owner is told that it may not have arrived


class Ruling(Model):
    """What has become of a machine's prompt at the hub."""

    id: Id
    tag: str = ""  # once any of it may be on the phone
    is_sent: bool = False
    is_summoned: bool = False
    ending: Ending | None = None
    answer: Reading | None = None
    is_told: bool = False

    @property
    def awaits_word(self) -> bool:
        return self.ending is None or self.answer is not None


class Instruction(Model):
    """An order."""

    id: Serial
    verb: Verb
    session: IdOrNone
    project: Sentence  # for a new session
    text: Any
    files: list[tuple[Suffix, str]]  # in Base64
    until: FiniteFloat


class Status(NamedTuple):  # since each beat compares it for every machine
    is_away: bool
    muted_until: float
    trouble: str  # with the channel, if that is down
    awaited: tuple[Serial, ...] = ()  # the orders whose outcome it lacks


class Down(Model):
    seq: Serial = 0  # as in the last `Up`
    status: Status | None = None  # if it has changed
    rulings: list[Ruling] = []
    instructions: list[Instruction] = []
    outcomes: list[Outcome] = []


class Stamp(Model):
    """See `line`."""

    epoch: Id
    number: Serial
    follows: Serial
    time: FiniteFloat
    your_epoch: IdOrNone
    your_time: FiniteFloat


class Heading(Model):
    """All that every version can read."""

    protocol: int = PROTOCOL
    version: Annotated[str, Field(pattern=r"^[A-Za-z0-9.+!-]{1,40}$")] = __version__


class Envelope(Heading):
    journal: IdOrNone  # the machine's, which tells apart two computers that used one code
    stamp: Stamp


class ToHub(Envelope):
    body: Up


class ToMachine(Envelope):
    body: Down


class Unreadable(Exception):
    """The message is of another protocol, or breaks this one."""

    def __init__(self, version: str) -> None:
        self.version = version


def encode(envelope: Envelope) -> bytes:
    return json.dumps(envelope.model_dump(), separators=(",", ":")).encode()


def decode(data: bytes, kind: type[E]) -> E:
    version = ""
    try:
        document = json.loads(data)
        heading = Heading.model_validate(document)
        version = heading.version
        if heading.protocol == PROTOCOL:
            return kind.model_validate(document)
    except (ValueError, RecursionError):
        pass  # its words could quote a prompt
    raise Unreadable(version)
