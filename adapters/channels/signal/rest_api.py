"""Calls to signal-cli-rest-api, and how they fail: it passes on signal-cli's words alone."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from relay_fsm.adapters.web import Response, Web
from relay_fsm.adapters.wire import at, list_at, text_at
from relay_fsm.core.chat import Message, Poll
from relay_fsm.ports import ChannelError
from . import failures, outgoing
from .backend import Recipient, Timeouts

_GROUP = "group."
# Nothing from any chat is downloaded.
_IGNORED = ("attachments", "stories", "avatars", "stickers")
_RECEIVING = {"timeout": 1, **{f"ignore_{kind}": "true" for kind in _IGNORED}}

OLDEST_VERSION = (0, 100)  # the first whose signal-cli can read what arrives
UNREACHABLE = "signal-cli-rest-api is not answering. Check that it runs, and `api_url`."

_UNTIL_SOMEONE_ACTS = {
    "NotRestApi": "The server at `api_url` is not signal-cli-rest-api. Correct or remove that key.",
    "Outdated": (
        "Signal no longer accepts the signal-cli inside signal-cli-rest-api, as happens every few "
        "months. Pull a newer image. Your account is kept."
    ),
    "NotAllowed": "The server at `api_url` wants a password. Put `user:password@` in the address.",
    "OldVersion": "This signal-cli-rest-api is too old to receive replies. Use 0.100 or later.",
    "UnknownAccount": (
        "signal-cli-rest-api does not have the account. Run `relay-fsm setup`, and check "
        "`owner` and `bot`."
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
_PATTERNS = {
    r"untrusted (identit|recipient)|identity_failure": "UntrustedIdentity",
    r"captcha": "CaptchaRequired",
    r"unregistered|no user with that id|the user \S+ is not registered": "UnknownOwner",
    r"account does not exist|is not registered": "UnknownAccount",
}


@dataclass(frozen=True)
class About:
    version: str
    streams: bool  # events come by WebSocket, and cannot be polled for


class RestApi:
    def __init__(self, url: str, account: str, timeouts: Timeouts) -> None:
        self.web = Web(url, UNREACHABLE)
        self._account = account
        self._timeouts = timeouts

    def about(self) -> About:
        """Raises if the server is not one that the relay can use."""
        about = self.call("GET", "/v1/about", timeout=self._timeouts.health)
        mode, version = text_at(about, "mode"), text_at(about, "version")
        if not mode:
            raise final("NotRestApi")
        # An image that someone built themselves has no version.
        numbered = re.match(r"([0-9]{1,9})\.([0-9]{1,9})", version)
        if numbered and tuple(map(int, numbered.groups())) < OLDEST_VERSION:
            raise final("OldVersion")
        return About(version, streams=mode.startswith("json-rpc"))

    def accounts(self) -> set[str]:
        return set(map(text_at, list_at(self.call("GET", "/v1/accounts"))))

    def has_account(self) -> bool:
        return self._account in self.accounts()

    def link(self, device_name: str) -> str:
        """The address for a QR code. `has_account` turns true once the phone has scanned it."""
        link = self.call("GET", "/v1/qrcodelink/raw", params={"device_name": device_name})
        if not (uri := text_at(link, "device_link_uri")):
            raise unexpected()
        return uri

    def find_uuid(self, number: str) -> str:
        path, params = f"/v1/contacts/{self._account}/{number}", {"all_recipients": "true"}
        return text_at(self.call("GET", path, params=params), "uuid")

    def is_member(self, who: Recipient) -> bool:
        """Each member is listed by their number, or if that is hidden by their UUID."""
        for group in list_at(self.call("GET", f"/v1/groups/{self._account}")):
            if at(group, "internal_id") == who.group:
                members = map(text_at, list_at(group, "members"))
                return any(who.may_be(*((m, "") if m[:1] == "+" else ("", m))) for m in members)
        raise final("UnknownGroup")

    def receive(self) -> list[object]:
        """The events since the last call. The server keeps no copy."""
        events = self.call("GET", f"/v1/receive/{self._account}", params=_RECEIVING)
        if not isinstance(events, list):
            raise unexpected()
        return events

    def deliver(self, item: Message | Poll, to: Recipient) -> int:
        if isinstance(item, Poll):
            labels = tuple(map(_not_a_flag, item.options))
            poll = replace(item, question=_not_a_flag(item.question), options=labels)
            question, answers = outgoing.poll_texts(poll)
            body: dict[str, object] = {"question": question, "answers": answers}
            body |= {"recipient": _address(to), "allow_multiple_selections": item.multiple}
            return _timestamp(self.call("POST", f"/v1/polls/{self._account}", json=body), to)
        return self.post(item, to)

    def post(self, message: Message, to: Recipient, **more: object) -> int:
        body: dict[str, object] = {
            "number": self._account,
            "recipients": [_address(to)],
            "message": message.text.plain.encode(errors="replace").decode(),
            "text_mode": "normal",  # "styled" would eat the * and ` of a command
            "notify_self": outgoing.notifies_self(message, self._account, to),
        }
        if message.attachment:
            body["base64_attachments"] = [outgoing.data_uri(message.attachment)]
        if quoted := outgoing.timestamp_of(message.quotes):
            body |= {"quote_timestamp": quoted, "quote_author": self._account}
            body["quote_message"] = outgoing.QUOTED
        return _timestamp(self.call("POST", "/v2/send", json=body | more), to)

    def close_poll(self, timestamp: int, to: Recipient) -> None:
        body = {"recipient": _address(to), "poll_timestamp": str(timestamp)}
        self.call("DELETE", f"/v1/polls/{self._account}", json=body)

    def create_group(self, name: str, *members: str) -> str:
        body = {"name": name, "members": list(members)}
        wrapped = text_at(self.call("POST", f"/v1/groups/{self._account}", json=body), "id")
        with suppress(ValueError):
            if group := base64.b64decode(wrapped.removeprefix(_GROUP)).decode():
                return group
        raise unexpected()

    def call(self, verb: str, path: str, timeout: float = 0, **options: Any) -> object:
        response = self.web.request(verb, path, timeout or self._timeouts.rest_call, **options)
        if not 200 <= response.status < 300:
            raise refused(response)
        return response.body


def wrap_group(group: str) -> str:
    return _GROUP + base64.b64encode(group.encode()).decode()


def _not_a_flag(text: str) -> str:
    """The polling modes put it on signal-cli's command line. The character added is invisible."""
    return f"\u2060{text}" if text.startswith("-") else text


