"""Claude Code's part in `setup` and `doctor`: installing the plugin, and checking it."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from relay_fsm import __version__
from relay_fsm.cli.doctor import Finding, Status, skipped
from relay_fsm.cli.setup import ClientSetup
from relay_fsm.cli.setup.connection import connections
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.home import Home
from . import marketplace, plugin
from .plugin import ID, Plugin

_QUESTION = "Install the plugin in Claude Code?"
_DANGER = "Hooks from version 0.1.0 are installed, which can run text in a prompt as a command."


class PluginSetup(ClientSetup):
    options = (
        click.Option(["--plugin/--no-plugin"], default=None, help="Install Claude Code's plugin."),
    )

    def prepare(self, home: Home, interview: Interview) -> bool:
        is_on_offer = _lacks_plugin(home, interview) and interview.given("plugin") is not False
        if is_on_offer:
            interview.expect("plugin", _QUESTION)
        return is_on_offer

    def install(self, home: Home, interview: Interview) -> str:
        if interview.confirm("plugin", _QUESTION, default=True):
            try:
                plugin.install(home)
            except plugin.PluginError as error:
                click.echo(error.message, err=True)
                return "its plugin is not installed"
            click.echo("Installed the plugin. It takes effect in new sessions.")
        return ""

    def check(self, home: Home) -> Iterator[Finding]:
        installed: list[plugin.Plugin] = []
        try:
            client, installed = plugin.client_version(), plugin.installed()
        except plugin.PluginError as error:
            if _has_only_other_agents():
                yield Finding("plugin", Status.SKIP, "Not needed without Claude Code.")
            else:
                yield Finding("plugin", Status.WARN, f"Not checked. {error.message}")
            yield from skipped("old plugins")
        else:
            yield _ours(client, installed)
            rivalry = plugin.rivalry(installed)
            status = Status.FAIL if rivalry else Status.OK
            yield Finding("old plugins", status, rivalry or "None is enabled.")
        if advice := unsafe_hooks(home, installed):
            yield Finding("unsafe hooks", Status.FAIL, advice)


def _lacks_plugin(home: Home, interview: Interview) -> bool:
    plugin.refresh(home)
    try:
        client, plugins = plugin.client_version(), plugin.installed()
    except plugin.PluginError as error:
        _advise(unsafe_hooks(home, []))
        if interview.given("plugin") is None and not _has_only_other_agents():
            click.echo(f"Leaving out the plugin: {error.message}")
        return bool(interview.given("plugin"))
    try:
        plugin.update(home, plugins)
    except plugin.PluginError as error:
        click.echo(error.message, err=True)
    _advise(plugin.outdated(client), plugin.limits(client))
    _advise(unsafe_hooks(home, plugins), plugin.rivalry(plugins))
    return not any(found.is_ours and found.is_enabled and found.can_run for found in plugins)


def _has_only_other_agents() -> bool:
    return not shutil.which("claude") and any(one.is_found() for one in connections())


def _advise(*advice: str) -> None:
    for line in filter(None, advice):
        click.echo(line)


def _ours(client: str, installed: list[plugin.Plugin]) -> Finding:
    if advice := plugin.outdated(client):
        return Finding("plugin", Status.FAIL, advice)
    ours = next((found for found in installed if found.is_ours and found.is_enabled), None)
    if ours is None:
        detail = "It is not installed, or is disabled. Run `relay-fsm setup --plugin`."
        return Finding("plugin", Status.FAIL, detail)
    if not ours.can_run:
        detail = "This copy needs a Unix shell. Run `relay-fsm setup --plugin` to replace it."
        return Finding("plugin", Status.FAIL, detail)
    if ours.has_lost_python:
        return Finding("plugin", Status.FAIL, "Its Python is gone. Run `relay-fsm setup`.")
    if faults := ours.faults(client):
        detail = f"{faults} Run `claude plugin uninstall {ours.id}`, then `relay-fsm setup`."
        return Finding("plugin", Status.FAIL, detail)
    if (data := ours.data) and not _has_python(data / "versions" / ours.version / "ready"):
        return _unbuilt(data, ours.version)
    if ours.version != __version__:
        remedy = f"Run `relay-fsm setup`, then `claude plugin update {ours.id}`."
        detail = f"It is version {ours.version}, and this command is {__version__}. {remedy}"
        return Finding("plugin", Status.WARN, detail)
    if limits := plugin.limits(client):
        return Finding("plugin", Status.WARN, limits)
    return Finding("plugin", Status.OK, f"Version {ours.version} is enabled.")


def _has_python(environment: Path) -> bool:
    return os.access(environment / "bin/python", os.X_OK)


def _unbuilt(data: Path, version: str) -> Finding:
    """hooks/environment lays these folders out."""
    logs = sorted((data / "versions" / version).glob("*.log"), key=os.path.getmtime)
    state = f"is not built; see {logs[-1]}" if logs else "is not built yet"
    detail = f"Its Python environment {state}. /relay-fsm:setup builds it."
    if _has_python(data / "current"):
        return Finding("plugin", Status.WARN, f"{detail} The version before serves meanwhile.")
    return Finding("plugin", Status.FAIL, detail)


def unsafe_hooks(home: Home, plugins: list[Plugin]) -> str:
    """What to do about copies of the hooks of version 0.1.0, which name a shell as their command.

    An agent that drops a hook's `args` has that shell run the payload, and any backticks in it.
    """
    copies: dict[Path, str] = {}
    for folder, remedy in _places(home, plugins):
        if _is_unsafe(folder / "hooks/hooks.json"):
            copies.setdefault(folder.resolve(), remedy)
    return " ".join((_DANGER, *dict.fromkeys(copies.values()))) if copies else ""


def _places(home: Home, plugins: list[Plugin]) -> Iterator[tuple[Path, str]]:
    yield marketplace.folder_in(home), "Run `relay-fsm setup`."
    for found in plugins:
        if found.is_ours and found.folder:
            yield Path(found.folder), f"Update the plugin in {found.folder}."
        elif found.is_ours:
            fetch = f"claude plugin marketplace update {found.id.partition('@')[2]}"
            yield Path(found.copy), f"Run `{fetch}`, then `claude plugin update {found.id}`."
    for folder in _folder_of("CODEX_HOME", ".codex").glob("plugins/cache/*/relay-fsm/*"):
        yield folder, f"Run `codex plugin remove {ID}`."
    for folder in _folder_of("COPILOT_HOME", ".copilot").glob("installed-plugins/*/*"):
        yield folder, "Run `copilot plugin uninstall relay-fsm`."


def _folder_of(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _is_unsafe(path: Path) -> bool:
    try:
        hooks = path.read_bytes()
    except OSError:
        return False
    return b"relay-fsm" in hooks and b'"command": "/bin/sh"' in hooks
