"""What the owner, or anyone else, can do on a phone."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.support.waiting import PATIENCE, wait_until


@dataclass(frozen=True)
class Heard:
    """A message as the phone decrypted it."""

    timestamp: int
    sender: str
    text: str
    styles: list[str]  # START:LENGTH:STYLE, in UTF-16 units
    files: dict[str, str]
    reaction: str | None
    quotes: int | None
    edits: int | None
    group: str | None
    is_transcript: bool  # a linked device's copy of what it sent, which does not ring


class Phone:
    """Each action returns the timestamp of the message it made, and takes one of:

    to      a number (default `chat`, which starts as the phone's own: Note to Self)
    group   a group id
    """

    def __init__(self, order: Callable[..., Any], number: str, aci: str, pni: str) -> None:
        self.number = self.chat = number
        self.aci = aci  # the account's UUID, which is on its messages
        self.pni = pni  # the number's UUID
        self.shares_profile = True
        self._order = order
        self._claimed: set[int] = set()

    def say(self, text: str, quote: int | None = None, **where: str) -> int:
        return self._write(text=text, quote=quote and self._target(quote), **where)

    def send_file(self, data: bytes, media_type: str, caption: str = "", **where: str) -> int:
        file = {"data": base64.b64encode(data).decode(), "contentType": media_type}
        return self._write(text=caption or None, file=file, **where)

    def react(self, ts: int, emoji: str, remove: bool = False, **where: str) -> int:
        return self._write(reaction={**self._target(ts), "emoji": emoji, "remove": remove}, **where)

    def scan_link(self, shown: str) -> None:
        """Take a link's address, or output that draws it as a QR code.

        Returns once the new device has uploaded its keys, so `finishLink` must be under way.
        """
        self._order("scan", shown=shown)

    def accept_invitation(self, group: str) -> None:
        self._order("acceptInvitation", group=group)

    def change_safety_number(self) -> None:
        self._order("reinstall")

    def stored(self) -> list[str]:
        """The kind of each record that the account's devices share through the server."""
        return sorted(self._order("stored"))

    def heard(self) -> list[Heard]:
        return [Heard(**fields) for fields in self._order("heard")]

    def wait_for_text(self, *needles: str, timeout: float = PATIENCE) -> Heard:
        """Return the oldest message that has all of these, and that no earlier wait returned."""

        def look() -> Heard | None:
            fresh = (m for m in self.heard() if m.timestamp not in self._claimed)
            return next((m for m in fresh if all(n in m.text for n in needles)), None)

        message = wait_until(look, f"a message with {needles}", timeout)
        self._claimed.add(message.timestamp)
        return message

    def _target(self, ts: int) -> dict[str, object]:
        author = next((m.sender for m in self.heard() if m.timestamp == ts), self.number)
        return {"timestamp": ts, "author": author}

    def _write(self, **fields: object) -> int:
        defaults = {"to": self.chat, "sharesProfile": self.shares_profile}
        return int(self._order("write", **defaults | fields))
