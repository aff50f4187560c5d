"""Claude Code's plugins, as its `plugin` command shows and installs them."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import click

from relay_fsm.core.display.safety import snippet
from relay_fsm.home import Home
from relay_fsm.hooks import marketplace

ID = "relay-fsm@relay-fsm"
TIMEOUT = 120.0


class PluginError(click.ClickException):
    pass


@dataclass(frozen=True)
class Plugin:
    id: str  # name@marketplace
    version: str
    is_enabled: bool
    errors: str
    folder: str  # where it runs from, if not from the client's own copy

    @property
    def is_ours(self) -> bool:
        return self.id.startswith("relay-fsm@")

    @property
    def has_lost_python(self) -> bool:
        """The folder that `install` adds names the interpreter that it was run with."""
        pointer = Path(self.folder, "interpreter")
        if not (self.folder and pointer.is_file()):
            return False
        return not os.access(pointer.read_bytes().removesuffix(b"\n"), os.X_OK)

    @property
    def data(self) -> Path | None:
        """Where it builds an environment, unless hooks/interpreter.sh finds it another Python."""
        own = (Path(self.folder, name) for name in ("interpreter", ".venv/bin/python"))
        if os.environ.get("SIGNAL_CC_PYTHON") or (self.folder and any(map(Path.exists, own))):
            return None
        client = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        return client / "plugins/data" / re.sub(r"[^\w-]", "-", self.id)

    @property
    def is_rival(self) -> bool:
        """An older relay, which would send every prompt too and take some of the replies."""
        is_older = self.id == "signal@signal-plugin-cc" or self.id.startswith("cc-remote-approval@")
        return is_older and self.is_enabled


def installed() -> list[Plugin]:
    try:
        return [
            Plugin(
                entry["id"],
                entry.get("version", ""),
                entry["enabled"],
                snippet(" ".join(map(str, entry.get("errors", []))), 300),
                entry.get("readFromFolder", ""),
            )
            for entry in json.loads(_claude("list", "--json"))
        ]
    except (ValueError, KeyError, TypeError):
        raise PluginError("`claude plugin list` could not be read. Update Claude Code.") from None


def install(home: Home) -> None:
    if ours := next((found for found in installed() if found.is_ours), None):
        _claude("enable", ours.id)  # from wherever it came
    else:
        _claude("marketplace", "add", str(marketplace.prepare(home)))
        _claude("install", ID)


def refresh(home: Home, plugins: list[Plugin]) -> None:
    """Bring the folder that an earlier `install` added up to this version and interpreter."""
    root = home.root.resolve()
    if any(found.is_ours and Path(found.folder).resolve().parent == root for found in plugins):
        marketplace.prepare(home)


def rivalry(plugins: list[Plugin]) -> str:
    """What to do about older relays, if there are any."""
    return " ".join(
        f"{plugin.id} would relay every prompt too. Run `claude plugin uninstall {plugin.id}`."
        for plugin in plugins
        if plugin.is_rival
    )


def _claude(*arguments: str) -> str:
    if (program := shutil.which("claude")) is None:
        raise PluginError("`claude` is not on PATH. Install Claude Code's command line first.")
    command = f"`claude plugin {arguments[0]}`"
    try:
        result = subprocess.run(
            [program, "plugin", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PluginError(f"{command} failed: {type(error).__name__}") from None
    if result.returncode:
        raise PluginError(f"{command} failed: {snippet(result.stderr or result.stdout, 400)}")
    return result.stdout
