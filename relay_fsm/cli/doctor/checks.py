"""The checks that hold for every channel."""

import os
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from relay_fsm import __version__
from relay_fsm.adapters import presence
from relay_fsm.adapters.desk_process import DeskProcess
from relay_fsm.adapters.web import is_exposed
from relay_fsm.cli.common import EXPOSED, DeskError
from relay_fsm.cli.doctor.findings import Finding, Status
from relay_fsm.cli.setup import desk, plugin
from relay_fsm.config import Config
from relay_fsm.core.wording import age
from relay_fsm.desk.health import BACKLOG_TIME
from relay_fsm.home import Home, HomeError
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.store import open_journal


def files(home: Home) -> Finding:
    paths = [home.root, home.run, *(path for path in home.root.iterdir() if path.is_file())]
    loose = [path.name for path in paths if path.exists() and path.stat().st_mode & 0o077]
    try:
        home.secure()
    except (HomeError, OSError) as error:
        return Finding("files", Status.FAIL, f"{error}. Set SIGNAL_CC_HOME to a folder of yours.")
    if loose:
        command = f"chmod -R go= {shlex.quote(str(home.root))}"
        detail = f"Open to other users: {', '.join(sorted(loose))}. Run `{command}`."
        return Finding("files", Status.FAIL, detail)
    return Finding("files", Status.OK, "Only you can read them.")


def journal(home: Home) -> Finding:
    try:
        with open_journal(home) as store:
            [(verdict,)] = store.db.execute("PRAGMA quick_check(1)").fetchall()
            events = store.last_seq()
    except (JournalError, OSError) as error:
        detail = f"{error}. Check the disk, run `relay-fsm stop`, and try again."
        return Finding("journal", Status.FAIL, detail)
    if verdict != "ok":
        detail = "It is damaged. Run `relay-fsm stop`, and move journal.db* out of the home."
        return Finding("journal", Status.FAIL, detail)
    if damaged := sorted(path.name for path in home.root.glob("damaged-*")):
        detail = f"A damaged one was set aside in {damaged[-1]}. Delete that if you do not need it."
        return Finding("journal", Status.WARN, detail)
    return Finding("journal", Status.OK, f"Sound, with {events:,} events.")


def connection(home: Home) -> Iterator[Finding]:
    """The desk, and what it says of the account and of replies."""
    was_connected = desk.is_connected(home)
    try:
        report = desk.verdict(home)
    except DeskError as error:
        yield Finding("desk", Status.FAIL, error.message)
        yield from skipped("account", "replies")
        return
    yield Finding("desk", Status.OK, f"Version {report.version}, process {report.pid}.")
    if report.link != "up":
        yield Finding("account", Status.FAIL, desk.trouble_in(report))
        yield from skipped("replies")
        return
    yield Finding("account", Status.OK, "Connected.")
    if not was_connected:
        time.sleep(BACKLOG_TIME)  # queued replies show whether they can be read
    if trouble := desk.trouble_in(DeskProcess(home).report() or report):
        yield Finding("replies", Status.FAIL, f"Messages are not getting through. {trouble}")
    else:
        yield Finding("replies", Status.OK, f"Listening. {_last_reply(home)}")


def address(config: Config) -> Iterator[Finding]:
    if config.api_url and is_exposed(config.api_url):
        yield Finding("address", Status.WARN, EXPOSED)


def idle_time(config: Config) -> Finding:
    if config.idle == 0:
        return Finding("presence", Status.OK, "`idle` is 0, so you are always away.")
    seconds = presence.reader_for(config.idle_command)()
    if seconds is not None:
        source = "`idle_command`" if config.idle_command else _built_in_source(seconds)
        return Finding("presence", Status.OK, f"Idle for {age(seconds)}, by {source}.")
    if config.idle_command:
        detail = (
            f"`idle_command` printed no number within {presence.TIMEOUT:g} s. Fix or remove it."
        )
        return Finding("presence", Status.FAIL, detail)
    detail = "Idle time cannot be read. Set `idle_command`, or run `relay-fsm away` as you leave."
    return Finding("presence", Status.WARN, detail)


def plugins() -> Iterator[Finding]:
    try:
        installed = plugin.installed()
    except plugin.PluginError as error:
        yield Finding("plugin", Status.WARN, f"Not checked. {error.message}")
        yield from skipped("old plugins")
        return
    ours = next((found for found in installed if found.is_ours and found.is_enabled), None)
    if ours is None:
        detail = "It is not installed, or is disabled. Run `relay-fsm setup --plugin`."
        yield Finding("plugin", Status.FAIL, detail)
    elif ours.has_lost_python:
        yield Finding("plugin", Status.FAIL, "Its Python is gone. Run `relay-fsm setup`.")
    elif ours.errors:
        detail = f"{ours.errors} Run `claude plugin uninstall {ours.id}`, then `relay-fsm setup`."
        yield Finding("plugin", Status.FAIL, detail)
    elif (data := ours.data) and not _has_python(data / "versions" / ours.version / "ready"):
        yield _unbuilt(data, ours.version)
    elif ours.version != __version__:
        remedy = f"Run `relay-fsm setup`, then `claude plugin update {ours.id}`."
        detail = f"It is version {ours.version}, and this command is {__version__}. {remedy}"
        yield Finding("plugin", Status.WARN, detail)
    else:
        yield Finding("plugin", Status.OK, f"Version {ours.version} is enabled.")
    advice = plugin.rivalry(installed)
    yield Finding("old plugins", Status.FAIL if advice else Status.OK, advice or "None is enabled.")


def skipped(*checks: str) -> Iterator[Finding]:
    return (Finding(check, Status.SKIP, "Not checked.") for check in checks)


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


def _last_reply(home: Home) -> str:
    with open_journal(home) as store:
        sql = "SELECT time FROM events WHERE type = 'heard' ORDER BY seq DESC LIMIT 1"
        rows = store.db.execute(sql).fetchall()
    if not rows:
        return "None has come yet; `relay-fsm doctor --phone` tries some."
    return f"The last came {age(time.time() - rows[0][0])} ago."


def _built_in_source(seconds: float) -> str:
    """The smallest reading wins, and the terminals' is a moment older by now."""
    typed = presence.terminal_idle()
    return "your terminals" if typed is not None and typed < seconds + 0.5 else "the desktop"
