"""`join`: a machine's whole set-up."""

import os
import sys
from typing import Any

import click

from relay_fsm import registry
from relay_fsm.cli import desk
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.desk.process import LinkState
from relay_fsm.home import Home
from . import codes, roster
from .wire import HUB

VARIABLE = "SIGNAL_CC_JOIN_CODE"

_CLIENTS = [client.setup() for client in registry.clients()]


class _Unattended(Interview):
    """With no terminal, each question takes its default."""

    def expect(self, name: str, question: str) -> None:
        if not self.has_terminal:
            self._flags.setdefault(name, True)


@click.command(params=[option for client in _CLIENTS for option in client.options])
@click.argument("code", nargs=-1, metavar="[CODE]")
@click.option("--replace", is_flag=True, help="Use the hub in place of this computer's own chat.")
def join(code: tuple[str, ...], replace: bool, **flags: Any) -> None:
    """Use another computer's chat, with the code from its `machines add`.

    The code may also come on standard input, or in SIGNAL_CC_JOIN_CODE.
    """
    interview = _Unattended(flags)
    try:
        joined = codes.decode(" ".join(code) or os.environ.get(VARIABLE) or _typed(interview))
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    home = Home.find()
    draft = _draft(home, replace)
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.secure()
    uninstalled = [client for client in _CLIENTS if client.prepare(home, interview)]
    if draft.is_changed or _current(home) != joined:
        with desk.stopped(home):
            roster.save_membership(home, joined)
            if draft.is_changed:
                draft.save()
    missing = [what for client in uninstalled if (what := client.install(home, interview))]
    if (report := desk.verdict(home)).link != LinkState.UP:
        unheard = f"This machine is set up as {joined.name}, but its hub has not answered."
        raise click.ClickException(f"{unheard} {desk.trouble_in(report)}")
    click.echo(f"The hub has answered. This machine's prompts reach its chat as {joined.name}.")
    if missing:
        raise click.ClickException(f"It has joined, but {' and '.join(missing)}.")


def _typed(interview: Interview) -> str:
    if interview.has_terminal:
        return str(click.prompt("Paste the code", hide_input=True))
    if sys.stdin and (piped := sys.stdin.buffer.read(codes.LONGEST).strip()):
        return piped.decode("ascii", errors="ignore")
    raise click.UsageError(f"Give the code as an argument, on standard input, or in {VARIABLE}.")


def _draft(home: Home, replace: bool) -> Draft:
    """Every other key stays, so that `setup --channel` can go back."""
    if roster.is_hub(home):
        raise click.ClickException(
            "This computer is a hub. Run that line on the other machine, or first remove each "
            "machine that `relay-fsm machines list` shows."
        )
    draft = Draft(home)
    draft.check()
    config = draft.so_far()
    if config.channel_type != HUB and config.keys() & config.channel.telltales and not replace:
        raise click.ClickException(
            f"This computer has its own chat, on {config.channel.title}. To use the hub's instead, "
            "add --replace. The old settings stay in config.json."
        )
    draft.update(channel_type=HUB)
    draft.config()
    return draft


def _current(home: Home) -> roster.Membership | None:
    try:
        return roster.membership(home)
    except ValueError:
        return None
