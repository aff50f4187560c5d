"""Proving that a new recipient is the person at this terminal, before anything is saved.

A mistyped number or id may be a stranger's, who would get every prompt and could approve it. Any
stranger may answer a message, so it takes a code that only the terminal shows.
"""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import closing

import click

from relay_fsm.adapters.telegram.api import BotApi
from relay_fsm.cli.setup import pairing
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.wiring import open_channel
from relay_fsm.config import Config
from relay_fsm.core.chat import Message, Reply
from relay_fsm.core.display.text import Text
from relay_fsm.ports import Channel, ChannelError, Link, News

DIGITS = 6
TRIES = 5

_REQUEST = (
    "To finish setting up relay-fsm, reply to this with the code in your terminal. "
    "If you are not setting it up, someone mistyped; please ignore this."
)


def is_needed(draft: Draft) -> bool:
    before, after = _recipient(draft.saved_config()), _recipient(draft.config())
    return any(after[key] != before.get(key) for key in after.keys() - draft.proven)


def _recipient(config: Config | None) -> dict[str, object]:
    """The keys that say who reads and answers. Note to Self, being the owner's, has none."""
    if config is None:
        return {}
    if config.channel_type == "telegram":
        return {"chat_id": config.chat_id, "user_id": config.user_id or config.chat_id}
    keys = {"owner": config.owner if config.bot else None, "group": config.group}
    return {key: value for key, value in keys.items() if value}


def confirm(draft: Draft, wait: float) -> None:
    """Raise unless the code comes back. The desk must be stopped, as a chat has one reader."""
    config = draft.config()
    click.echo("Connecting, to check that the chat is yours…")
    try:
        with closing(open_channel(draft.home, config)) as channel:
            _challenge(channel, _name(config), wait)
        if config.channel_type == "telegram":  # or the desk would take the code for a reply
            pairing.discard_updates(BotApi(config.bot_token, config.api_url))
    except (ChannelError, click.ClickException) as error:
        raise click.ClickException(f"{error} The new settings are not saved.") from None
    click.echo("Confirmed.")


def _name(config: Config) -> str:
    if config.channel_type == "telegram":
        return f"the Telegram chat {config.chat_id}"
    return f"{config.owner} in the group {config.group}" if config.group else config.owner


def _challenge(channel: Channel, recipient: str, wait: float) -> None:
    code = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
    news = channel.listen()
    next((item for item in news if item is Link.CONNECTED), None)
    channel.send(Message(Text(_REQUEST)))
    click.echo(f"Sent a message to {recipient}. It may be under message requests.")
    click.echo(f"Reply to it from your phone with this code: {code}")
    deadline = threading.Timer(wait, channel.hang_up)
    deadline.daemon = True
    deadline.start()
    try:
        has_come = _comes(code, news)
    finally:
        deadline.cancel()
    if not has_come:
        advice = f"If you got no message, check that {recipient} is you. Then run setup again."
        raise click.ClickException(f"The code did not come in time. {advice}")


def _comes(code: str, news: Iterator[News]) -> bool:
    """Only what could have been the code uses up a try."""
    wrong = 0
    for reply in (item for item in news if isinstance(item, Reply)):
        said = re.sub(r"[\s.-]", "", reply.text)
        if said == code:
            return True
        wrong += len(said) == DIGITS and said.isdigit()
        if wrong == TRIES:
            raise click.ClickException(f"{TRIES} wrong codes came. Run setup again for a new one.")
        click.echo(
            f"A reply came that is not the code. If it was yours, send {code}. If not, the chat "
            "is someone else's: press Ctrl-C, and check what you typed."
        )
    return False
