"""signal-cli as `setup` and `doctor` use it: its version and accounts, and registering a bot.

Nothing here subscribes, so whatever is queued stays at the server for the desk. Registering is done
through a daemon, so that no captcha, code or PIN is on a command line.
"""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from relay_fsm.adapters import system
from relay_fsm.adapters.wire import at, list_at, text_at
from relay_fsm.core.wording import age
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError
from . import failures, rpc
from .backend import Timeouts
from .daemon import trouble_in
from .program import command_of
from .rpc import HttpTransport
from .signal_cli import Port, own_daemon

DEVICE_NAME = "relay-fsm"
CALL_TIME = 90.0  # a new account makes and uploads its keys
_LOST = ("UnknownAccount", "RelinkNeeded")  # how a start fails for want of an account

# By method: words in signal-cli's error, and the refusal that they mean. The first match counts.
_SIGNS = {
    "startLink": {"timed out": "Unreachable", "link request error": "Unreachable"},
    "finishLink": {
        "already exists": "AlreadyLinked",
        "statuscode: 409": "Outdated",
        "missingcapabilities": "Outdated",
        "statuscode: 411": "TooManyDevices",
        "timed out": "NotScanned",
        "closed": "NotScanned",
    },
    "register": {
        "invalid captcha": "BadCaptcha",
        "[403]": "BadCaptcha",
        "captcha": "CaptchaNeeded",
        "before requesting voice": "SmsFirst",
        "already registered": "AlreadyRegistered",
        "rate limit": "TooManyTries",
        "failed to register": "NotAccepted",
    },
    "verify": {
        "invalid pin": "BadPin",
        "locked with a pin": "PinNeeded",
        "pin data": "PinLost",
        "already registered": "AlreadyRegistered",
        "rate limit": "TooManyTries",
        "no registration verification session": "NoCodeSent",
        "statuscode: 404": "CodeExpired",
        "session": "CodeExpired",
        "verify error": "BadCode",
    },
}
_REFUSALS = {
    "Unreachable": "signal-cli could not reach Signal to get a QR code. Check the network.",
    "NotScanned": "The QR code was not scanned in time. Run setup again for a new one.",
    "AlreadyLinked": "That phone is linked already, under another number. Check --owner.",
    "TooManyDevices": "The phone has all the linked devices that Signal allows. Remove one.",
    "CaptchaNeeded": "Signal wants a captcha.",
    "BadCaptcha": "Signal refused the captcha. Each works once, and not for long.",
    "SmsFirst": "Signal calls only a minute after trying SMS. Run once without --voice.",
    "AlreadyRegistered": "signal-cli has that account but could not open it. Check the network.",
    "TooManyTries": "Signal is limiting attempts for this number. Try again in {wait}.",
    "NotAccepted": (
        "Signal would not send a code. Check --bot and the network. For a landline, wait a minute "
        "and add --voice. Many VoIP numbers are refused."
    ),
    "PinNeeded": "The number has a registration lock.",
    "BadPin": "That PIN is wrong. Signal allows only a few tries.",
    "PinLost": "The number is locked, and Signal no longer takes its PIN. Try in a week.",
    "NoCodeSent": "No code is pending for that number. Run setup without --code to get one.",
    "CodeExpired": "That code has expired. Run setup without --code to get a new one.",
    "BadCode": "Signal did not accept the code. Check it, and the network.",
}

_VERSION = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})")
_HOW_TO_GET_IT = (
    "`brew install signal-cli`"
    if system.USES_HOMEBREW
    else "a release from https://github.com/AsamK/signal-cli/releases, which needs Java 25"
)


def refusal(method: str, said: str) -> ChannelError | None:
    """What signal-cli's words mean at this step."""
    signs = _SIGNS.get(method, {}).items()
    name = failures.named_in(said) or next((n for sign, n in signs if sign in said.lower()), None)
    until = re.search(r"tried at (\d{13})", said)
    wait = age(int(until[1]) / 1000 - time.time() + 60) if until else "some hours"
    return refused(name, wait) if name else None


def refused(name: str, wait: str = "") -> ChannelError:
    if name not in _REFUSALS:
        return failures.final(name)
    return ChannelError(_REFUSALS[name].format(wait=wait), name=name, final=True)


