"""Sessions and orders as the journal holds them. Hooks load this, so it stays light."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from sqlite3 import Connection
from typing import ClassVar, NotRequired, TypedDict, TypeVar

from relay_fsm.core.events import Entry, Event
from relay_fsm.core.prompt import Verdict
from relay_fsm.home import Home
from relay_fsm.journal.codec import Formats, revive
from relay_fsm.journal.projections import Projection
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Journal, Writer
from . import machines as m
from .driver import Note
from .machines import ORDER, SESSION, Change, Order, Session, Stage, Step, Verb

R = TypeVar("R", Session, Order)

WAKE_SPACING = 2.0  # keeps wake-ups in order, and a client holds back any that come faster
LONGEST_TRANSIT = 15.0  # of a reply to a turn

# Each table has its record's fields as columns, in their order.
_TABLES = {Session: "session_states", Order: "session_orders"}
_OPENED = (
    "session client project folder process status_file transcript is_background is_headless "
    "listens limits_replies machine?"
)


class Details(TypedDict):
    """What is attached to an order."""

    name: str  # of its session or project, as the owner knows it
    text: str
    files: list[tuple[str, str, int]]  # the fields of each `File`
    folder: str  # for a new session
    turn: str | None  # the finished turn that it replies to
    machine: NotRequired[str]  # at a hub, the joined machine that is to carry it out
    origin: NotRequired[int]  # on that machine, the hub's id for it


class SessionTables(Projection):
    events: ClassVar[Formats] = {
        "session_opened": (m.SessionOpened, _OPENED),
        "session_changed": (m.SessionChanged, "session change since?"),
        "ordered": (m.Ordered, "verb session"),
        "order_moved": (m.OrderMoved, "order step"),
    }
    tables = tuple(_TABLES.values())

    def accepts(self, db: Connection, event: Event, now: float) -> bool:
        match event:
            case m.SessionChanged(session_id, change):
                return any(SESSION.allows(s.phase, change) for s in _by_id(db, Session, session_id))
            case m.OrderMoved(order_id, step):
                return any(ORDER.allows(o.stage, step, o, now) for o in _by_id(db, Order, order_id))
        return True

    def project(self, db: Connection, entry: Entry) -> None:
        match event := entry.event:
            case m.SessionOpened(session_id):
                before = next(iter(_by_id(db, Session, session_id)), None)
                _save(db, m.reopened(before, event, entry.time))
            case m.SessionChanged(session_id):
                for before in _by_id(db, Session, session_id):
                    _save(db, m.changed(before, event, entry.time))
            case m.Ordered(verb, session_id):
                _save(db, Order(entry.seq, verb, session_id, entry.time))
            case m.OrderMoved(order_id):
                for order in _by_id(db, Order, order_id):
                    _save(db, m.moved(order, event))


def session(journal: Queries, session_id: str) -> Session | None:
    return next(iter(_by_id(journal.db, Session, session_id)), None)


def live(journal: Queries) -> list[Session]:
    return _select(journal.db, Session, "phase != 'closed' ORDER BY opened")


def lately_closed(journal: Queries) -> list[Session]:
    """Latest first, and none that a script ran."""
    where = "phase = 'closed' AND NOT is_headless ORDER BY since DESC LIMIT 100"
    return _select(journal.db, Session, where)


def untold(journal: Queries) -> list[Order]:
    """Oldest first, the orders about which anything is still to be done."""
    return _select(journal.db, Order, "stage != 'told' ORDER BY id")


def notes_for(journal: Queries, session_id: str) -> list[Order]:
    """What the session has been told, and has yet to take."""
    return [
        order
        for order in untold(journal)
        if (order.session, order.verb) == (session_id, Verb.TELL) and not order.is_over
    ]


def details(journal: Queries, order: Order) -> Details | None:
    """None once it has been erased."""
    found: Details | None = journal.attached(order.id, Slot.REQUEST)
    return found


def files_of(home: Home, order: Order) -> Iterator[Path]:
    return home.files.glob(f"{order.id}-*")


def machine_for(journal: Queries, order: Order) -> str:
    """At a hub, the joined machine that is to carry it out, if any."""
    if found := details(journal, order):
        return found.get("machine", "")
    ordered = session(journal, order.session)
    return ordered.machine if ordered else ""


def end(writer: Writer, order: int, step: Step, detail: str) -> None:
    if writer.append(None, m.OrderMoved(order, step)):
        writer.attach(order, Slot.ANSWER, detail)


def fail_in_words(writer: Writer, order: int, message: str) -> None:
    """With the whole of what the owner is to be told."""
    if writer.append(None, m.OrderMoved(order, Step.FAILED)):
        writer.attach(order, Slot.MESSAGE, message)


def note_of(journal: Journal, order: Order) -> Note | None:
    found = details(journal, order)
    paths = tuple(sorted(map(str, files_of(journal.home, order))))
    return Note(found["text"], paths) if found and len(paths) == len(found["files"]) else None


def may_wake(journal: Queries, woken: Session, now: float) -> bool:
    """Not before a stop has worked, nor so soon that it could overtake the words before."""
    is_waking = any(
        prompt.is_in_transit or now < (prompt.ended or 0) + 2 * WAKE_SPACING
        for prompt in journal.ended_since(now - LONGEST_TRANSIT)
        if (prompt.session, prompt.verdict) == (woken.id, Verdict.REPLY)
    )
    is_ready = SESSION.allows(woken.phase, Change.WOKEN) and now >= woken.woken + WAKE_SPACING
    return is_ready and not is_waking


def stop_marker(home: Home, session_id: str) -> Path:
    """It tells the launcher to ask `is_stopped`. One too many costs only a start of Python."""
    return home.run / f"stop.{session_id}"


# For a client's hooks.


def open_session(journal: Journal, opened: m.SessionOpened) -> None:
    with journal.write(durable=False) as writer:
        for other in live(journal):  # a process has one at a time, as after /clear
            if other.process == opened.process != 0 and other.id != opened.session:
                writer.append(None, m.SessionChanged(other.id, Change.CLOSED))
        writer.append(None, opened)


def close_session(journal: Journal, session_id: str) -> None:
    journal.append(None, m.SessionChanged(session_id, Change.CLOSED))


def note_typing(journal: Journal, session_id: str) -> None:
    """The owner has typed to it, which lifts a stop."""
    with journal.write() as writer:
        writer.append(None, m.SessionChanged(session_id, Change.TYPED))
        stop_marker(journal.home, session_id).unlink(missing_ok=True)


def is_stopped(journal: Queries, session_id: str) -> bool:
    found = session(journal, session_id)
    return found is not None and found.is_held


def take_notes(journal: Journal, session_id: str) -> list[Note]:
    """All that the session may have now, in order. The caller must pass them on."""
    with journal.write() as writer:
        woken = session(journal, session_id)
        if woken is None or not may_wake(journal, woken, writer.now):
            return []
        ready = takewhile(lambda order: order.stage is Stage.QUEUED, notes_for(journal, session_id))
        notes = [
            note
            for order in ready
            if (note := note_of(journal, order))
            and writer.append(None, m.OrderMoved(order.id, Step.TAKEN))
        ]
        if notes:
            writer.append(None, m.SessionChanged(session_id, Change.WOKEN))
        return notes


def _by_id(db: Connection, kind: type[R], key: str | int) -> list[R]:
    return _select(db, kind, "id = ?", key)


def _select(db: Connection, kind: type[R], where: str, *values: object) -> list[R]:
    rows = db.execute(f"SELECT * FROM {_TABLES[kind]} WHERE {where}", values).fetchall()
    return [revive(kind, row) for row in rows]


def _save(db: Connection, record: Session | Order) -> None:
    places = ", ".join("?" * len(record))
    db.execute(f"REPLACE INTO {_TABLES[type(record)]} VALUES ({places})", record)