def _address(to: Recipient) -> str:
    return wrap_group(to.group) if to.group else to.address


def _timestamp(sent: object, to: Recipient) -> int:
    """Up to 0.100 the result is one object. Later it is a list of them, which can hold errors."""
    result = next(iter(list_at(sent)), sent)
    for missed in list_at(result, "errors", "recipients"):
        if not to.group or to.may_be(text_at(missed, "number"), text_at(missed, "uuid")):
            raise explained(text_at(missed, "reason"))
    if not re.fullmatch(r"[1-9][0-9]{0,17}", timestamp := text_at(result, "timestamp")):
        raise unexpected()
    return int(timestamp)


def final(name: str) -> ChannelError:
    """In signal-cli's own terms, unless the remedy differs."""
    if name not in _UNTIL_SOMEONE_ACTS:
        return failures.final(name)
    return ChannelError(_UNTIL_SOMEONE_ACTS[name], name=name, final=True)


def refused(response: Response) -> ChannelError:
    match response.status:
        case 429 if any(list_at(response.body, "challenge_tokens")):  # [""] if none is due
            return final("CaptchaRequired")
        case 429:
            return failures.rate_limited(None)
        case 401 | 403:
            return final("NotAllowed")
        case status if status < 500 and not (status == 400 or at(response.body, "error")):
            return final("NotRestApi")
    return explained(text_at(response.body, "error"))


def explained(reason: str) -> ChannelError:
    said = reason.lower()
    named = (name for pattern, name in _PATTERNS.items() if re.search(pattern, said))
    if name := failures.named_in(said) or next(named, None):
        return final(name)
    return failures.rate_limited(None) if "rate limit" in said.replace("_", " ") else unexpected()


def unexpected() -> ChannelError:
    advice = "signal-cli-rest-api failed. If this lasts, check its network and see its log."
    return ChannelError(advice, name="ServerError", unsure=True)
