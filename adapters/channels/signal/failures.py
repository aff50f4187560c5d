"""Every way the channel fails, and what to do about it.

The sentences are fixed. What signal-cli says can hold numbers and messages, so none of it is
passed on.
"""

from relay_fsm.adapters.web import root_cause
from relay_fsm.adapters.wire import at, list_at, number_at, text_at
from relay_fsm.ports import ChannelError

OLDEST_VERSION = (0, 14, 5)  # earlier ones still send, but can no longer read what arrives
RATE_LIMIT_PAUSE = 30  # seconds, where Signal names none

_UNTIL_SOMEONE_ACTS = {
    "FileNotFoundError": "signal-cli was not found. Install it, or set `signal_cli` to its path.",
    "JavaMissing": "signal-cli could not start Java. Install Java 25 or later, or set JAVA_HOME.",
    "OldVersion": "This signal-cli is too old to receive replies. Install 0.14.5 or later.",
    "Outdated": (
        "Signal no longer accepts this version of signal-cli, as happens every few months. Update "
        "it: `brew upgrade signal-cli`, or its latest release. Your account is kept."
    ),
    "NoBuild": (
        "This signal-cli lacks libsignal for this computer's processor. Install a build that is "
        "made for it, or use signal-cli-rest-api."
    ),
    "RelinkNeeded": "signal-cli must be linked to the phone again. Run `relay-fsm setup`.",
    "LinkFailed": "signal-cli could not link. Check the network, update signal-cli, and try again.",
    "SyncFailed": (
        "signal-cli could not finish reading your contacts and groups. Using that link could "
        "delete them, so it is discarded, and your account is unharmed. Remove relay-fsm from the "
        "phone's linked devices, check the network, and run setup again."
    ),
    "RecordsUnread": (
        "signal-cli could not read your contacts and groups, and may have deleted some from your "
        "account: look them over on the phone. That link is discarded. Remove relay-fsm from the "
        "phone's linked devices, check the network, and run setup again."
    ),
    "AccountHeld": (
        "Another signal-cli holds the account. Stop it (`pgrep -fl signal-cli` finds it), or set "
        "`port` to its HTTP port; signal-plugin-cc leaves one on port 8299."
    ),
    "UnknownAccount": (
        "signal-cli does not have the account. Check `owner` and `bot`, and run `relay-fsm setup` "
        "to link or register it."
    ),
    "WrongAccount": "The signal-cli on `port` serves another account. Check `port` and `bot`.",
    "NotSignalCli": "The program on `port` is not signal-cli. Set `port` to another, or remove it.",
    "NothingOnPort": (
        "No signal-cli listens on `port`, and on this system the relay starts its own only without "
        "one. Start yours, or remove `port`."
    ),
    "UnknownOwner": (
        "Signal does not know the owner's number. Check `owner`, and that the phone's privacy "
        "settings let people find it by number; if they should not, run `relay-fsm setup --pair`."
    ),
    "OtherAccount": (
        "The owner's number now belongs to another Signal account than the one that was confirmed. "
        "If that is yours, run `relay-fsm setup --pair`."
    ),
    "BadIdentities": (
        "identities.json in the relay's home cannot be read, so nobody can be recognised. Mend it, "
        "or run `relay-fsm setup --pair`."
    ),
    "NotInGroup": (
        "The owner is not in the relay's Signal group, so nothing sent there reaches them. Accept "
        "its invitation on the phone, or run `relay-fsm setup --no-group`."
    ),
    "WrongSafetyNumber": "That is not their safety number. Compare it with their phone's again.",
    "TimerStaysOn": "signal-cli-rest-api cannot turn a timer off in this mode. A phone can.",
    "LastAdmin": "The account is the group's last admin. Name a member to take over.",
    "UnknownGroup": (
        "The relay's account is not in that Signal group. Check `group`, and add the account to it."
    ),
    "UntrustedIdentity": (
        "The owner's safety number has changed. If they changed phones, run `relay-fsm stop` and "
        "verify the new one with `signal-cli trust`."
    ),
    "CaptchaRequired": (
        "Signal wants a captcha before it sends more. Run `relay-fsm stop`, send a message with "
        "signal-cli, and follow what it prints."
    ),
    "BadInput": "signal-cli refused the request. Update signal-cli and relay-fsm.",
    "NotEditable": "The phone may not take an edit of that message. Send a new one instead.",
    "BadPoll": "A Signal poll needs a question and 2 to 10 labels. Answer with a number instead.",
    "UnsafeFolder": (
        "The folder for signal-cli's socket, /tmp/relay-fsm-*, is not private. Remove it, or move "
        "the relay's home to a shorter path."
    ),
}

