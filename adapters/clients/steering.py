"""An attendant's part in /tell and /stop."""

from collections.abc import Callable

from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.features.sessions.machines import (
    Change,
    OrderMoved,
    Phase,
    SessionChanged,
    Stage,
    Step,
    is_current,
)
from relay_fsm.journal.store import Journal

UNCONFIRMED = "its program did not say that it took it. Look before you send it again."


def must_interrupt(journal: Journal, session_id: str, is_idle: bool) -> bool:
    """A stop is complete once the session is idle, so that it cannot cut the next turn short."""
    session = store.session(journal, session_id)
    is_stopping = session is not None and session.phase is Phase.STOPPING
    if is_stopping and is_idle:
        journal.append(None, SessionChanged(session_id, Change.IDLED))
    return is_stopping and not is_idle


def pass_on_notes(journal: Journal, session_id: str, tell: Callable[[str], None]) -> None:
    """The next note counts as taken only once the agent has said so. The desk rings for each."""
    with journal.write() as writer:
        session = store.session(journal, session_id)
        order = next(iter(store.notes_for(journal, session_id)), None)
        if not (session and order and store.may_wake(journal, session, writer.now)):
            return
        is_ready = order.stage is Stage.QUEUED and is_current(order, writer.now)
        if not (is_ready and (note := store.note_of(journal, order))):
            return
        writer.append(None, SessionChanged(session_id, Change.WOKEN))  # which lifts a stop
    try:
        tell(_as_text(note))
    except Exception as error:
        why = str(error) if isinstance(error, SessionError) else UNCONFIRMED
        with journal.write() as writer:
            store.end(writer, order.id, Step.FAILED, why)
    else:
        journal.append(None, OrderMoved(order.id, Step.TAKEN))


def _as_text(note: Note) -> str:
    return "\n".join([note.text, *(f"Attached file: {path}" for path in note.files)]).strip()
