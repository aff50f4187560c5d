"""Messages and polls as signal-cli's parameters. Signal measures text in UTF-16 units."""

import base64
import re

from relay_fsm.adapters.wire import shorten, units
from relay_fsm.core.chat import Message, Poll
from relay_fsm.core.display.text import Style, Text
from . import failures
from .backend import Recipient

QUESTION_UNITS = 100  # signal-cli sends a longer one, and an iPhone discards the poll
LABEL_UNITS = 100
POLL_OPTIONS = range(2, 11)

# A phone shows its own copy of a quoted message, and this only if it has none. An iPhone takes a
# quote with no text for invalid.
QUOTED = "An earlier message"

_STYLES = {Style.BOLD: "BOLD", Style.CODE: "MONOSPACE"}


def timestamp_of(ref: str | None) -> int | None:
    """None for a ref of another channel."""
    return int(ref) if ref and re.fullmatch(r"[1-9][0-9]{12}", ref) else None


def notifies_self(message: Message, account: str, to: Recipient) -> bool:
    """Without that, what the owner's own account sends leaves their phone silent."""
    return to.number == account and not message.quiet


def message_params(message: Message, account: str, to: Recipient) -> dict[str, object]:
    params: dict[str, object] = {"message": message.text.plain}
    if notifies_self(message, account, to):
        params["notifySelf"] = True
    if quoted := timestamp_of(message.quotes):
        params |= {"quoteTimestamp": quoted, "quoteAuthor": account, "quoteMessage": QUOTED}
    if styles := _styles(message.text):
        params["textStyle"] = styles
    if message.attachment:
        params["attachment"] = [data_uri(message.attachment)]
    return params


def poll_params(poll: Poll) -> dict[str, object]:
    question, labels = poll_texts(poll)
    return {"question": question, "option": labels, "noMulti": not poll.multiple}


def poll_texts(poll: Poll) -> tuple[str, list[str]]:
    if len(poll.options) not in POLL_OPTIONS or not all(
        text.strip() for text in (poll.question, *poll.options)
    ):
        raise failures.final("BadPoll")
    labels = [shorten(label, LABEL_UNITS) for label in poll.options]
    return shorten(poll.question, QUESTION_UNITS), labels


def data_uri(attachment: str) -> str:
    data = base64.b64encode(attachment.encode(errors="replace")).decode()
    return f"data:text/plain;filename=full.txt;base64,{data}"


def _styles(text: Text) -> list[str]:
    # Measured on slices, so that no range passes the end: a phone may discard the message for it.
    return [
        f"{units(text.plain[: span.start])}:{length}:{_STYLES[span.style]}"
        for span in text.spans
        if (length := units(text.plain[span.start : span.end]))
    ]
