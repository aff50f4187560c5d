"""The code that a machine joins with: its membership, as one word that survives being pasted."""

import math
import re
import zlib
from base64 import b32decode, b32encode

from .roster import Membership, read_name

PREFIX = "relay1"
LONGEST = 20_000  # characters of whatever was pasted

_AGAIN = "Copy the whole line that `relay-fsm machines add` printed."


def encode(joined: Membership) -> str:
    body = (
        bytes.fromhex(joined.seed + joined.hub_key) + " ".join((joined.name, *joined.urls)).encode()
    )
    body += zlib.crc32(body).to_bytes(4)
    return PREFIX + b32encode(len(body).to_bytes(2) + body).decode().rstrip("=").lower()


def decode(text: str) -> Membership:
    """From the code or its whole line, however it was wrapped. A ValueError names what is wrong."""
    letters = re.sub(r"[^a-z0-9]", "", text[:LONGEST].lower())
    _, prefix, code = letters.partition(f"join{PREFIX}" if f"join{PREFIX}" in letters else PREFIX)
    if not prefix:
        raise ValueError(f"That is not a code, which starts with “{PREFIX}”. {_AGAIN}")
    size = int.from_bytes(_bytes(code[:8])[:2])
    length = math.ceil((2 + size) * 8 / 5)
    if len(code) < max(length, 8):
        raise ValueError(f"The code is cut short. {_AGAIN}")
    data = _bytes(code[:length])[2 : 2 + size]
    body = data[:-4]
    if not body or zlib.crc32(body).to_bytes(4) != data[-4:]:
        raise ValueError(f"The code has a mistake in it. {_AGAIN}")
    name, *urls = body[64:].decode().split(" ")
    return Membership(read_name(name), body[:32].hex(), body[32:64].hex(), tuple(urls))


def _bytes(code: str) -> bytes:
    """Nothing, if it has a digit that no code has."""
    try:
        return b32decode(code + "a" * (-len(code) % 8), casefold=True)
    except ValueError:
        return b""
