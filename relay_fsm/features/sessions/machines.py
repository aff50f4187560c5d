"""The life of a session, and of an order that the owner gives about one.

`SESSION` follows what the client says that it is doing. A stop overrides that: the session is
`stopping` until its client is seen to be idle, and then `stopped`. In both, no tool may run. That
is lifted by the next thing that the owner says to it, at the keyboard or from the phone.

`ORDER` is one /tell, /stop, /new or /resume. Whoever carries it out must first move it on from
`queued`, and only one can, so it happens at most once. It is `told` when the owner knows its end.
"""

from enum import StrEnum, auto
from typing import NamedTuple

from relay_fsm.core.fsm import Move, StateMachine

ORDER_LIFE = 300.0  # one that has not been carried out by then never is


class Phase(StrEnum):
    CLOSED = auto()
    IDLE = auto()
    WORKING = auto()
    BLOCKED = auto()  # at a dialog
    STOPPING = auto()
    STOPPED = auto()


class Change(StrEnum):
    OPENED = auto()
    IDLED = auto()
    WORKED = auto()
    BLOCKED = auto()
    STOP_ASKED = auto()
    WOKEN = auto()  # it has taken words from the phone
    TYPED = auto()
    CLOSED = auto()


class Verb(StrEnum):
    TELL = auto()
    STOP = auto()
    NEW = auto()
    RESUME = auto()


class Stage(StrEnum):
    FETCHING = auto()  # its files, if it has any
    QUEUED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    TOLD = auto()


class Step(StrEnum):
    FETCHED = auto()
    BEGUN = auto()
    TAKEN = auto()  # by the session's hook
    FINISHED = auto()
    FAILED = auto()
    TOLD = auto()


# Events. What the owner wrote is attached to `Ordered`, in the table for text.


class SessionOpened(NamedTuple):
    session: str
    client: str  # its name in the registry
    project: str
    folder: str
    process: int  # as `processes.identify` gives it
    status_file: str = ""
    transcript: str = ""
    is_background: bool = False
    is_headless: bool = False  # a script runs it
    listens: bool = True  # it can be told things
    limits_replies: bool = False  # the user set `listen`, so a turn takes none after that
    machine: str = ""  # the joined machine that it is on, at a hub


class SessionChanged(NamedTuple):
    session: str
    change: Change
    since: float = 0  # when it really happened, if the client says


class Ordered(NamedTuple):
    verb: Verb
    session: str = ""


class OrderMoved(NamedTuple):
    order: int  # the seq of its Ordered
    step: Step


class Session(NamedTuple):
    id: str
    # As in `SessionOpened`.
    client: str
    project: str
    folder: str
    process: int
    status_file: str
    transcript: str
    is_background: bool
    is_headless: bool
    listens: bool
    limits_replies: bool
    opened: float
    phase: Phase = Phase.CLOSED
    since: float = 0
    woken: float = 0
    machine: str = ""  # as in `SessionOpened`

    @property
    def is_held(self) -> bool:
        """Whether its tools are refused."""
        return self.phase in _HELD


class Order(NamedTuple):
    id: int
    verb: Verb
    session: str
    time: float
    stage: Stage = Stage.FETCHING

    @property
    def is_over(self) -> bool:
        return self.stage in (Stage.DONE, Stage.FAILED, Stage.TOLD)


def is_current(order: Order, now: float) -> bool:
    return now < order.time + ORDER_LIFE


_FREE = (Phase.IDLE, Phase.WORKING, Phase.BLOCKED)
_HELD = (Phase.STOPPING, Phase.STOPPED)

SESSION = StateMachine(
    Phase,
    Move(Change.OPENED, [Phase.CLOSED], Phase.IDLE),
    Move(Change.IDLED, _FREE, Phase.IDLE),
    Move(Change.WORKED, _FREE, Phase.WORKING),
    Move(Change.BLOCKED, _FREE, Phase.BLOCKED),
    Move(Change.STOP_ASKED, _FREE, Phase.STOPPING),
    Move(Change.IDLED, [Phase.STOPPING], Phase.STOPPED),
    Move(Change.TYPED, _HELD, Phase.WORKING),
    Move(Change.WOKEN, [Phase.IDLE, Phase.STOPPED], Phase.WORKING),
    Move(Change.WOKEN, [Phase.WORKING, Phase.BLOCKED]),
    Move(Change.CLOSED, [*_FREE, *_HELD], Phase.CLOSED),
)

ORDER = StateMachine(
    Stage,
    Move(Step.FETCHED, [Stage.FETCHING], Stage.QUEUED),
    Move(Step.TAKEN, [Stage.QUEUED], Stage.DONE, when=is_current),
    Move(Step.BEGUN, [Stage.QUEUED], Stage.RUNNING, when=is_current),
    Move(Step.FINISHED, [Stage.RUNNING], Stage.DONE),
    Move(Step.FAILED, [Stage.FETCHING, Stage.QUEUED, Stage.RUNNING], Stage.FAILED),
    Move(Step.TOLD, [Stage.DONE, Stage.FAILED], Stage.TOLD),
)


def reopened(before: Session | None, event: SessionOpened, time: float) -> Session:
    """A client also announces a session that is open, as after compacting. That lifts no stop."""
    *fields, machine = event
    session = Session._make((*fields, time, Phase.CLOSED, 0, 0, machine))
    if before is None or before.phase is Phase.CLOSED:
        return changed(session, SessionChanged(session.id, Change.OPENED), time)
    kept = ("opened", "phase", "since", "woken")
    return session._replace(**{field: getattr(before, field) for field in kept})


def changed(session: Session, event: SessionChanged, time: float) -> Session:
    phase = SESSION.target(session.phase, event.change) or session.phase
    if event.since or phase is not session.phase:
        session = session._replace(phase=phase, since=event.since or time)
    return session._replace(woken=time) if event.change is Change.WOKEN else session


def moved(order: Order, event: OrderMoved) -> Order:
    return order._replace(stage=ORDER.target(order.stage, event.step) or order.stage)
