"""Giving a back end the account: by linking it with a QR code, or by registering a bot's number."""

import math
import os
import re
from collections.abc import Callable

import click

from relay_fsm.adapters import system
from relay_fsm.adapters.web import is_exposed
from relay_fsm.cli import EXPOSED, desk
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview, show_qr
from relay_fsm.config import values
from relay_fsm.core.display.safety import snippet
from relay_fsm.ports import ChannelError
from .. import SignalConfig, enrolment, linking
from ..backend import Timeouts
from ..doctor import SHARED_SERVER
from ..enrolment import DEVICE_NAME, Enrolment, enrolling, has_account, refused
from ..identities import Identities
from ..rest_api import RestApi
from ..signal_cli import Port
from . import chat, retrying

USUAL_ADDRESS = "http://127.0.0.1:8080"  # as in docs/compose.yaml

_UNWATCHED = (
    "If the server's first sync after the scan fails or is cut short, signal-cli deletes the "
    "contacts and groups that the account's devices share, and setup cannot prevent that here. "
    "Link only on a steady connection, and leave the server running for some minutes."
)

QR_LIFE = 90  # seconds, after which Signal's server ends a code

Show = Callable[[str], None]

_UNFINISHED = (
    "That link will never be used, so your account is unharmed. Remove relay-fsm from the phone's "
    "linked devices"
)


def set_up_signal_cli(draft: Draft, interview: Interview) -> None:
    _find_program(draft)
    group_name = chat.ask_chat(draft, interview)
    _provide_account(draft, interview)
    chat.settle(draft, interview, group_name)


def _provide_account(draft: Draft, interview: Interview) -> None:
    config = SignalConfig(draft.config())
    number = config.bot or config.owner
    if not draft.is_changed and desk.is_connected(draft.home):
        click.echo(f"The relay is connected as {number}.")
        return
    click.echo("Starting signal-cli…")
    program, port = config.signal_cli, config.port
    with desk.stopped(draft.home):
        if has_account(draft.home, program, port, number):
            click.echo(f"signal-cli has the account {number} already.")
        elif config.bot is None and port and Port(port).is_served():
            raise click.ClickException(
                f"The signal-cli on port {port} lacks the account {number}. "
                f"{retrying.with_other_owner(draft)} If not, linking through that signal-cli "
                "could delete your contacts and groups, since setup cannot watch its first sync. "
                "Stop it, and run setup again."
            )
        elif config.bot is None:
            link_here(draft, interview)
        elif config.bot == draft.saved_value("owner"):
            raise click.ClickException(
                f"{number} has been your own number here, and registering it would sign your "
                "phone out of Signal. Are --owner and --bot the wrong way round?"
            )
        else:
            click.echo(f"signal-cli lacks the account {number}. {retrying.with_other_bot(draft)}")
            with enrolling(draft.home, program, port) as signal:
                register(signal, number, interview)


def _find_program(draft: Draft) -> None:
    if (port := draft.value("port")) and Port(port).is_served():
        click.echo(f"Found signal-cli {enrolment.version_on_port(port)} on port {port}.")
        return
    path, version = enrolment.find_program(draft.value("signal_cli") or "signal-cli")
    click.echo(f"Found signal-cli {version}.")
    if draft.is_new:  # a client that starts from the Dock has another PATH
        draft.update(signal_cli=os.path.abspath(path))


def set_up_rest(draft: Draft, interview: Interview) -> None:
    if not draft.value("api_url"):
        usual = USUAL_ADDRESS if interview.has_terminal else None
        question = "The address of signal-cli-rest-api"
        draft.update(api_url=interview.ask("api_url", question, values.address, default=usual))
    if is_exposed(url := draft.value("api_url")):
        click.echo(EXPOSED)
    group_name = chat.ask_chat(draft, interview)
    config = SignalConfig(draft.config())
    number = config.bot or config.owner
    api = RestApi(url, number, Timeouts())
    click.echo(f"Found signal-cli-rest-api {snippet(api.about().version, 20)}.")
    if config.bot and config.owner in api.accounts():
        raise click.ClickException(f"{SHARED_SERVER} Or use your own number, with --no-bot.")
    if api.has_account():
        click.echo(f"It has the account {number} already.")
    else:
        _link(api, draft, interview)
    chat.settle(draft, interview, group_name)


def _link(api: RestApi, draft: Draft, interview: Interview) -> None:
    config = SignalConfig(draft.config())
    if before := api.accounts():
        listed = snippet(", ".join(sorted(before)), 200)
        advice = retrying.with_account(draft, listed if len(before) == 1 else retrying.UNKNOWN)
        click.echo(f"It has {listed}, but not {config.bot or config.owner}. {advice}")
    if config.bot:
        click.echo("If no phone has the bot's number, register it at the server's /v1/register.")
    click.echo(_UNWATCHED)
    if not interview.confirm("link", "Link through this server all the same?", default=False):
        raise click.ClickException("Nothing was linked. `--channel signal-cli` links safely.")

    def scan(show: Show) -> str:
        """The server does not say when a code has expired."""
        show(api.link(DEVICE_NAME))
        wait = min(interview.given("pair_wait"), QR_LIFE)
        linked = system.wait_for(lambda: api.accounts() - before, wait, Timeouts.between_polls)
        if not linked:
            raise refused("NotScanned")
        return snippet(min(linked), 20)

    link(draft, interview, scan)


