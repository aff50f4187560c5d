"""The hooks' part in listing, telling and stopping a session."""

from pathlib import Path

from relay_fsm.adapters.system import processes
from relay_fsm.config import Config
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.home import Home
from relay_fsm.journal.store import Journal
from . import decisions, observations, waking
from .decisions import Output
from .opening import project_of
from .payloads import Json, Payload
from .session import NAME, Client


def watched_file(home: Home, session: str) -> Path:
    """The client runs a hook whenever it changes. It also marks a session that is on record."""
    return home.run / f"tell.{session}"


def record_start(journal: Journal, payload: Payload, config: Config, client: Client) -> Json:
    """Return what the client must be told, so that the session can be woken."""
    if not client.is_attended and _is_anothers(journal, payload, client):
        return {}
    opened = SessionOpened(
        payload.session,
        NAME,
        project_of(payload, client),
        client.project or payload.text("cwd"),
        processes.identify(client.pid),
        client.status_file,
        payload.text("transcript_path"),
        is_background=client.is_background,
        is_headless=not client.is_attended,
        listens=client.is_attended and config.stop_hook_enabled,
        limits_replies="listen" in config,
    )
    store.open_session(journal, opened)
    watched = watched_file(journal.home, payload.session)
    watched.touch(mode=0o600)
    _remove_unwatched(journal)
    return {"watchPaths": [str(watched)]} if opened.listens else {}


def steer(journal: Journal, payload: Payload, client: Client) -> Output | None:
    """None leaves the event to be handled as usual."""
    session = payload.session
    match payload.event:
        case "FileChanged":
            notes = store.take_notes(journal, session)
            return Output(wake=waking.for_notes(notes) if notes else "")
        case "SessionEnd" if not _is_anothers(journal, payload, client):
            store.close_session(journal, session)
            _remove_unwatched(journal)
        case "UserPromptSubmit" if observations.is_typed(journal.home, payload):
            if not _is_anothers(journal, payload, client):
                store.note_typing(journal, session)
        case "PreToolUse" | "PostToolBatch" if store.is_stopped(journal, session):
            return decisions.halt(payload)
        case "PermissionRequest" | "Elicitation" if store.is_stopped(journal, session):
            return decisions.refuse(payload)
    return None


def _is_anothers(journal: Journal, payload: Payload, client: Client) -> bool:
    """Whether it is open in another process, as when a script resumes a terminal's session."""
    return any(
        session.id == payload.session
        and session.process != processes.identify(client.pid)
        and not processes.is_gone(session.process)
        for session in store.live(journal)
    )


def _remove_unwatched(journal: Journal) -> None:
    present = set(journal.home.run.glob("tell.*"))  # first, since a session may be starting
    for path in present - {watched_file(journal.home, one.id) for one in store.live(journal)}:
        path.unlink(missing_ok=True)
