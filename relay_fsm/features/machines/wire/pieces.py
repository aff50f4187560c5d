"""A message as sealed pieces that are small enough for any broker, and those as a message again."""

import os
import struct
from collections.abc import Iterator
from enum import StrEnum

from nacl.exceptions import CryptoError
from nacl.public import Box

from . import LARGEST_DOWN, LARGEST_UP

PIECE = 128 * 1024

# Both ends of a Box have the same key. The direction is sealed in, so that neither takes its own
# message for the other's. Then come the message's id, this piece's index and the number of pieces.
_HEAD = struct.Struct("!c8sHH")


class Direction(StrEnum):
    UP = "up"
    DOWN = "down"

    @property
    def opposite(self) -> "Direction":
        return Direction.DOWN if self is Direction.UP else Direction.UP

    @property
    def largest(self) -> int:
        return LARGEST_UP if self is Direction.UP else LARGEST_DOWN

    @property
    def mark(self) -> bytes:
        return self[0].encode()


class Unreadable(Exception):
    """Its message says why, and holds nothing of the piece."""


def seal(box: Box, direction: Direction, message: bytes) -> Iterator[bytes]:
    message_id, starts = os.urandom(8), range(0, len(message) or 1, PIECE)
    for index, start in enumerate(starts):
        head = _HEAD.pack(direction.mark, message_id, index, len(starts))
        yield bytes(box.encrypt(head + message[start : start + PIECE]))


class Assembly:
    """It holds one unfinished message at most, which a piece that is missing ends."""

    def __init__(self, box: Box, direction: Direction) -> None:
        self._box, self._direction = box, direction
        self._message_id = b""
        self._parts: list[bytes] = []

    def add(self, piece: bytes) -> bytes | None:
        """Return the message that this piece completes, if any."""
        try:
            opened = self._box.decrypt(piece)
            mark, message_id, index, count = _HEAD.unpack_from(opened)
        except (CryptoError, struct.error):
            raise Unreadable("it was not sealed with the right key") from None
        part = opened[_HEAD.size :]
        if mark != self._direction.mark:
            raise Unreadable("it was sealed for the other direction")
        if len(part) > PIECE or not index < count <= self._direction.largest // PIECE:
            raise Unreadable("it is too large")
        if message_id != self._message_id:
            self._message_id, self._parts = message_id, []
        if index != len(self._parts):
            return None
        self._parts.append(part)
        if len(self._parts) < count:
            return None
        parts, self._parts = self._parts, []
        return b"".join(parts)
