"""A joined machine's part in `setup` and `doctor`. `join` is what sets it up."""

from collections.abc import Iterator, Sequence

import click

from relay_fsm.cli.doctor import Finding, Status, Trial, allowing, asking
from relay_fsm.cli.setup import ChannelSetup
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.config import Config
from relay_fsm.home import Home
from . import roster
from .wire import HUB
from .wire.troubles import places


class JoinedSetup(ChannelSetup):
    name = HUB
    summary = "Through another computer's chat."
    is_offered = hears_replies = False

    def set_up(self, draft: Draft, interview: Interview) -> None:
        [finding] = self.check(draft.home, draft.so_far())
        if finding.status is Status.FAIL:
            raise click.ClickException(finding.detail)
        click.echo(f"{finding.detail} With --channel, it would have a chat of its own instead.")

    def check(self, home: Home, config: Config) -> Iterator[Finding]:
        try:
            joined = roster.membership(home)
        except (OSError, ValueError) as error:
            yield Finding("hub", Status.FAIL, str(error))
        else:
            detail = f"This machine has joined the hub at {places(joined.urls)}, as {joined.name}."
            yield Finding("hub", Status.OK, detail)

    def trials(self, config: Config) -> Sequence[Trial]:
        advice = "Run `relay-fsm doctor --phone` on the hub."
        return (
            allowing("reply", "Allow this.", advice),
            asking("question", "Does this name the machine that asks?", advice),
        )
