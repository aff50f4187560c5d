"""Starting, resuming and stopping the client's background sessions.

`claude --bg` exits 0 for a session that will never run, so a start counts only once the session's
own hook has recorded it. One that does not get that far is stopped, so that it cannot run later.

When its supervisor has no spare process ready, `claude --bg` puts the prompt in the arguments of a
new one, where other users can read it. So the owner's words go into the saved conversation first,
and that prompt only points to them.
"""

import json
import os
import re
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.features.sessions.machines import Session
from relay_fsm.home import Home
from relay_fsm.journal import reading
from . import marketplace, modes
from .command_line import FAILS, CommandLine

START_TIME = 30.0
EXIT_TIME = 5.0  # a session's process outlasts its last hook
GLANCE = 1.0  # between looks at the client's list, each of which starts a process

CUE = "Please respond to my last message above, which I sent from my phone."

NO_LOGIN = (
    "Claude Code is not logged in. At the computer, run `claude auth login`. "
    "A key that is set only in your shell does not reach the relay."
)
NO_PLUGIN = (
    "the plugin is not enabled there, so its prompts would not reach you. "
    "At the computer, run `relay-fsm setup --plugin`."
)
UNTRUSTED = (
    "Claude Code does not trust that folder. At the computer, run `claude` in it once and agree."
)
HELD_UP = (
    "Claude Code has a question before it starts there, as about a new MCP server. "
    "At the computer, run `claude` in that folder and answer it. Then send this again."
)
DIED = "it ended as it started. At the computer, run `claude` in that folder to see why."
UNHEARD = (
    "its hooks did not reach the relay, so it was stopped. At the computer, run "
    "`relay-fsm doctor`, and check that `disableAllHooks` is not set."
)
NOT_FOUND = "Claude Code has no conversation saved for it. /new starts another."
STILL_RUNS = "it is still running. Try again in a moment, or close it at the computer."
COPIED = "Claude Code started a copy of it, which was stopped. Resume it at the computer."
KEEPS_OPTIONS = (
    "it would keep options under which its prompts may not reach you. "
    "At the computer, run `claude attach {}`."
)

# The client attaches whatever file follows such an @, from anywhere, without asking.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")
_STARTED = re.compile(r"backgrounded\W+([0-9a-f]{8})\b")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def start(home: Home, folder: str, note: Note) -> str:
    claude = CommandLine(folder)
    _check_installation(claude)
    session_id = str(uuid.uuid4())
    _add_message(claude, ["--session-id", session_id], note)
    job = _launch(claude, session_id, _options(home))
    return _confirm(home, claude, job, job)


def resume(home: Home, session: Session, note: Note) -> str:
    claude = CommandLine(session.folder, _config_of(session))
    if not os.path.isfile(session.transcript):
        raise SessionError(NOT_FOUND)
    _check_installation(claude)
    if not system.wait_for(lambda: "pid" not in _listed(claude, session), EXIT_TIME, GLANCE):
        raise SessionError(STILL_RUNS)
    options, earlier = _options(home), _listed(claude, session).get("id")
    # A background session keeps its options, with its latest mode. Giving it any makes a copy.
    if earlier and _saved(claude, earlier).get("respawnFlags") == options:
        options, expected = [], earlier
    else:
        expected = session.id
        if earlier:
            _forget_options(claude, earlier)
    _add_message(claude, ["--resume", session.id], note)
    job = _launch(claude, session.id, options)
    if not expected.startswith(job):
        claude.run("stop", job)
        raise SessionError(COPIED)
    return _confirm(home, claude, job, session.id)


def stop(home: Home, session: Session) -> None:
    claude = CommandLine(config=_config_of(session))
    if job := _listed(claude, session).get("id"):  # after /clear, it is not the start of its id
        claude.run("stop", job)


def prompt_for(note: Note) -> str:
    """With words ahead of the owner's, neither a leading / nor a lone `exit` is a command."""
    text = _MENTION.sub(r"\\@", note.text)
    return "\n\n".join([f"From my phone: {text}", *(f'@"{path}"' for path in note.files)])


