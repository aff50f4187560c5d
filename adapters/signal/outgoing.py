"""Messages and polls as signal-cli's parameters. Signal measures text in UTF-16 units."""

import base64

from relay_fsm.adapters.signal import failures
from relay_fsm.core.chat import Message, Poll
from relay_fsm.core.display.text import Style, Text

QUESTION_UNITS = 200  # signal-cli sends a longer one, and the phone discards the poll
LABEL_UNITS = 100
POLL_OPTIONS = range(2, 11)

_STYLES = {Style.BOLD: "BOLD", Style.CODE: "MONOSPACE"}


def message_params(message: Message) -> dict[str, object]:
    params: dict[str, object] = {"message": message.text.plain}
    if styles := _styles(message.text):
        params["textStyle"] = styles
    if message.attachment:
        data = base64.b64encode(message.attachment.encode(errors="replace")).decode()
        params["attachment"] = [f"data:text/plain;filename=full.txt;base64,{data}"]
    return params


def poll_params(poll: Poll) -> dict[str, object]:
    if len(poll.options) not in POLL_OPTIONS or not all(
        text.strip() for text in (poll.question, *poll.options)
    ):
        raise failures.final("BadPoll")
    return {
        "question": _shorten(poll.question, QUESTION_UNITS),
        "option": [_shorten(label, LABEL_UNITS) for label in poll.options],
        "noMulti": not poll.multiple,
    }


def _styles(text: Text) -> list[str]:
    # Measured on slices, so that no range passes the end: a phone may discard the message for it.
    return [
        f"{_units(text.plain[: span.start])}:{length}:{_STYLES[span.style]}"
        for span in text.spans
        if (length := _units(text.plain[span.start : span.end]))
    ]


def _shorten(text: str, limit: int) -> str:
    if _units(text) <= limit:
        return text
    return _utf16(text)[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…"


def _units(text: str) -> int:
    return len(_utf16(text)) // 2


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", errors="surrogatepass")
