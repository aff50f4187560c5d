"""Claude Code's plugins, as its `plugin` command shows and installs them."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import click

from relay_fsm import __version__
from relay_fsm.adapters import system
from relay_fsm.core.display.safety import snippet
from relay_fsm.home import Home
from . import marketplace

ID = "relay-fsm@relay-fsm"
TIMEOUT = 120.0

OLDEST_CLIENT = "2.1.213"  # that has been seen to work. hooks/launch names it too
KNOWS_INTERRUPT = "2.1.257"
TESTED_CLIENT = "2.1.358"


class PluginError(click.ClickException):
    pass


@dataclass(frozen=True)
class Plugin:
    id: str  # name@marketplace
    version: str
    is_enabled: bool
    errors: tuple[str, ...]
    folder: str  # where it runs from, if not from the client's own copy
    copy: str

    @property
    def is_ours(self) -> bool:
        return self.id.startswith("relay-fsm@")

    @property
    def can_run(self) -> bool:
        """With no shell, only the folder that `install` adds has hooks that can."""
        return system.HAS_SHELL or bool(self.folder and Path(self.folder, "interpreter").is_file())

    @property
    def has_lost_python(self) -> bool:
        """The folder that `install` adds names the interpreter that it was run with."""
        pointer = Path(self.folder, "interpreter")
        if not (self.folder and pointer.is_file()):
            return False
        return not os.access(os.fsdecode(pointer.read_bytes()).removesuffix("\n"), os.X_OK)

    @property
    def data(self) -> Path | None:
        """Where it builds an environment, unless hooks/interpreter.sh finds it another Python."""
        own = (Path(self.folder, name) for name in ("interpreter", ".venv/bin/python"))
        if os.environ.get("SIGNAL_CC_PYTHON") or (self.folder and any(map(Path.exists, own))):
            return None
        client = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        return client / "plugins/data" / re.sub(r"[^\w-]", "-", self.id)

    def faults(self, client: str) -> str:
        """Its errors, less an older client's refusal of interrupt.json, which does no harm."""
        errors = list(self.errors)
        refusals = [error for error in errors if error.startswith("Hook load failed")]
        if refusals and _is_older(client, KNOWS_INTERRUPT):
            errors.remove(refusals[0])
        return snippet(" ".join(errors), 300)

    @property
    def is_rival(self) -> bool:
        """An older relay, which would send every prompt too and take some of the replies."""
        is_older = self.id == "signal@signal-plugin-cc" or self.id.startswith("cc-remote-approval@")
        return is_older and self.is_enabled


def client_version() -> str:
    if found := re.match(r"\d+\.\d+\.\d+", _claude("--version")):
        return found[0]
    raise PluginError("`claude --version` could not be read. Update Claude Code.")


def outdated(client: str) -> str:
    """What to do about a client on which the hooks do not work."""
    if not _is_older(client, OLDEST_CLIENT):
        return ""
    return f"relay-fsm needs Claude Code {OLDEST_CLIENT} or later, and this is {client}. Update it."


def limits(client: str) -> str:
    """What does not work on a client that is older, but not outdated."""
    if outdated(client) or not _is_older(client, KNOWS_INTERRUPT):
        return ""
    return (
        f"Claude Code {client} runs no hook for the permission prompts of `claude -p`, "
        f"so they do not reach the phone. {TESTED_CLIENT} does."
    )


def installed() -> list[Plugin]:
    try:
        # Older clients leave out `readFromFolder`, but read from a local marketplace too.
        markets = json.loads(_claude("plugin", "marketplace", "list", "--json"))
        folders = {m["name"]: m["path"] for m in markets if m["source"] == "directory"}
        return [
            Plugin(
                entry["id"],
                entry.get("version", ""),
                entry["enabled"],
                tuple(map(str, entry.get("errors", []))),
                entry.get("readFromFolder") or folders.get(entry["id"].partition("@")[2], ""),
                entry.get("installPath", ""),
            )
            for entry in json.loads(_claude("plugin", "list", "--json"))
        ]
    except (ValueError, KeyError, TypeError):
        raise PluginError("`claude plugin list` could not be read. Update Claude Code.") from None


def install(home: Home) -> None:
    ours = next((found for found in installed() if found.is_ours), None)
    if ours and ours.can_run:
        _claude("plugin", "enable", ours.id)  # from wherever it came
        return
    if ours:
        _claude("plugin", "uninstall", ours.id)
    if ours and ours.id == ID:  # its marketplace has the name that ours needs
        _claude("plugin", "marketplace", "remove", marketplace.NAME)
    _claude("plugin", "marketplace", "add", str(marketplace.prepare(home)))
    _claude("plugin", "install", ID)


def refresh(home: Home) -> None:
    """Bring the folder that an earlier `install` added up to this version and interpreter."""
    if marketplace.folder_in(home).is_dir():
        marketplace.prepare(home)


def update(home: Home, plugins: list[Plugin]) -> None:
    """Have the client take note of that folder's new version."""
    folder = marketplace.folder_in(home).resolve()
    for found in plugins:
        if (
            found.is_ours
            and found.version != __version__
            and Path(found.folder).resolve() == folder
        ):
            _claude("plugin", "update", found.id)


def rivalry(plugins: list[Plugin]) -> str:
    """What to do about older relays, if there are any."""
    return " ".join(
        f"{plugin.id} would relay every prompt too. Run `claude plugin uninstall {plugin.id}`."
        for plugin in plugins
        if plugin.is_rival
    )


def _is_older(version: str, other: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, other.split("."))]


def _claude(*arguments: str) -> str:
    if (program := shutil.which("claude")) is None:
        raise PluginError("`claude` is not on PATH. Install Claude Code's command line first.")
    command = f"`claude {' '.join(arguments[:2])}`"
    try:
        result = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PluginError(f"{command} failed: {type(error).__name__}") from None
    if result.returncode:
        raise PluginError(f"{command} failed: {snippet(result.stderr or result.stdout, 400)}")
    return result.stdout
