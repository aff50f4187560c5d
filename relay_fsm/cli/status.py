"""`status`."""

import json
import os
from typing import NamedTuple

import click

from relay_fsm import registry
from relay_fsm.cli import json_option
from relay_fsm.config import ConfigError, load
from relay_fsm.core.wording import LISTED, Mention, age, mute_status
from relay_fsm.desk.process import DeskProcess
from relay_fsm.desk.snapshot import snapshot
from relay_fsm.home import Home
from relay_fsm.journal import texts
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.reading import read_journal
from relay_fsm.journal.store import open_journal


class Section(NamedTuple):
    """What a feature adds to `status`."""

    lines: list[str]  # already safe for a terminal
    fields: dict[str, object]  # for --json


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the connection, whether away is on, each session, and what waits or was not sent."""
    home = Home.find()
    mistake = _mistake_in(home)
    home.secure()
    # A suspended desk may hold the lock that opening the journal takes.
    with (read_journal if DeskProcess(home).is_suspended() else open_journal)(home) as journal:
        seen, now = snapshot(home, journal), SteadyClock(home)()
        unsent = texts.unsent(journal, now)
        sections = [s for spec in registry.features() if (s := spec.status(home, journal, now))]
    report, mentions = seen.report, seen.mentions
    if as_json:
        desk = {"running": seen.is_running, **(report._asdict() if report else {})}
        if seen.ailment:
            desk |= {"link": seen.ailment, "trouble": seen.trouble}
        found = {"desk": desk, "away": seen.is_away, "prompts": _records(mentions)}
        for section in sections:
            found |= section.fields
        amiss = {"mistake": mistake, "unsent": _records(unsent), "muted": seen.muted_for > 0}
        amiss["blocked"] = _records(seen.blocked)
        click.echo(json.dumps(found | {key: value for key, value in amiss.items() if value}))
        return
    click.echo(f"Relay: process {report.pid}, {seen.desk}" if report else f"Relay: {seen.desk}")
    if seen.trouble:
        click.echo(f"       {seen.trouble}")
    if mistake:
        click.echo(f"Setup: {mistake}")
        click.echo("       Open prompts go on under the last good settings. New ones stay here.")
    click.echo(f"Away:  {'on' if seen.is_away else 'off'}")
    if seen.muted_for:
        click.echo(f"       {mute_status(seen.muted_for)}")
    click.echo(f"Open:  {len(mentions) or 'nothing'}")
    for mention in mentions:
        prompt = mention.prompt
        click.echo(f"  [{prompt.tag}] {mention} ({prompt.state}, {age(now - prompt.opened)})")
    if seen.blocked:
        click.echo(f"Blocked at the keyboard: {len(seen.blocked)}")
    for mention in seen.blocked:
        click.echo(f"  [{mention.prompt.tag}] {mention} ({age(now - mention.prompt.opened)})")
    if unsent:
        click.echo(f"Could not be sent in the last day: {len(unsent)}")
    for mention in unsent[:LISTED]:
        prompt = mention.prompt
        click.echo(f"  [{prompt.tag}] {mention} ({prompt.outcome}, {age(now - prompt.opened)} ago)")
    for section in sections:
        for line in section.lines:
            click.echo(line)


def _records(mentions: list[Mention]) -> list[dict[str, object]]:
    keys = ("tag", "kind", "session", "project", "tool", "state", "opened")
    return [{key: getattr(mention.prompt, key) for key in keys} for mention in mentions]


def _mistake_in(home: Home) -> str:
    """What is wrong with the configuration. Raised, unless a desk carries on in spite of it."""
    try:
        load(home, os.environ)
    except ConfigError as error:
        if not (home.config.exists() and home.run.is_dir() and DeskProcess(home).is_running()):
            raise
        return str(error)
    return ""
