"""The plugin for a relay-fsm that is already installed, as a folder that the client can add."""

import json
import os
import sys
from pathlib import Path

from relay_fsm import __version__, hooks
from relay_fsm.adapters import system
from relay_fsm.home import Home

NAME = "relay-fsm"
_DESCRIPTION = "Answer Claude Code's prompts from your phone when you are away from the computer."
_MAINTAINERS = {"name": "The relay-fsm maintainers"}
_FILES = ("*.json", "interpreter.sh", "launch", "run", "skills/*/SKILL.md")
_FILES_WITHOUT_SHELL = ("*.json", "skills/status/SKILL.md")

# A wheel has no .claude-plugin folder. A test keeps these the same as the repository's.
_MANIFESTS = {
    "plugin.json": {
        "name": NAME,
        "version": __version__,
        "description": _DESCRIPTION,
        "author": _MAINTAINERS,
        "hooks": "./hooks/interrupt.json",
        "skills": "./hooks/skills",
    },
    "marketplace.json": {
        "name": NAME,
        "description": "The relay-fsm plugin.",
        "owner": _MAINTAINERS,
        "plugins": [{"name": NAME, "source": "./", "description": _DESCRIPTION}],
    },
}


def folder_in(home: Home) -> Path:
    return home.root / "plugin"


def prepare(home: Home) -> Path:
    """Write or refresh the folder for `claude plugin marketplace add`, and return it.

    Its hooks run in this interpreter, so it builds no environment. The client runs them from this
    very folder, which therefore has to stay.
    """
    folder, package = folder_in(home), Path(hooks.__file__).parent
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.secure()
    _write(folder / "interpreter", _interpreter())
    for pattern in _FILES if system.HAS_SHELL else _FILES_WITHOUT_SHELL:
        for path in package.glob(pattern):
            _write(folder / "hooks" / path.relative_to(package), _content_of(path))
    for name, manifest in _MANIFESTS.items():
        _write(folder / ".claude-plugin" / name, json.dumps(manifest, indent=2).encode())
    return folder


def keep_current(home: Home) -> None:
    """Upgrading the package leaves the folder behind. One that runs another Python is not ours."""
    if _holds(folder_in(home) / "interpreter", _interpreter()):
        prepare(home)


def _content_of(path: Path) -> bytes:
    if system.HAS_SHELL:
        return path.read_bytes()
    from .launching import without_shell

    return without_shell(path)


def _interpreter() -> bytes:
    return os.fsencode(sys.executable) + b"\n"


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _write(path: Path, content: bytes) -> None:
    """In one step, since a session may be running the file."""
    if _holds(path, content):
        return
    for parent in reversed(path.parents):
        if not parent.exists():
            parent.mkdir(mode=0o700, exist_ok=True)
    system.replace_file(path, content)
