"""Proving that a new recipient is the person at this terminal, before anything is saved.

A mistyped number or id may be a stranger's, who would get every prompt and could approve it. Any
stranger may answer a message, so it takes a code that only the terminal shows.
"""

import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import click

from relay_fsm.cli import desk
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.config import Config
from relay_fsm.core.chat import Message, Reply
from relay_fsm.core.display.text import Text
from relay_fsm.ports import Channel, ChannelError, Link, News, Unreadable

DIGITS = 6
TRIES = 5

_REQUEST = (
    "To finish setting up relay-fsm, reply to this with the code in your terminal. "
    "If you are not setting it up, someone mistyped; please ignore this."
)
_AGAIN = "Then run setup again."


def is_needed(draft: Draft, recipient: Callable[[Config], dict[str, object]]) -> bool:
    """`recipient` gives the keys that say who reads and answers."""
    saved, config = draft.saved_config(), draft.config()
    before = recipient(saved) if saved and saved.channel_type == config.channel_type else {}
    after = recipient(config)
    return any(after[key] != before.get(key) for key in after.keys() - draft.proven)


@contextmanager
def connected(
    draft: Draft, channel: Channel, explain: Callable[[ChannelError], str] = str
) -> Iterator[Iterator[News]]:
    """The news of a channel that is opened for settings which are not saved yet."""
    click.echo("Connecting…")
    try:
        with desk.stopped(draft.home), closing(channel):  # a chat has one reader
            news = channel.listen()
            next((item for item in news if item is Link.CONNECTED), None)
            yield news
    except (ChannelError, click.ClickException) as error:
        unsaved = " The new settings are not saved." if draft.is_changed else ""
        advice = explain(error) if isinstance(error, ChannelError) else error
        raise click.ClickException(f"{advice}{unsaved}") from None


def challenge(
    channel: Channel, news: Iterator[News], recipient: str, wait: float, remedy: str = _AGAIN
) -> None:
    """Raise unless the code comes back. `remedy` says how to name another recipient."""
    channel.send(Message(Text(_REQUEST)))
    click.echo(f"Sent a message to {recipient}. It may be under message requests.")
    expect_code(channel, news, "Reply to it from your phone with", recipient, wait, remedy)


def expect_code(
    channel: Channel,
    news: Iterator[News],
    instruction: str,
    recipient: str,
    wait: float,
    remedy: str = _AGAIN,
) -> None:
    code = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
    click.echo(f"{instruction} this code: {code}")
    deadline = threading.Timer(wait, channel.hang_up)
    deadline.daemon = True
    deadline.start()
    try:
        has_come = _comes(code, news)
    finally:
        deadline.cancel()
    if not has_come:
        advice = f"If you got no message, check that {recipient} is you. {remedy}"
        raise click.ClickException(f"The code did not come in time. {advice}")
    click.echo("Confirmed.")


def _comes(code: str, news: Iterator[News]) -> bool:
    """Only what could have been the code uses up a try."""
    wrong = 0
    for item in news:
        if isinstance(item, Unreadable):
            click.echo(item.advice)
        if not isinstance(item, Reply):
            continue
        said = re.sub(r"[\s.-]", "", item.text)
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
