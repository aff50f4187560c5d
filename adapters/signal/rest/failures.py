"""How signal-cli-rest-api fails. It passes on signal-cli's words and loses the code."""

from relay_fsm.adapters.shapes import at, text_at
from relay_fsm.adapters.signal import failures
from relay_fsm.adapters.web import Response
from relay_fsm.ports import ChannelError

OLDEST_VERSION = (0, 100)  # the first whose signal-cli can read what arrives
UNREACHABLE = "signal-cli-rest-api is not answering. Check that it runs, and `api_url`."

_UNTIL_SOMEONE_ACTS = {
    "NotRestApi": "The server at `api_url` is not signal-cli-rest-api. Correct or remove that key.",
    "NotAllowed": "The server at `api_url` wants a password. Put `user:password@` in the address.",
    "OldVersion": "This signal-cli-rest-api is too old to receive replies. Use 0.100 or later.",
    "UnknownAccount": (
        "signal-cli-rest-api does not have the account. Run `relay-fsm setup`, and check "
        "`owner` and `bot`."
    ),
    "UnknownOwner": (
        "signal-cli-rest-api does not know the owner's number. Check `owner`, and that the phone's "
        "privacy settings let people find it by number."
    ),
    "UntrustedIdentity": (
        "The owner's safety number has changed. If they changed phones, verify the new one through "
        "the REST API's /v1/identities."
    ),
    "CaptchaRequired": (
        "Signal wants a captcha before it sends more. Send a message through signal-cli-rest-api, "
        "and follow what it answers."
    ),
}
_PHRASES = {
    "untrusted identit": "UntrustedIdentity",
    "identity_failure": "UntrustedIdentity",
    "captcha": "CaptchaRequired",
    "unregistered": "UnknownOwner",
    "account does not exist": "UnknownAccount",
}


def final(name: str) -> ChannelError:
    return ChannelError(_UNTIL_SOMEONE_ACTS[name], name=name, final=True)


def refused(response: Response) -> ChannelError:
    match response.status:
        case 429 if at(response.body, "challenge_tokens"):
            return final("CaptchaRequired")
        case 429:
            return failures.rate_limited(None)
        case 401 | 403:
            return final("NotAllowed")
        case status if status != 400 and status < 500:
            return final("NotRestApi")
    return explained(text_at(response.body, "error"))


def explained(reason: str) -> ChannelError:
    said = reason.lower()
    for phrase, name in _PHRASES.items():
        if phrase in said:
            return final(name)
    if failures.blames_group(said):
        return failures.final("UnknownGroup")
    return failures.rate_limited(None) if "rate limit" in said.replace("_", " ") else unexpected()


def unexpected() -> ChannelError:
    advice = "signal-cli-rest-api failed. If this lasts, check its network and see its log."
    return ChannelError(advice, name="ServerError", unsure=True)
