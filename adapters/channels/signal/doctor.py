"""What `doctor` checks on Signal, and what `--phone` tries there."""

from collections.abc import Iterator

from relay_fsm.adapters import system
from relay_fsm.cli.doctor import Finding, Status, Trial, address, allowing, asking, long_message
from relay_fsm.core.display.safety import snippet
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError
from . import SignalConfig, enrolment
from .backend import Timeouts
from .identities import Identities
from .rest_api import RestApi
from .signal_cli import Port

SHARED_SERVER = (
    "The server holds your own account, so any program that reaches it can answer as you. "
    "Give the bot a server of its own."
)


def check_signal_cli(home: Home, config: SignalConfig) -> Iterator[Finding]:
    try:
        if config.port and Port(config.port).is_served():
            yield _daemon_on_port(config, config.port)
        else:
            _, version = enrolment.find_program(config.signal_cli)
            yield Finding("signal-cli", Status.OK, f"Version {version}.")
    except ChannelError as error:
        yield Finding("signal-cli", Status.FAIL, str(error))
    if _old_desk_runs(home):
        detail = (
            "signal-plugin-cc's desk still runs, and answers in the chat. "
            "End it: `pgrep -fl relay.py` finds it."
        )
        yield Finding("old desk", Status.FAIL, detail)


def _daemon_on_port(config: SignalConfig, port: int) -> Finding:
    version = enrolment.version_on_port(port)
    if {config.owner, config.bot} <= set(enrolment.accounts_of(enrolment.on_port(port)) or ()):
        detail = (
            f"The daemon on port {port} holds your account as well as the bot's, so any program "
            "can answer as you. Give the bot a daemon of its own."
        )
        return Finding("signal-cli", Status.FAIL, detail)
    return Finding("signal-cli", Status.OK, f"Version {version}, on port {port}.")


def _old_desk_runs(home: Home) -> bool:
    path = home.root / "desk.lock"  # ours is in run/
    return path.exists() and system.is_locked(path)


def check_rest(config: SignalConfig) -> Iterator[Finding]:
    yield from address(config)
    as_owner = RestApi(config.api_url or "", config.owner, Timeouts())
    try:
        about, is_shared = as_owner.about(), config.bot and as_owner.has_account()
    except ChannelError as error:
        yield Finding("server", Status.FAIL, str(error))
        return
    way = "by WebSocket" if about.streams else "by polling"
    detail = f"Version {snippet(about.version, 20) or 'unknown'}. Replies come {way}."
    yield Finding("server", *((Status.FAIL, SHARED_SERVER) if is_shared else (Status.OK, detail)))


def check_owner(home: Home, config: SignalConfig) -> Finding:
    """After the desk has connected, which may be when it finds out."""
    identities = Identities(home, config.owner)
    try:
        identities.load()
    except ChannelError as error:
        return Finding("owner", Status.FAIL, str(error))
    if identities.owner:
        return Finding("owner", Status.OK, "Your Signal account is known, and only it can answer.")
    detail = "Your Signal account is not known yet. Run `relay-fsm setup --pair` to confirm it."
    return Finding("owner", Status.WARN, detail)


def trials(config: SignalConfig) -> tuple[Trial, ...]:
    use_a_bot = "" if config.bot else " If it stays silent, use `relay-fsm setup --bot NUMBER`."
    font = "" if config.api_url else ", in a fixed-width font,"  # the REST API sends no styles
    private = asking(
        "members",
        "Is this group free of anyone who should not read your prompts?",
        "Remove them, or run `relay-fsm setup --no-group`.",
    )
    closed_poll = asking(
        "closed poll",
        "Is the poll before this one shown as ended?",
        "This is harmless: a vote in an old poll only gets a notice.",
    )
    outcome = asking(
        "outcome",
        "Does the first test message now end with a ✓?",
        "Update Signal on the phone, or you will not see how a prompt ended.",
    )
    return (
        allowing("reaction", "React to this message with 👍.", "Answer by replying instead."),
        allowing(
            "new reaction",
            "React with ❤️, then change that reaction to 👍.",
            "Remove a reaction before you give another, or reply.",
        ),
        allowing(
            "quote",
            "Swipe this message to reply to it, and send y.",
            "Start replies with the prompt's tag instead.",
        ),
        asking("vote", "Tap Yes in the poll.", "Update Signal on the phone, or send numbers."),
        outcome if config.bot else closed_poll,
        asking(
            "notification",
            "With this chat closed, did the messages notify you?",
            f"Unmute the chat.{use_a_bot}",
        ),
        asking(
            "quiet",
            "Did each ✓ come without a notification?",
            "This is harmless, but the phone will ring more than it needs to.",
        ),
        asking(
            "edit",
            "Send “status”, edit it to “1”, then delete it. "
            "Were you told that edits change nothing?",
            "Never correct an answer by editing it; send a new message.",
        ),
        long_message(f"Send y if every part is whole{font} and full.txt opens. If not, n."),
        *([private] if config.group else []),
    )
