"""A session as Claude Code leaves it on disk, for the commands that show it."""

import json

from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import SessionOpened


def a_session(world, session, project, status="idle", words="", **more):
    """Calling it again changes what the client shows."""
    status_file, transcript = (world.home.root.parent / f"{session}.{end}" for end in "st")
    status_file.write_text(json.dumps({"sessionId": session, "status": status}))
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": words}]}}
    transcript.write_text(json.dumps(said) + "\n")
    files = {"status_file": str(status_file), "transcript": str(transcript)}
    fields = {"folder": f"/projects/{project}", "process": 0, **files, **more}
    store.open_session(world.journal, SessionOpened(session, "claude_code", project, **fields))
