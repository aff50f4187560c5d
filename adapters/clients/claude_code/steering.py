"""The hooks' part in listing, telling and stopping a session."""

from pathlib import Path

from relay_fsm.adapters.system import processes
from relay_fsm.config import Config
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.home import Home
from relay_fsm.journal.store import Journal
from .opening import project_of
from .payloads import Payload
from .session import Client


def watched_file(home: Home, session: str) -> Path:
    """The client runs a hook whenever it changes."""
    return home.run / f"tell.{session}"


def record_start(journal: Journal, payload: Payload, config: Config, client: Client) -> None:
    opened = SessionOpened(
        payload.session,
        "claude_code",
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
