"""Settling the chat on either back end: the numbers, which account is the owner's, and a group."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import click

from relay_fsm.adapters import system
from relay_fsm.cli.setup import confirming
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.config import Config, values
from relay_fsm.ports import ChannelError, News
from .. import SignalConfig
from ..channel import SignalChannel, open_signal
from ..identities import Claimant, Identities
from . import retrying

_NUMBERS = ("owner", "bot")
_BOT_CHOICE = """
Prompts can come to your Note to Self, with signal-cli linked to your phone like Signal Desktop.
Or they can come from a bot, which needs a second number that takes an SMS or a call."""
_GROUP_CHOICE = (
    "In Note to Self, your own words reach the agent only if you quote a prompt or give its tag.\n"
    "To type freely, use a group with only you in it."
)


def ask_owner(draft: Draft, interview: Interview) -> str:
    if interview.given("owner") is not None or not draft.value("owner"):
        question = "Your own Signal number, with + and country code"
        draft.update(owner=interview.ask("owner", question, values.phone_number))
    return str(draft.value("owner"))


def ask_chat(draft: Draft, interview: Interview) -> str | None:
    """Settle the numbers, and return the name of a group to create."""
    if ask_owner(draft, interview) == draft.saved_value("owner"):
        click.echo(f"Your number is {draft.value('owner')}. To change it, add --owner NUMBER.")
    is_settled = draft.saved_value("owner") or interview.given("source")
    may_ask = interview.has_terminal and not is_settled
    if may_ask and not (draft.value("bot") or interview.given("no_bot")):
        click.echo(_BOT_CHOICE)
        question = "The bot's number, or Enter for Note to Self"
        draft.update(bot=interview.ask("bot", question, values.phone_number, default="") or None)
    if draft.value("group") and any(draft.value(k) != draft.saved_value(k) for k in _NUMBERS):
        _leave_old_group(draft, interview)
    if interview.given("create_group") is None:
        if not may_ask or draft.value("bot") or draft.value("group") or interview.given("no_group"):
            return None
        click.echo(_GROUP_CHOICE)
    elif draft.value("group"):
        click.echo("Keeping the group that is set up. To replace it, run with --no-group first.")
        return None
    question = "A name for such a group, or Enter for none"
    return interview.ask("create_group", question, _group_name, default="") or None


def _leave_old_group(draft: Draft, interview: Interview) -> None:
    """It was made for other numbers."""
    if draft.saved_value("owner") and not interview.given("group"):
        click.echo(f"The numbers are new, so this leaves out --group {draft.value('group')}")
        draft.update(group=None)


def _group_name(text: str) -> str:
    if not (0 < len(name := text.strip()) <= 32 and name.isprintable()):
        raise ValueError("a name of 1 to 32 characters, on one line")
    return name


def settle(draft: Draft, interview: Interview, group_name: str | None) -> None:
    """Queued replies may be lost meanwhile, but they are from the chat that is being left."""
    config, wait = SignalConfig(draft.config()), interview.given("test_wait")
    is_pairing = bool(interview.given("pair"))
    needs_code = confirming.is_needed(draft, _recipient) or (is_pairing and bool(config.bot))
    if not (needs_code or is_pairing or group_name):
        return
    identities = _identities(draft, is_pairing, needs_code)
    channel = open_signal(draft.home, config, identities)
    with confirming.connected(draft, channel, partial(_explain, draft)) as news:
        if needs_code or (group_name and not channel.has_met_owner()):
            _challenge(channel, news, draft, is_pairing, wait)
            identities.replace_owner(identities.owner)
        if group_name:
            draft.update(group=channel.create_group(group_name))
        if draft.is_changed:
            draft.save()  # at once, so that no later run makes a second group
        if group_name:
            group = draft.value("group")
            click.echo(f"Created the group {group_name}. Its id, for --group, is {group}")
            _wait_to_join(channel, news, group, wait)


def _explain(draft: Draft, error: ChannelError) -> str:
    """The usual advice for an unknown number is about settings that have been saved."""
    owner = draft.value("owner")
    if error.name == "UnknownOwner":
        cause = f"Signal does not know the owner's number, {owner}."
    elif error.name == "ServerError" and draft.value("bot"):  # the REST API may give no reason
        cause = f"{error} It also fails if Signal does not know your number, {owner}."
    else:
        return str(error)
    return (
        f"{cause} {retrying.with_other_owner(draft)} If your phone's privacy settings keep people "
        f"from finding it, run {retrying.command(draft, pair=True)}."
    )


def _recipient(config: Config) -> dict[str, object]:
    """Note to Self, being the owner's, has none."""
    own = SignalConfig(config)
    keys = {"owner": own.owner if own.bot else None, "group": own.group}
    return {key: value for key, value in keys.items() if value}


def _identities(draft: Draft, is_pairing: bool, needs_code: bool) -> Identities:
    """An owner who is known stays known, unless --pair puts that in doubt."""
    config = SignalConfig(draft.config())
    known = Identities(draft.home, config.owner)
    if not config.bot:
        if is_pairing:
            known.replace_owner(None)  # on their own number, they are whoever has the account
        return known
    if not is_pairing:
        known.load()
    return Claimant(draft.home, config.owner) if needs_code and not known.owner else known


def _challenge(
    channel: SignalChannel, news: Iterator[News], draft: Draft, is_pairing: bool, wait: float
) -> None:
    config = SignalConfig(draft.config())
    remedy = f"{retrying.with_other_owner(draft)} Otherwise run setup again."
    recipient = f"{config.owner} in the group {config.group}" if config.group else config.owner
    if is_pairing and config.bot:  # the bot may be unable to write first
        chat = "the relay's group" if config.group else config.bot
        instruction = f"From your phone, send {chat}"
        confirming.expect_code(channel, news, instruction, recipient, wait, remedy)
    else:
        confirming.challenge(channel, news, recipient, wait, remedy)


def _wait_to_join(channel: SignalChannel, news: Iterator[News], group: str, wait: float) -> None:
    """A bot can add only someone who has shared their profile with it. Others it invites."""
    if channel.is_owner_in(group):
        return
    click.echo("Accept the group's invitation on your phone.")
    # signal-cli learns of that only while someone receives.
    threading.Thread(target=_discard, args=(news,), daemon=True).start()
    if not system.wait_for(lambda: channel.is_owner_in(group), wait, every=1):
        raise click.ClickException("It was not accepted in time. Do so, and run setup again.")


def _discard(news: Iterator[News]) -> None:
    with suppress(ChannelError):
        deque(news, maxlen=0)