# Words in the error of a call, and the failure that they mean. The first match counts.
_SIGNS = {
    "deprecatedversionexception": "Outdated",
    "statuscode: 499": "Outdated",
    "[499]": "Outdated",
    "too old for the signal-server": "Outdated",
    "group not found": "UnknownGroup",
    "not a member in group": "UnknownGroup",
    "failed to set the trust": "WrongSafetyNumber",
    "safety number has invalid format": "WrongSafetyNumber",
    "specify a new admin": "LastAdmin",
}


def final(name: str) -> ChannelError:
    return ChannelError(_UNTIL_SOMEONE_ACTS[name], name=name, final=True)


def not_connected() -> ChannelError:
    return ChannelError("signal-cli is not connected. Try again shortly.", name="NotConnected")


def exited() -> ChannelError:
    advice = "signal-cli stopped as it started. Check the network, and see daemon.log."
    return ChannelError(advice, name="DaemonExited")


def cannot_run(error: OSError) -> ChannelError:
    advice = "signal-cli could not be run. Check `signal_cli`, and that the home can be written."
    lasting = isinstance(error, FileNotFoundError | PermissionError)
    return ChannelError(advice, name=type(error).__name__, final=lasting)


def lost(error: BaseException, *, unsure: bool = False) -> ChannelError:
    advice = "signal-cli is not answering. If this lasts, see daemon.log or restart signal-cli."
    return ChannelError(advice, name=root_cause(error), unsure=unsure)


def unexpected() -> ChannelError:
    advice = "signal-cli failed unexpectedly. If this lasts, see daemon.log and update signal-cli."
    return ChannelError(advice, name="DaemonError", unsure=True)


def refused(error: object) -> ChannelError:
    """The meaning of a JSON-RPC error."""
    if failure := undelivered(list_at(error, "data", "response", "results")):
        return failure
    if name := named_in(text_at(error, "message")):
        return final(name)
    match at(error, "code"):
        case -1 | -32600 | -32700:
            return final("BadInput")
        case -3:
            return offline()
        case -4:
            return final("UntrustedIdentity")
        case -5:
            return rate_limited(None)
        case -6:
            return final("CaptchaRequired")
        case -32601:
            return final("OldVersion")
        case -32602:
            return final("UnknownAccount")
    return unexpected()


def named_in(said: str) -> str | None:
    return next((name for sign, name in _SIGNS.items() if sign in said.lower()), None)


def no_identity() -> ChannelError:
    return ChannelError("There is no safety number before a first message.", name="NoIdentityYet")


def undelivered(results: list[object]) -> ChannelError | None:
    """Why a send reached none of the people that these results are for."""
    if not results or any(at(result, "type") == "SUCCESS" for result in results):
        return None
    match text_at(results[0], "type"):
        case "UNREGISTERED_FAILURE":
            return final("UnknownOwner")
        case "IDENTITY_FAILURE":
            return final("UntrustedIdentity")
        case "RATE_LIMIT_FAILURE" if at(results[0], "token"):
            return final("CaptchaRequired")
        case "RATE_LIMIT_FAILURE":
            return rate_limited(number_at(results[0], "retryAfterSeconds"))
        case "INVALID_PRE_KEY_FAILURE":
            advice = "Signal has no usable key for the phone. Open Signal on it to renew its keys."
            return ChannelError(advice, name="InvalidPreKey")
        case "NETWORK_FAILURE":
            return offline()
    return unexpected()


def offline() -> ChannelError:
    advice = "signal-cli cannot reach Signal. Check the network."
    return ChannelError(advice, name="NetworkFailure", unsure=True)


def rate_limited(seconds: int | None) -> ChannelError:
    advice = "Signal is limiting this account. Wait a while before sending more."
    return ChannelError(advice, name="RateLimited", retry_after=seconds or RATE_LIMIT_PAUSE)
