"""`doctor`: what is wrong, and what to do about it."""

import json
import math
import os
import platform
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import click

from relay_fsm import __version__, registry
from relay_fsm.adapters.system import command_to_close, is_read_only
from relay_fsm.adapters.system.presence import TIMEOUT, Source
from relay_fsm.cli import desk, json_option
from relay_fsm.cli.desk import DeskError
from relay_fsm.cli.doctor import Finding, Status, skipped, try_on_phone
from relay_fsm.cli.setup import setup_for
from relay_fsm.config import Config, ConfigError, load
from relay_fsm.core.wording import age
from relay_fsm.desk.health import BACKLOG_TIME
from relay_fsm.desk.process import DeskProcess, LinkState, PresenceQuery
from relay_fsm.home import Home, HomeError
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.store import open_journal

_COLOURS = {Status.OK: "green", Status.WARN: "yellow", Status.FAIL: "red", Status.SKIP: None}

READING_TIME = 20.0  # enough for every reader to hang

_SEEING_MORE = (
    "On a desktop, install `swayidle` (KDE, sway) or `xprintidle` (X11), run `relay-fsm stop`, "
    "and start a session there. Elsewhere, as under WSL, set `idle_command`, or run "
    "`relay-fsm away` as you leave."
)


@click.command()
@click.option("--phone", "with_phone", is_flag=True, help="Go on to prompts that try your phone.")
@click.option(
    "--phone-wait",
    type=click.IntRange(1, 3600),
    default=180,
    metavar="SECONDS",
    show_default=True,
    help="How long each of those waits.",
)
@json_option
def doctor(with_phone: bool, phone_wait: int, as_json: bool) -> None:
    """Check that everything works, and say what to do if not.

    It starts the desk, which is the background process that talks to your phone.
    """
    system = f"Python {platform.python_version()} on {platform.system()} {platform.release()}"
    if not as_json:
        click.echo(f"relay-fsm {__version__}, {system}")
    findings = []
    for finding in map(_without_user_name, _examine(phone_wait if with_phone else None)):
        findings.append(finding)
        if not as_json:
            status = click.style(f"{finding.status:4}", fg=_COLOURS[finding.status])
            click.echo(f"{status}  {finding.check:12}  {finding.detail}")
    is_well = not _any_fails(findings)
    if as_json:
        rows = list(map(asdict, findings))
        click.echo(
            json.dumps({"ok": is_well, "version": __version__, "system": system, "checks": rows})
        )
    sys.exit(0 if is_well else 1)


def _examine(phone_wait: float | None) -> Iterator[Finding]:
    home = Home.find()
    try:
        config = load(home, os.environ, for_session=True)  # as a hook reads it
    except ConfigError as error:
        yield Finding("config", Status.FAIL, f"The relay is off: {error}")
        yield from _clients(home)
        return
    way = setup_for(config)
    yield Finding("config", Status.OK, f"{home.config}, for {way.name}.")
    yield files(home)
    needed = [journal(home), *way.check(home, config)]
    yield from needed
    if _any_fails(needed):
        yield from skipped("desk", "account", "replies")
    else:
        for finding in connection(home, way.hears_replies):
            needed.append(finding)
            yield finding
    yield from way.check_connected(home, config, bool(phone_wait))
    yield idle_time(home, config)
    for feature in registry.features():
        yield from feature.check(home, config)
    yield from _clients(home)
    if phone_wait and _any_fails(needed):
        yield from skipped("phone")
    elif phone_wait:
        trials = way.trials(config)
        click.echo(f"Prompts to answer on your phone, one by one: {len(trials)}.", err=True)
        yield from try_on_phone(home, trials, phone_wait)


def _clients(home: Home) -> Iterator[Finding]:
    return (found for client in registry.clients() for found in client.setup().check(home))


def _any_fails(findings: Iterable[Finding]) -> bool:
    return any(finding.status is Status.FAIL for finding in findings)


def _without_user_name(finding: Finding) -> Finding:
    detail = f" {finding.detail}".replace(f" {Path.home()}{os.sep}", f" ~{os.sep}")
    return replace(finding, detail=detail[1:])


