"""`away` and `back`."""

from contextlib import suppress

import click

from relay_fsm.cli import configured_home
from relay_fsm.config import ConfigError, load
from relay_fsm.desk.process import DeskProcess
from relay_fsm.journal import switches
from relay_fsm.journal.store import open_journal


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
    with open_journal(home := configured_home()) as journal, journal.write() as writer:
        switches.set_away(writer, journal, on)
    with suppress(ConfigError):
        if load(home, {}).channel.is_elsewhere:  # only a desk can tell the hub
            DeskProcess(home).ensure()
