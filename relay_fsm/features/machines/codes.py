"""The code that a machine joins with: its membership, as one word that survives being pasted."""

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
    if not (found := re.search(rf"{PREFIX}([a-z0-9]*)", letters)):
        raise ValueError(f"That is not a code, which starts with “{PREFIX}”. {_AGAIN}")
    code = found[1]
    try:
        size = 2 + int.from_bytes(_bytes(code[:8])[:2]) if len(code) >= 8 else 8
        length = -(-size * 8 // 5)
        data = _bytes(code[:length])[2:size]
    except ValueError:
        length, data = 0, b""
    if len(code) < length:
        raise ValueError(f"The code is cut short. {_AGAIN}")
    body = data[:-4]
    if not body or zlib.crc32(body).to_bytes(4) != data[-4:]:
        raise ValueError(f"The code has a mistake in it. {_AGAIN}")
    name, *urls = body[64:].decode().split(" ")
    return Membership(read_name(name), body[:32].hex(), body[32:64].hex(), tuple(urls))


def _bytes(code: str) -> bytes:
    return b32decode(code + "a" * (-len(code) % 8), casefold=True)