def clear_leftovers() -> None:
    """An interrupted link leaves an account's keys behind, whichever channel is chosen next."""
    if linking.clear_leftovers():
        click.echo(f"An earlier setup ended while it was linking. {_UNFINISHED}.")


def link(draft: Draft, interview: Interview, scan: Callable[[Show], str]) -> None:
    """`scan` shows one code, and returns the number of the phone that scans it."""
    config = SignalConfig(draft.config())
    number = config.bot or config.owner

    def show(address: str) -> None:
        phone = f"the phone that has {number}" if config.bot else "your phone"
        click.echo(f"\nOn {phone}, open Signal's Settings, then Linked devices, and scan this:\n")
        show_qr(address, interview.given("qr_file"))
        click.echo("Waiting for the scan…")

    for codes_left in reversed(range(math.ceil(interview.given("pair_wait") / QR_LIFE))):
        try:
            linked = scan(show)
            break
        except ChannelError as error:
            if error.name != "NotScanned" or not codes_left:
                raise
            click.echo("That code has expired. Here is a new one.")
    if linked != number:
        retry = retrying.with_account(draft, linked)
        if config.api_url:  # a server keeps the link, and lists it even once the phone removes it
            advice = f"{retry} Otherwise remove relay-fsm from that phone's linked devices."
        else:
            advice = f"Remove relay-fsm from its linked devices. {retry}"
        raise click.ClickException(
            f"The phone that scanned the code has the number {linked}, not {number}. {advice}"
        )
    if not config.bot:
        Identities(draft.home, number).replace_owner(None)  # the scan has shown whose it is now
    click.echo(f"Linked to {number}.")


def link_here(draft: Draft, interview: Interview) -> None:
    """With a signal-cli that the relay runs, and whose first sync it can therefore watch."""
    config = SignalConfig(draft.config())
    is_syncing = False

    def scanned() -> None:
        nonlocal is_syncing
        is_syncing = True
        click.echo("Scanned. signal-cli is reading your contacts and groups…")

    try:
        link(
            draft,
            interview,
            lambda show: linking.link(config.signal_cli, config.owner, show, scanned),
        )
    except (KeyboardInterrupt, SystemExit):
        if is_syncing:
            click.echo(f"\nLinking was interrupted. {_UNFINISHED}, and run setup again.")
        raise


PROFILE_NAME = "Claude"

_CAPTCHA_HELP = (
    "Solve one at https://signalcaptchas.org/registration/generate.html, then right-click "
    '"Open Signal" and copy the link.'
)


def register(signal: Enrolment, number: str, interview: Interview) -> None:
    if interview.given("code") is None:
        click.echo(f"Registering {number} signs out any phone that uses it for Signal.")
        if not interview.confirm("register", "Register it?", default=False):
            raise click.ClickException("Nothing was registered. --no-bot uses your own number.")
        _request_code(signal, number, interview)
        if number in signal.accounts():
            click.echo(f"Signal has reactivated {number}, which needs no code.")
            return
        way = "a call" if interview.given("voice") else "SMS"
        click.echo(f"Signal is sending a code to {number} by {way}.")
    # Asked first, since a later run would find the account working and ask nothing.
    name = interview.ask("profile_name", "The bot's name in your chats", default=PROFILE_NAME)
    is_locked = _verify(signal, number, interview)
    click.echo(f"Registered {number}.")
    try:
        signal.call("updateProfile", account=number, givenName=name)
        question = "A PIN, so that nobody else can register the number (Enter for none)"
        if not is_locked and (pin := interview.ask("pin", question, default="", secret=True)):
            signal.call("setPin", account=number, pin=pin)
    except ChannelError as error:
        click.echo(
            f"The name or PIN was not set. {error} After `relay-fsm stop`, signal-cli's "
            "`updateProfile` and `setPin` set them."
        )


def _request_code(signal: Enrolment, number: str, interview: Interview) -> None:
    voice = bool(interview.given("voice"))
    captcha = _ask_captcha(interview) if interview.given("captcha") else None
    while True:
        try:
            signal.call("register", account=number, captcha=captcha, voice=voice)
        except ChannelError as error:
            if error.name not in ("CaptchaNeeded", "BadCaptcha"):
                raise
            click.echo(f"{error} {_CAPTCHA_HELP}")
            captcha = _ask_captcha(interview)
        else:
            return


def _verify(signal: Enrolment, number: str, interview: Interview) -> bool:
    """Return whether the number has a registration lock."""
    code, pin = _ask_code(interview), None
    while True:
        try:
            signal.call("verify", account=number, verificationCode=code, pin=pin)
        except ChannelError as error:
            if error.name == "AlreadyRegistered":
                return pin is not None
            if error.name not in ("BadCode", "PinNeeded", "BadPin"):
                raise
            click.echo(error)
            if error.name == "BadCode":
                code = _ask_code(interview)
            else:
                pin = interview.ask("pin", "The number's Signal PIN", secret=True)
        else:
            return pin is not None


def _ask_captcha(interview: Interview) -> str:
    return interview.ask("captcha", "The signalcaptcha:// link", lambda text: text.strip(" \n'\""))


def _ask_code(interview: Interview) -> str:
    return interview.ask("code", "The code that Signal sent", _code)


def _code(text: str) -> str:
    digits = re.sub(r"[\s-]", "", text)
    if not re.fullmatch("[0-9]{6}", digits):
        raise ValueError("six digits")
    return digits
