"""What other processes ask the desk to do, at most once, while they wait to hear how it went."""

from collections.abc import Callable
from contextlib import closing
from sqlite3 import Connection
from typing import Any, ClassVar, NamedTuple

from relay_fsm.adapters import system
from relay_fsm.core.events import Entry, Event
from relay_fsm.journal.codec import Formats
from relay_fsm.journal.projections import Projection
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Journal, Writer

TIMEOUT = 50.0  # under the minute that MCP clients commonly wait for a tool
NOTIFY = "Notify"  # the one action that is not a contact tool's

ERASED = "It was erased before it could be done."
NOT_DONE = "The relay could not get to it in time, so it was not done."
MUTED = "The owner has muted the relay."
NO_DESK = "The relay is not responding."


# A request's text and its response are attached to these events, in the table for text.


class Requested(NamedTuple):
    action: str


class Begun(NamedTuple):
    request: int  # the seq of its Requested


class Responded(NamedTuple):
    request: int
    is_done: bool


class Requests(Projection):
    """The requests that have yet to get a response."""

    events: ClassVar[Formats] = {
        "requested": (Requested, "action"),
        "begun": (Begun, "request"),
        "responded": (Responded, "request is_done"),
    }
    tables = ("requests",)

    def accepts(self, db: Connection, event: Event, now: float) -> bool:
        return not isinstance(event, Begun | Responded) or _is_open(db, event.request)

    def project(self, db: Connection, entry: Entry) -> None:
        match entry.event:
            case Requested():
                db.execute("INSERT INTO requests VALUES (?, ?, 0)", (entry.seq, entry.time))
            case Begun(request):
                db.execute("UPDATE requests SET begun = 1 WHERE id = ?", (request,))
            case Responded(request):
                db.execute("DELETE FROM requests WHERE id = ?", (request,))

    def bell(self, event: Event) -> str | None:
        return f"request{event.request}" if isinstance(event, Responded) else None


class OpenRequest(NamedTuple):
    id: int
    action: str
    made: float
    is_begun: bool

    @property
    def deadline(self) -> float:
        return self.made + TIMEOUT


def open_requests(journal: Queries) -> list[OpenRequest]:
    rows = journal.db.execute(
        "SELECT id, json_extract(data, '$.action'), requests.time, begun"
        " FROM requests CROSS JOIN events ON seq = id ORDER BY id"
    ).fetchall()
    return [OpenRequest(seq, action, time, bool(begun)) for seq, action, time, begun in rows]


def make(writer: Writer, action: str, fields: dict[str, Any]) -> int:
    request = writer.append(None, Requested(action)) or 0
    writer.attach(request, Slot.REQUEST, [action, fields])
    return request


def outcome(journal: Queries, request: int) -> tuple[bool, Any] | None:
    """Whether it was done, with what was found or else why not. None while it is open."""
    if _is_open(journal.db, request):
        return None
    events = (entry.event for entry in journal.entries(request))
    responded = next(x for x in events if isinstance(x, Responded) and x.request == request)
    return responded.is_done, journal.attached(request, Slot.ANSWER)


def respond(journal: Journal, request: int, is_done: bool, response: Any = None) -> None:
    """Only the first response counts."""
    with journal.write() as writer:
        if writer.append(None, Responded(request, is_done)) and response is not None:
            writer.attach(request, Slot.ANSWER, response)


def have_done(
    journal: Journal,
    action: str,
    fields: dict[str, Any],
    ensure_desk: Callable[[], None],
    is_cancelled: Callable[[], bool] = bool,
) -> tuple[bool, Any]:
    """Wait for its `outcome`. A failure with no reason is one that the channel did not confirm."""
    ensure_desk()  # first, so that an older desk has gone before it meets an action it lacks
    with journal.write() as writer:
        request = make(writer, action, fields)
    deadline = writer.now + TIMEOUT + 2  # by when a desk would have said so
    try:
        with closing(system.Doorbell(journal.home.bell(f"request{request}"))) as bell:
            while _is_open(journal.db, request) and journal.clock() < deadline:
                bell.wait(1)
                if is_cancelled():
                    break
                if _is_open(journal.db, request):
                    ensure_desk()
    finally:
        if _is_open(journal.db, request):
            _withdraw(journal, request)
    return outcome(journal, request) or (False, None)


def _withdraw(journal: Journal, request: int) -> None:
    """So that no desk begins it after its maker has given up."""
    with journal.write() as writer:
        is_unbegun = any(r.id == request and not r.is_begun for r in open_requests(journal))
        if writer.append(None, Responded(request, False)) and is_unbegun:
            writer.attach(request, Slot.ANSWER, NO_DESK)


def _is_open(db: Connection, request: int) -> bool:
    return bool(db.execute("SELECT 1 FROM requests WHERE id = ?", (request,)).fetchall())
