"""`setup`, and the part that each channel, client and feature plays in it and in `doctor`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import click

from relay_fsm.cli.doctor import Finding, Trial
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.config import Config, all_keys
from relay_fsm.home import Home

Settings = dict[str, Any]


@dataclass(frozen=True)
class Imported:
    """Another tool's configuration, in this one's keys."""

    tool: str
    settings: Settings  # None removes a key
    left_out: list[str]
    defaults: Settings = field(default_factory=dict)  # for keys that are not set yet
    notes: Sequence[str] = ()


class ChannelSetup:
    """One way of reaching a channel.

    A flag sets the key of its name, if there is one, and `--no-KEY` removes it.
    """

    name: str  # for --channel
    summary: str
    is_offered = True  # if not, another command sets it up, and `setup` only keeps it
    hears_replies = True  # if not, another computer does, and `doctor` cannot judge them here
    options: Sequence[click.Option] = ()  # its own flags
    shares: Sequence[str] = ()  # which it takes of `api_url` and `pair`
    exclusive: Sequence[Sequence[str]] = ()  # flags that cannot be given together
    imports: Sequence[str] = ()  # the tools whose settings it can convert

    def fits(self, config: Config) -> bool:
        """Whether this is the way that a configuration for its channel stands for."""
        return True

    def convert(self, document: Settings, draft: Draft, interview: Interview) -> Imported | None:
        """None for another tool's document. A ValueError names a mistake in one of its own."""
        return None

    def adopt(self, draft: Draft) -> None:
        """It has been chosen: drop the keys that would stand in its way."""

    def clear_leftovers(self) -> None:
        """Undo what an interrupted run left behind, whichever way is chosen this time."""

    def set_up(self, draft: Draft, interview: Interview) -> None:
        """Ask for what the draft lacks, and see to the account."""

    def check(self, home: Home, config: Config) -> Iterable[Finding]:
        """What must be well before the desk is started. It must not listen to the chat."""
        return ()

    def check_connected(self, home: Home, config: Config, with_phone: bool) -> Iterable[Finding]:
        """What shows only once the desk has tried to connect."""
        return ()

    def trials(self, config: Config) -> Sequence[Trial]:
        """The prompts of `doctor --phone`."""
        return ()


class ClientSetup:
    options: Sequence[click.Option] = ()

    def prepare(self, home: Home, interview: Interview) -> bool:
        """Give advice before the channel is set up. Return whether there is anything to install."""
        return False

    def install(self, home: Home, interview: Interview) -> str:
        """Offer to install it. Return what is still missing, which need not stop the rest."""
        return ""

    def check(self, home: Home) -> Iterable[Finding]:
        return ()


class FeatureSetup:
    options: Sequence[click.Option] = ()  # they set keys as a channel's flags do

    def set_up(self, draft: Draft, interview: Interview) -> None:
        """Offer what the draft lacks. Every question must have a default."""


def setup_for(config: Config) -> ChannelSetup:
    return next(way for way in config.channel.setups() if way.fits(config))


def read_as(document: Settings, key: str, ours: str) -> Any:
    """Another tool's key, by the rule for ours, with a mistake named by theirs."""
    try:
        return all_keys()[ours].reader(document[key])
    except ValueError as error:
        raise ValueError(f'"{key}" must be {error}') from None


def require(document: Settings, *keys: str) -> None:
    for key in keys:
        if not document.get(key):
            raise ValueError(f'"{key}" is missing or empty')
