"""An attendant's part in /tell and /stop."""

from collections.abc import Callable

from relay_fsm.features.sessions import store, wording
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.features.sessions.machines import Change, OrderMoved, Phase, SessionChanged, Step
from relay_fsm.journal.store import Journal


def must_interrupt(journal: Journal, session_id: str, is_idle: bool) -> bool:
    """A stop is complete once the session is idle, so that it cannot cut the next turn short."""
    session = store.session(journal, session_id)
    is_stopping = session is not None and session.phase is Phase.STOPPING
    if is_stopping and is_idle:
        journal.append(None, SessionChanged(session_id, Change.IDLED))
    return is_stopping and not is_idle


def pass_on_notes(journal: Journal, session_id: str, tell: Callable[[str], None]) -> None:
    """The next, as the desk rings for each. It is recorded first, so it never goes twice."""
    with journal.write() as writer:
        session = store.session(journal, session_id)
        order = next(iter(store.notes_for(journal, session_id)), None)
        if not (session and order and store.may_wake(journal, session, writer.now)):
            return
        note = store.note_of(journal, order)
        if not (note and writer.append(None, OrderMoved(order.id, Step.BEGUN))):
            return
        writer.append(None, SessionChanged(session_id, Change.WOKEN))  # which lifts a stop
    try:
        tell(_as_text(note))
    except Exception as error:
        why = str(error) if isinstance(error, SessionError) else wording.UNACKNOWLEDGED
        with journal.write() as writer:
            store.end(writer, order.id, Step.FAILED, why)
    else:
        journal.append(None, OrderMoved(order.id, Step.FINISHED))


def _as_text(note: Note) -> str:
    return "\n".join([note.text, *(f"Attached file: {path}" for path in note.files)]).strip()
