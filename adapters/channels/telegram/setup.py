"""Telegram's part in `setup` and `doctor`: the bot's token, and the chat."""

import re
import secrets
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

import click

from relay_fsm.adapters.web import is_exposed
from relay_fsm.adapters.wire import at, number_at, text_at
from relay_fsm.cli import EXPOSED, desk, doctor
from relay_fsm.cli.doctor import Finding, Status, Trial, allowing, asking
from relay_fsm.cli.setup import ChannelSetup, Imported, Settings, confirming, read_as, require
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview, Unanswerable, show_qr
from relay_fsm.config import Config
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError
from . import TelegramConfig, read_bot_token, read_user_id
from .api import BotApi
from .channel import open_telegram

LONGEST_TOKEN = 1000  # bytes that are read of its file

_PRIVACY = (
    "Chats with a Telegram bot are not end-to-end encrypted: Telegram can read every prompt, "
    "with its commands and code."
)
_SIGNAL_ONLY = ("allowed_contacts", "allowed_groups", "bridge_enabled")
_QUESTION = "The token from @BotFather"

LONG_POLL = 10  # seconds
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike
_LENGTH = 10  # 49 bits

_NOT_THE_CODE = "A message came without that code. Still waiting…"
_NOT_A_PERSON = "That came anonymously, so nobody could answer. Send it under your own name."


# cc-remote-approval's keys, with ours.
_RENAMED = {
    "stop_wait_seconds": "listen",
    **{key: key for key in ("bot_token", "chat_id", "escalation_seconds", "elicitation_timeout")},
    **{key: key for key in ("context_turns", "context_max_chars")},
    **{key: key for key in ("stop_hook_enabled", "session_hint_enabled")},
}
# Its defaults, where ours differ. It waited three days for an answer, yet `wait` is left unset: a
# prompt beside its dialog waits long anyway, and a long `wait` would hold up those that hide one.
_ITS_DEFAULTS = {"escalation_seconds": 20, "elicitation_timeout": 60, "listen": 180}


