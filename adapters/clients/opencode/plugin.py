"""Our one file in OpenCode's folder of plugins, which is `plugin.js` with its settings."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from relay_fsm.adapters import system
from relay_fsm.adapters.clients.interpreter import lasting_python

EVENTS = (
    "chat.message",
    "permission.asked",
    "permission.replied",
    "question.asked",
    "question.rejected",
    "question.replied",
    "session.deleted",
    "session.error",
    "session.status",
    "session.updated",
)

_HEADING = b"// relay-fsm's plugin for OpenCode."


class Target(NamedTuple):
    """The relay that a plugin starts."""

    python: str
    home: str


def path() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "opencode", "plugins", "relay-fsm.js")


def is_ours() -> bool:
    return path().is_file() and path().read_bytes().startswith(_HEADING)


def target() -> Target | None:
    """None if the file is not ours, or is damaged."""
    found = re.search(rb"(?m)^const .* = (\{.*\});", path().read_bytes()) if is_ours() else None
    try:
        settings = json.loads(found[1] if found else "")
        return Target(settings["command"][0], settings["home"])
    except (ValueError, LookupError):
        return None


def write(to: Target) -> None:
    command = [to.python, "-I", "-m", __package__]
    settings = json.dumps({"command": command, "home": to.home, "events": EVENTS})
    template = Path(__file__).with_name("plugin.js").read_bytes()
    content = template.replace(b"SETTINGS", settings.encode())
    if not (path().is_file() and path().read_bytes() == content):
        path().parent.mkdir(parents=True, exist_ok=True)
        system.replace_file(path(), content)


def keep_current() -> None:
    """Upgrading the package leaves the file behind. One that runs another Python is not ours."""
    if (found := target()) and found.python == lasting_python():
        write(found)
