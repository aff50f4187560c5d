"""`status`, `away` and `back`."""

import json
import time

import click

from relay_fsm.cli.common import configured_home, json_option
from relay_fsm.core import events as e
from relay_fsm.core.wording import age
from relay_fsm.desk.snapshot import snapshot
from relay_fsm.journal.store import open_journal


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the desk, the away switch and the open prompts."""
    home = configured_home()
    with open_journal(home) as journal:
        seen = snapshot(home, journal)
    report, mentions = seen.report, seen.mentions
    now = time.time()
    if as_json:
        keys = ("tag", "kind", "session", "project", "tool", "state", "opened")
        prompts = [{key: getattr(m.prompt, key) for key in keys} for m in mentions]
        desk = {"running": seen.is_running, **(report._asdict() if report else {})}
        click.echo(json.dumps({"desk": desk, "away": seen.is_away, "prompts": prompts}))
        return
    click.echo(f"Desk:  process {report.pid}, {seen.desk}" if report else f"Desk:  {seen.desk}")
    if report and report.trouble:
        click.echo(f"       {report.trouble}")
    click.echo(f"Away:  {'on' if seen.is_away else 'off'}")
    click.echo(f"Open:  {len(mentions) or 'nothing'}")
    for mention in mentions:
        prompt = mention.prompt
        click.echo(f"  [{prompt.tag}] {mention} ({prompt.state}, {age(now - prompt.opened)})")


@click.command()
def away() -> None:
    """Send every prompt to the phone, until `back` or a typed prompt."""
    _switch(True)
    click.echo("Away is on. Prompts go to the phone until `relay-fsm back`, or until you type one.")


@click.command()
def back() -> None:
    """Send prompts to the phone only while the computer is idle."""
    _switch(False)
    click.echo("Away is off.")


def _switch(on: bool) -> None:
    with open_journal(configured_home()) as journal:
        journal.append(None, e.Flagged(e.AWAY, on))
