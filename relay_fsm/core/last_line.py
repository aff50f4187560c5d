"""A prompt's last line: how to answer it while it waits, and afterwards how it ended.

It is chosen as the message goes out, so it takes no part in splitting the prompt into messages.
"""

from dataclasses import replace

from relay_fsm.core.chat import Chat, Message
from relay_fsm.core.display.text import paragraphs

ROOM = 280  # characters of plain English


def leaving_room(chat: Chat) -> Chat:
    return replace(chat, limit=chat.limit - len(("x" * ROOM).encode(chat.encoding)))


def how_to_answer(how: str, tag: str, chat: Chat, *, is_known: bool, takes_plain: bool) -> str:
    """`how` says what to send. This adds what it must be sent with, where plain text won't do."""
    needed = f"quote this message or start with {tag}."
    if not takes_plain:
        return f"{'' if is_known else how} To type an answer, {needed}".lstrip()
    if is_known:
        return ""
    return f"{how} For your own words, {needed}" if chat.holds_notes else how


def added(message: Message, line: str, chat: Chat) -> Message | None:
    """None if it does not fit."""
    text = paragraphs(message.text, line)
    fits = len(text.plain.encode(chat.encoding, "replace")) <= chat.limit
    return replace(message, text=text) if fits else None