class TelegramSetup(ChannelSetup):
    name = "telegram"
    summary = "A Telegram bot. Its chats are not end-to-end encrypted"
    options = (
        click.Option(["--token-file"], metavar="FILE", help="Holds the bot's token; - is stdin."),
        click.Option(["--chat-id"], metavar="ID", help="The Telegram chat, in place of pairing."),
        click.Option(["--user-id"], metavar="ID", help="Your Telegram id, if that is a group."),
    )
    shares = ("pair", "api_url")
    exclusive = (("pair", "chat_id"), ("pair", "user_id"))
    imports = ("cc-remote-approval",)

    def convert(self, document: Settings, draft: Draft, interview: Interview) -> Imported | None:
        if not document.keys() & {"channel_type", *_RENAMED}:
            return None
        require(document, "bot_token", "chat_id")
        # An `api_url` that was there for another channel must not get the token.
        settings: Settings = {"channel_type": "telegram", "api_url": None, "user_id": None}
        for key, ours in _RENAMED.items():
            if document.get(key) is not None:
                settings[ours] = read_as(document, key, ours)
        left_out = [key for key in document if key not in (*_RENAMED, "channel_type")]
        return Imported("cc-remote-approval", settings, left_out, _ITS_DEFAULTS)

    def adopt(self, draft: Draft) -> None:
        if group := draft.value("group"):
            click.echo(f"Signal groups are not for Telegram, so this leaves out --group {group}")
        draft.update(group=None)

    def set_up(self, draft: Draft, interview: Interview) -> None:
        if keys := [f"`{key}`" for key in _SIGNAL_ONLY if draft.value(key)]:  # said before pairing
            raise click.ClickException(
                f"Remove from config.json what needs Signal: {', '.join(keys)}."
            )
        click.echo(_PRIVACY)
        if (url := draft.value("api_url")) and is_exposed(url):
            click.echo(EXPOSED)
        if file := interview.given("token_file"):
            draft.update(bot_token=_read_token(file))
        api, name = _find_bot(draft, interview)
        click.echo(f"Found the bot @{name}.")
        if interview.given("pair") or not _reaches_chat(api, draft, interview):
            chat, user = pair(draft.home, api, name, interview)
            draft.update(chat_id=chat, user_id=user if chat < 0 else None)
            draft.proven |= {"chat_id", "user_id"}
        if draft.value("chat_id") < 0:
            click.echo("Every member of that group can read the prompts. Only you can answer them.")
        if confirming.is_needed(draft, _recipient):
            _confirm(draft, api, interview.given("test_wait"))

    def check(self, home: Home, config: Config) -> Iterable[Finding]:
        config = TelegramConfig(config)
        api = BotApi(config.bot_token, config.api_url)
        yield from doctor.address(config)
        try:
            api.username()
        except ChannelError as error:
            yield Finding("bot", Status.FAIL, str(error))
            yield from doctor.skipped("chat")
            return
        yield Finding("bot", Status.OK, "Telegram accepts its token.")
        try:
            api.check_chat(config.chat_id)
        except ChannelError as error:
            yield Finding("chat", Status.FAIL, str(error))
        else:
            yield Finding(
                "chat", Status.OK, "The bot may write there. It is not end-to-end encrypted."
            )

    def trials(self, config: Config) -> Sequence[Trial]:
        in_group = TelegramConfig(config).chat_id < 0
        no_reactions = (
            "Make the bot an administrator of the group." if in_group else "Use the buttons."
        )
        return (
            allowing(
                "button", "Tap Allow.", "Run `relay-fsm setup --pair` to find your chat again."
            ),
            allowing("quote", "Hold this message, choose Reply, and send y.", "Use the buttons."),
            allowing("reaction", "React to this message with 👍.", no_reactions),
            asking("option", "Tap Yes.", "Reply to the question with a number instead."),
            asking(
                "outcome",
                "Have the prompts before this one lost their buttons?",
                "This is harmless: an old button only gets a notice.",
            ),
            asking(
                "notification", "With this chat closed, did they notify you?", "Unmute the chat."
            ),
            doctor.long_message(
                "Tap Allow if every part is whole and full.txt opens. If not, Deny."
            ),
        )


def _recipient(config: Config) -> dict[str, object]:
    own = TelegramConfig(config)
    return {"chat_id": own.chat_id, "user_id": own.user_id or own.chat_id}


def _confirm(draft: Draft, api: BotApi, wait: float) -> None:
    channel = open_telegram(draft.home, TelegramConfig(draft.config()))
    with confirming.connected(draft, channel) as news:
        confirming.challenge(channel, news, f"the Telegram chat {draft.value('chat_id')}", wait)
        channel.close()
        discard_updates(api)  # or the desk would take the code for a reply
        draft.save()


def _read_token(file: str) -> str:
    """No message names the file, since people put the token itself there."""
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as source:
            return read_bot_token(source.read(LONGEST_TOKEN).decode("utf-8-sig"))
    except OSError as error:
        advice = "It takes a file that holds the token, or - for standard input."
        raise click.ClickException(f"--token-file: {error.strerror}. {advice}") from None
    except UnicodeDecodeError:
        raise click.ClickException("--token-file is not saved as UTF-8") from None
    except ValueError as error:
        raise click.ClickException(f"--token-file must hold only {error}") from None


def _find_bot(draft: Draft, interview: Interview) -> tuple[BotApi, str]:
    """At a terminal, a token that Telegram refuses is asked for again."""
    if not draft.value("bot_token"):
        click.echo("In Telegram, send /newbot to @BotFather. Each computer needs its own bot.")
        _ask_token(draft, interview)
    while True:
        api = BotApi(draft.value("bot_token"), draft.value("api_url"))
        try:
            return api, api.username()
        except ChannelError as error:
            if error.name != "BadToken" or not interview.has_terminal:
                raise
            click.echo(error)
        _ask_token(draft, interview)