class Enrolment:
    """Calls to a daemon that can add an account. A refusal's `name` is a key of `_REFUSALS`."""

    def __init__(self, transport: rpc.Transport) -> None:
        self._transport = transport

    def accounts(self) -> list[str]:
        return accounts_of(self._transport) or []

    def call(self, method: str, /, **params: object) -> object:
        given = {key: value for key, value in params.items() if value is not None}
        response = self._transport.call(method, given, CALL_TIME)
        if (error := at(response, "error")) is None:
            return at(response, "result")
        raise refusal(method, text_at(error, "message")) or failures.refused(error)


def has_account(home: Home, program: str, port: int | None, number: str) -> bool:
    """Only signal-cli's own word is a no. An outage must not lead to registering afresh.

    The caller holds the desk's lock, here and for `enrolling`.
    """
    own_daemon(home, program, number, None, Timeouts())[0].stop()  # one that a killed desk left
    if port and Port(port).is_served():
        version_on_port(port)
        numbers = accounts_of(on_port(port))
        return numbers is None or number in numbers
    try:
        with _daemon(home, program, number):
            return True
    except ChannelError as error:
        if error.name not in _LOST:
            raise
        return False


@contextmanager
def enrolling(home: Home, program: str, port: int | None) -> Iterator[Enrolment]:
    if port and Port(port).is_served():
        yield Enrolment(on_port(port))
    else:
        with _daemon(home, program, None) as transport:
            yield Enrolment(transport)


@contextmanager
def _daemon(home: Home, program: str, number: str | None) -> Iterator[rpc.Transport]:
    timeouts = Timeouts()
    daemon, way = own_daemon(home, program, number, None, timeouts, receives=False)
    transport = way.transport("", rpc.Inbox(), timeouts)
    with ExitStack() as stack:
        for step in (way.clear, daemon.stop, transport.close):
            stack.callback(step)
        way.clear()
        way.prepare()
        daemon.start()
        deadline = time.monotonic() + timeouts.start
        while not _connects(transport):
            trouble = daemon.trouble()
            # A daemon for every account says which it could not open, and carries on.
            if trouble and (number or trouble.name not in _LOST):
                raise trouble
            if time.monotonic() >= deadline:
                raise failures.lost(TimeoutError())
            time.sleep(0.05)
        yield transport


def _connects(transport: rpc.Transport) -> bool:
    try:
        transport.open()
    except OSError:
        return False
    return True


def find_program(program: str) -> tuple[str, str]:
    """The path and version of a signal-cli that will do."""
    if (path := shutil.which(program)) is None:
        advice = f"{failures.final('FileNotFoundError')} Get it with {_HOW_TO_GET_IT}."
        raise ChannelError(advice, name="FileNotFoundError", final=True)
    try:
        said = subprocess.run(
            [*command_of(path), "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=Timeouts.start,
        )
    except OSError as error:
        raise failures.cannot_run(error) from None
    except subprocess.TimeoutExpired:
        raise failures.lost(TimeoutError()) from None
    if found := re.search(f"signal-cli {_VERSION.pattern}", said.stdout):
        return path, _recent(found[0])
    if trouble := trouble_in(said.stdout + said.stderr):
        raise failures.final(trouble)
    advice = "`signal_cli` does not answer `--version` as signal-cli does. Check its path."
    raise ChannelError(advice, name="NotSignalCli", final=True)


def on_port(port: int) -> rpc.Transport:
    return HttpTransport(port, "", rpc.Inbox(), Timeouts())


def version_on_port(port: int) -> str:
    """The version of the signal-cli that listens there, if that is one and it will do."""
    try:
        version = text_at(on_port(port).call("version", {}, Timeouts.health), "result", "version")
    except ChannelError:
        version = ""
    if not _VERSION.match(version):
        advice = (
            f"Port {port} is in use by a program that does not answer as signal-cli. "
            "Set `port` to a free one, or remove it to use a private socket."
        )
        raise ChannelError(advice, name="NotSignalCli", final=True)
    return _recent(version)


def accounts_of(transport: rpc.Transport) -> list[str] | None:
    """The daemon's numbers. None from a daemon for one account, which does not say."""
    listed = at(transport.call("listAccounts", {}, Timeouts.health), "result")
    return None if listed is None else [text_at(entry, "number") for entry in list_at(listed)]


def _recent(text: str) -> str:
    parts = _VERSION.findall(text)[0]
    version = ".".join(parts)
    if tuple(map(int, parts)) < failures.OLDEST_VERSION:
        advice = f"Found signal-cli {version}. {failures.final('OldVersion')}"
        raise ChannelError(advice, name="OldVersion", final=True)
    return version