def _options(home: Home) -> list[str]:
    settings = {
        # Here, since a session's environment is its supervisor's. Nobody sees its dialogs, so
        # its prompts must not wait for the owner to leave the computer.
        "env": {"SIGNAL_CC_HOME": str(home.root), "SIGNAL_CC_IDLE": "0"},
        # Otherwise it is told to work in a new worktree, and to commit and push.
        "worktree": {"bgIsolation": "none"},
    }
    return [
        *("--settings", json.dumps(settings)),
        *("--system-prompt-snapshot", "off"),  # or a resumed one is told what it was at first
        *("--permission-mode", modes.DEFAULT),
    ]


def _check_installation(claude: CommandLine) -> None:
    plugins = claude.rows("plugin", "list")
    if claude.attempt("auth", "status").returncode:
        raise SessionError(NO_LOGIN)
    enabled = (str(plugin.get("id")) for plugin in plugins if plugin.get("enabled"))
    if not any(name.startswith(f"{marketplace.NAME}@") for name in enabled):
        raise SessionError(NO_PLUGIN)


def _add_message(claude: CommandLine, conversation: Sequence[str], note: Note) -> None:
    """Save it as the user's own, without asking the model."""
    message = {"role": "user", "content": prompt_for(note)}
    claude.run(
        *(
            "--print",
            "--verbose",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
        ),
        # `--print` does not check that the folder is trusted, so nothing of the folder's may load.
        *("--safe-mode", "--setting-sources", "user", "--permission-mode", modes.DEFAULT),
        *conversation,
        text=json.dumps({"type": "user", "message": message, "shouldQuery": False}) + "\n",
    )


def _launch(claude: CommandLine, session_id: str, options: Sequence[str]) -> str:
    """Return the id of its job, by which the client's commands know it."""
    result = claude.attempt("--bg", "--resume", session_id, *options, text=CUE)
    if started := _STARTED.search(_COLOUR.sub("", result.stdout)):
        return started[1]
    is_untrusted = "Workspace not trusted" in result.stderr
    raise SessionError(UNTRUSTED if is_untrusted else FAILS.format("--bg"))


def _confirm(home: Home, claude: CommandLine, job: str, start_of_id: str) -> str:
    """Return the command that attaches to it."""

    def is_recorded() -> bool:
        with reading.read_journal(home) as journal:
            return any(session.id.startswith(start_of_id) for session in store.live(journal))

    deadline = time.monotonic() + START_TIME
    try:
        while not system.wait_for(is_recorded, GLANCE):
            row = _row(claude, "id", job)
            if "pid" not in row and row.get("state") in ("blocked", "failed"):
                raise SessionError(HELD_UP if row["state"] == "blocked" else DIED)
            if time.monotonic() >= deadline:
                raise SessionError(UNHEARD)
    except SessionError:
        claude.run("stop", job)
        raise
    return f"claude attach {job}"


def _forget_options(claude: CommandLine, job: str) -> None:
    """Take it off the client's list. That keeps its conversation, but none of its own files."""
    saved = _saved(claude, job)
    has_files = any(Path(claude.config, "jobs", job).glob("*/*"))  # as in its scratch folder
    if not saved or saved.get("worktreePath") or has_files:
        raise SessionError(KEEPS_OPTIONS.format(job))
    claude.run("rm", job)


def _saved(claude: CommandLine, job: str) -> dict[str, Any]:
    """The file is undocumented, so it may be missing or different."""
    with suppress(OSError, ValueError):
        match json.loads(Path(claude.config, "jobs", job, "state.json").read_bytes()):
            case {"respawnFlags": list()} as saved:
                return dict(saved)
    return {}


def _listed(claude: CommandLine, session: Session) -> dict[str, Any]:
    return _row(claude, "sessionId", session.id)


def _row(claude: CommandLine, key: str, value: str) -> dict[str, Any]:
    """A running one first: a stopped background session may have been taken up in a terminal."""
    rows = [row for row in claude.rows("agents", "--all") if row.get(key) == value]
    return max(rows, key=lambda row: "pid" in row, default={})


def _config_of(session: Session) -> str:
    return str(Path(session.status_file).parents[1]) if session.status_file else ""