def _ask_token(draft: Draft, interview: Interview) -> None:
    if not interview.has_terminal:
        raise Unanswerable("--token-file", _QUESTION)
    question = f"{_QUESTION} (not shown)"
    draft.update(bot_token=interview.ask("token", question, read_bot_token, secret=True))


def _reaches_chat(api: BotApi, draft: Draft, interview: Interview) -> bool:
    """False if there is none, or if the one that was set up has gone."""
    if not (chat := draft.value("chat_id")):
        return False
    if chat > 0 and chat != draft.saved_value("chat_id") and not interview.given("user_id"):
        draft.update(user_id=None)  # it was for a group
    if chat < 0 and not draft.value("user_id"):
        question = "That chat is a group, where only you may answer. Your Telegram user id"
        draft.update(user_id=interview.ask("user_id", question, lambda t: str(read_user_id(t))))
    try:
        api.check_chat(chat)
    except ChannelError as error:
        if error.name not in ("UnknownChat", "GroupMoved"):
            raise
        if interview.given("chat_id"):
            raise click.ClickException(f"{error} --pair finds the chat for you.") from None
        click.echo("The bot no longer knows the chat in these settings.")
        return False
    return True


def pair(home: Home, api: BotApi, bot: str, interview: Interview) -> tuple[int, int]:
    """The ids of the chat in which a one-time code comes, and of its sender. Anyone may write."""
    code = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
    with desk.stopped(home):  # a bot has one reader
        after = _skip_backlog(api)
        _invite(bot, code, interview)
        deadline = time.monotonic() + interview.given("pair_wait")
        while (left := deadline - time.monotonic()) > 0:
            batch = api.updates(after, wait=min(LONG_POLL, int(left) + 1))
            after = batch[-1][0] if batch else None
            messages = [message for _, update in batch if (message := at(update, "message"))]
            with_code = [message for message in messages if _gives(message, code)]
            if found := next(filter(None, map(_parties, with_code)), None):
                api.updates(after, wait=0)  # or the desk would take the code for a reply
                click.echo("Paired.")
                return found
            if any(text_at(message, "text") for message in messages):
                click.echo(_NOT_A_PERSON if with_code else _NOT_THE_CODE)
    raise click.ClickException("The code did not come in time. Run setup again for a new one.")


def discard_updates(api: BotApi) -> None:
    """Have Telegram forget what has come so far."""
    api.updates(_skip_backlog(api), wait=0)


def _skip_backlog(api: BotApi) -> int | None:
    """It also shows a webhook before anyone has picked up their phone."""
    batch = api.updates(after=None, wait=0)
    return batch[-1][0] if batch else None


def _invite(bot: str, code: str, interview: Interview) -> None:
    link = f"https://t.me/{bot}?start={code}"
    click.echo("\nScan this with your phone's camera, and press Start:\n")
    show_qr(link, interview.given("qr_file"))
    click.echo(f"Or open {link}")
    click.echo(f"Or send this to the bot, or to a group that it is in: /start@{bot} {code}")
    click.echo("Whoever sends the code first will approve your prompts. Waiting for it…")


def _gives(message: object, code: str) -> bool:
    is_borrowed = at(message, "forward_origin") or at(message, "via_bot")
    said = re.sub(r"^/start(@\w+)?", "", text_at(message, "text").strip().lower())
    return not is_borrowed and said.strip() == code


def _parties(message: object) -> tuple[int, int] | None:
    """None for a group's anonymous administrators, who all share one sender."""
    chat, user = at(message, "chat", "id"), number_at(message, "from", "id")
    is_shared = at(message, "sender_chat") or at(message, "from", "is_bot")
    return (chat, user) if isinstance(chat, int) and user and not is_shared else None
