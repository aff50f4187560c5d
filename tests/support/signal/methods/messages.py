"""Sending text, reactions, receipts and polls."""

import re
from collections.abc import Sequence

from tests.support.signal.methods.delivery import (
    deliver,
    find_person,
    find_registered_person,
    find_targets,
)
from tests.support.signal.params import Params, missing
from tests.support.signal.people import OWNER
from tests.support.signal.screen import Received
from tests.support.signal.service import Service
from tests.support.signal.wire import Json, RpcError, utf16_length

BODY_BYTES = 2000
POLL_QUESTION_UNITS = 100  # on an iPhone
POLL_OPTION_UNITS = 100
POLL_OPTIONS = 10

_STYLES = {"NONE", "BOLD", "ITALIC", "SPOILER", "STRIKETHROUGH", "MONOSPACE"}
_DATA_URI = re.compile(r"data:[^;,/]+/[^;,]+(;filename=[^;,]+)?;base64,(?P<data>.+)")


def check_styles(s: Service, styles: Sequence[str], text: str) -> None:
    body = text.encode("utf-8", "replace")[:BODY_BYTES].decode("utf-8", "ignore")
    for style in styles:
        match = re.fullmatch(r"([0-9]+):([0-9]+):(.+)", style)
        if match is None:
            raise RpcError(-1, f"Invalid textStyle syntax ({style})")
        if match[3] not in _STYLES:
            raise RpcError(-1, f"Invalid style: {match[3]}")
        if int(match[1]) + int(match[2]) > utf16_length(body):
            s.problems.append(f"style {style} ends past the inline body; the phone may drop it")


def rings(s: Service, p: Params) -> bool:
    """Whatever a bot sends does. `noUrgent` only puts that off until the phone next connects."""
    to_self = any(map(s.is_account, p.strings("recipient"))) or p.flag("noteToSelf")
    return (p.flag("notifySelf") and (to_self or bool(p.strings("groupId")))) or s.mode == "bot"


def send(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    for name in ("noUrgent", "viewOnce", "voiceNote"):
        p.flag(name)
    text = p.text("message") or ""
    check_styles(s, p.strings("textStyle"), text)
    quoted = p.timestamp("quoteTimestamp")
    if quoted is not None:
        author = p.text("quoteAuthor")
        if author is None:
            raise RpcError(-1, "Quote author parameter is missing")
        find_registered_person(s, author)
        if not (quoted_text := p.text("quoteMessage") or ""):
            s.problems.append(
                "an iPhone that lacks the quoted message refuses a quote with no text"
            )
        check_styles(s, p.strings("quoteTextStyle"), quoted_text)
    attachments = p.strings("attachment")
    if not text and not attachments and quoted is None:
        raise RpcError(-1, "Sending empty message is not allowed")
    for attachment in attachments:
        match = _DATA_URI.fullmatch(attachment)
        if match is None or not re.fullmatch(r"[A-Za-z0-9+/]+={0,2}", match["data"]):
            raise RpcError(-32603, "Failed to send message (AttachmentInvalidException)")
    content = Received("message", text, rings(s, p), quoted)
    if (edited := p.timestamp("editTimestamp")) is not None:
        content = Received("edit", text, s.mode == "bot", edited)  # it ignores notifySelf
    return deliver(s, "send", targets, content)


def send_reaction(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    p.flag("notifySelf")
    p.flag("remove")
    author = p.text("targetAuthor")
    if author is not None or len(p.strings("recipient")) != 1 or len(targets) != 1:
        find_registered_person(s, author)
    target = p.required_timestamp("targetTimestamp")
    if not (emoji := p.text("emoji")):
        raise missing("emoji")
    on_owners = s.mode == "bot" and author in (None, OWNER.number, OWNER.uuid)
    content = Received("reaction", emoji, on_owners and not p.flag("remove"), target)
    return deliver(s, "sendReaction", targets, content)


def send_typing(s: Service, p: Params) -> Json:
    p.flag("stop")
    return deliver(s, "sendTyping", find_targets(s, p, notes=False))


def send_receipt(s: Service, p: Params) -> Json:
    person = find_person(s, p.text("recipient"))
    if p.many("targetTimestamp", p.is_long) is None:
        raise missing("targetTimestamp")
    kind = p.text("type")
    if kind not in (None, "read", "viewed"):
        raise RpcError(-1, f"Unknown receipt type: {kind}")
    return deliver(s, "sendReceipt", [(person, None)])


def remote_delete(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    p.required_timestamp("targetTimestamp")
    return deliver(s, "remoteDelete", targets)


def send_poll_create(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    if p.flag("notifySelf"):
        s.problems.append("an iPhone does not take a poll sent with notifySelf for its own")
    p.flag("noMulti")
    question = p.text("question")
    options = p.many("option", lambda option: isinstance(option, str))
    if options is None:
        raise missing("options")
    if not 2 <= len(options) <= POLL_OPTIONS:
        raise RpcError(-1, f"Poll needs 2 to {POLL_OPTIONS} options")
    if not all(0 < utf16_length(option) <= POLL_OPTION_UNITS for option in options):
        raise RpcError(-1, f"Poll options must be 1 to {POLL_OPTION_UNITS} characters")
    if question is None:
        raise missing("question")
    if not question.strip() or utf16_length(question) > POLL_QUESTION_UNITS:
        s.problems.append("poll question is blank or too long; the phone drops the poll")
    return deliver(s, "sendPollCreate", targets, Received("poll", question, rings(s, p)))


def send_poll_vote(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    p.flag("notifySelf")
    find_registered_person(s, p.text("pollAuthor"))
    p.required_timestamp("pollTimestamp")
    if p.indexes("option") is None or p.integer("voteCount") is None:
        raise missing("option or voteCount")
    return deliver(s, "sendPollVote", targets)


def send_poll_terminate(s: Service, p: Params) -> Json:
    targets = find_targets(s, p)
    if (poll := p.required_timestamp("pollTimestamp")) not in s.sent:
        s.problems.append("pollTimestamp is not a poll this account sent")
    return deliver(s, "sendPollTerminate", targets, Received("poll end", "", rings(s, p), poll))


METHODS = {
    "send": send,
    "sendReaction": send_reaction,
    "sendTyping": send_typing,
    "sendReceipt": send_receipt,
    "remoteDelete": remote_delete,
    "sendPollCreate": send_poll_create,
    "sendPollVote": send_poll_vote,
    "sendPollTerminate": send_poll_terminate,
}