def files(home: Home) -> Finding:
    paths = [home.root, home.run, *(path for path in home.root.iterdir() if path.is_file())]
    # Finder leaves a .DS_Store in any folder that it shows.
    loose = [path.name for path in paths if path.name != ".DS_Store" and home.is_loose(path)]
    try:
        home.secure()
    except (HomeError, OSError) as error:
        return Finding("files", Status.FAIL, f"{error}. Set SIGNAL_CC_HOME to a folder of yours.")
    if loose:
        command = command_to_close(home.root)
        detail = f"Open to other users: {', '.join(sorted(loose))}. Run `{command}`."
        return Finding("files", Status.FAIL, detail)
    is_fixed = home.config.is_symlink() and is_read_only(home.config)
    if is_fixed and home.config.stat().st_mode & 0o004:
        detail = (
            "config.json links to a read-only file that other users can read, with any number or "
            "token in it. If you share this computer, link to a private one."
        )
        return Finding("files", Status.WARN, detail)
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
    return Finding("journal", Status.OK, f"Sound. Events in it: {events:,}.")


def idle_time(home: Home, config: Config) -> Finding:
    if config.idle == 0:
        return Finding("presence", Status.OK, "`idle` is 0, so you are always away.")
    if not home.run.is_dir() or not DeskProcess(home).is_running():
        return Finding("presence", Status.SKIP, "Not checked: the relay is not running.")
    if (readings := PresenceQuery(home).ask(READING_TIME)) is None:
        detail = "The relay does not say what it sees. Run `relay-fsm stop`, and try again."
        return Finding("presence", Status.WARN, detail)
    return judge_presence(readings, has_command=bool(config.idle_command))


def judge_presence(readings: dict[str, float], has_command: bool) -> Finding:
    if not readings and has_command:
        detail = f"`idle_command` printed no number within {TIMEOUT:g} s. Fix or remove it."
        return Finding("presence", Status.FAIL, detail)
    if not readings:
        return Finding("presence", Status.WARN, f"Idle time cannot be read. {_SEEING_MORE}")
    seconds, sources = min(readings.values()), " and ".join(sorted(readings))
    idle = f"Idle for {age(seconds)}" if seconds < math.inf else "No input yet"
    if set(readings) <= {Source.TERMINALS, Source.XWAYLAND}:
        detail = f"The relay sees only {sources}, so work in other windows counts as being away."
        return Finding("presence", Status.WARN, f"{idle}. {detail} {_SEEING_MORE}")
    return Finding("presence", Status.OK, f"{idle}, by {sources}.")


def connection(home: Home, hears_replies: bool) -> Iterator[Finding]:
    """The desk, and what it says of the account and of replies."""
    was_suspended = DeskProcess(home).replace_if_suspended()
    was_connected = desk.is_connected(home)
    try:
        report = desk.verdict(home)
    except DeskError as error:
        yield Finding("desk", Status.FAIL, error.message)
        yield from skipped("account", "replies")
        return
    detail = f"The background process is {report.pid}, version {report.version}."
    if was_suspended:
        yield Finding("desk", Status.WARN, f"It was suspended, and has been replaced. {detail}")
    else:
        yield Finding("desk", Status.OK, detail)
    if report.link != LinkState.UP:
        yield Finding("account", Status.FAIL, desk.trouble_in(report))
        yield from skipped("replies")
        return
    yield Finding("account", Status.OK, "Connected.")
    if not hears_replies:
        return
    if not was_connected:
        time.sleep(BACKLOG_TIME)  # queued replies show whether they can be read
    if trouble := desk.trouble_in(DeskProcess(home).report() or report):
        yield Finding("replies", Status.FAIL, f"Messages are not getting through. {trouble}")
    else:
        yield _last_reply(home)


def _last_reply(home: Home) -> Finding:
    """A connection shows nothing about the way back. Only a reply that arrived does."""
    with open_journal(home) as store:
        # A feature puts its name before the keys of what it hears from other people.
        rows = store.db.execute(
            """SELECT time FROM events WHERE type = 'heard' AND NOT EXISTS (
                SELECT 1 FROM json_each(?) WHERE json_extract(data, '$.key') LIKE value || ':%'
            ) ORDER BY seq DESC LIMIT 1""",
            (json.dumps(list(registry.FEATURES)),),
        ).fetchall()
    advice = "Send “status” to the relay from your phone, and run doctor again."
    if not rows:
        return Finding("replies", Status.WARN, f"None has come yet. {advice}")
    [(arrived,)] = rows
    last = f"The last came {age(time.time() - arrived)} ago"
    if arrived < home.config.stat().st_mtime:
        return Finding("replies", Status.WARN, f"{last}, before the settings changed. {advice}")
    return Finding("replies", Status.OK, f"{last}.")
