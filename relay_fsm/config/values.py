"""Reading configuration values as people write them. A ValueError says what was expected."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

LONGEST_LIST = 100

# Contacts apps copy numbers with direction marks, and with dashes and spaces of their own.
_PUNCTUATION = r"\(0\)|[\s.()\[\]/\u2010-\u2015\u200b-\u200f\u202a-\u202e\u2066-\u2069-]"
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class Secret(str):
    """Text that stays out of a repr."""

    def __repr__(self) -> str:
        return "'[hidden]'"


def phone_number(value: Any) -> str:
    digits = value if isinstance(value, str) else ""
    if not digits[1:].isdigit():
        digits = re.sub(_PUNCTUATION, "", digits)
    if not (digits[:1] == "+" and digits[1:].isdigit() and digits.isascii()):
        raise ValueError('a phone number in quotes, with + and country code, as in "+15555550101"')
    if digits[1] == "0" or not 7 <= len(digits) - 1 <= 15:
        raise ValueError("a whole phone number: + and the country code, 7 to 15 digits in all")
    return digits


def number(low: float, high: float) -> Callable[[Any], float]:
    def read(value: Any) -> float:
        with suppress(ValueError, TypeError, OverflowError):
            if not isinstance(value, bool) and low <= float(value) <= high:
                return float(value)
        raise ValueError(f"a number from {low:g} to {high:g}")

    return read


def whole_number(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        with suppress(ValueError):
            if (found := number(low, high)(value)).is_integer():
                return int(found)
        raise ValueError(f"a whole number from {low} to {high}")

    return read


def boolean(value: Any) -> bool:
    found = _BOOLEANS.get(str(value).strip().lower())
    if found is None:
        raise ValueError("true or false")
    return found


def program(value: Any) -> str:
    path = os.path.expanduser(value.strip()) if isinstance(value, str) else ""
    # The desk runs in no particular folder.
    if not path or "\0" in path or (os.path.dirname(path) and not os.path.isabs(path)):
        raise ValueError("a program's name or its full path")
    return path


def arguments(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):  # as the environment gives it
        with suppress(ValueError):
            value = json.loads(value)
    if not (value and isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise ValueError('a list of a program and its arguments, such as ["sh", "-c", "echo 0"]')
    return (program(value[0]), *value[1:])


def folder(value: Any) -> str:
    path = os.path.expanduser(value.strip()) if isinstance(value, str) else ""
    if "\0" in path or not os.path.isabs(path):
        raise ValueError("a folder's full path")
    return path


def list_of(read_item: Callable[[Any], str]) -> Callable[[Any], tuple[str, ...]]:
    def read(value: Any) -> tuple[str, ...]:
        if isinstance(value, str):  # one item, several with commas, or JSON from the environment
            text, value = value, [item for item in value.split(",") if item.strip()]
            with suppress(ValueError):
                value = json.loads(text) if text.lstrip().startswith("[") else value
        if not isinstance(value, list) or len(value) > LONGEST_LIST:
            raise ValueError(f"a list of up to {LONGEST_LIST}")
        try:
            return tuple(dict.fromkeys(map(read_item, value)))
        except ValueError as error:
            raise ValueError(f"a list in which each is {error}") from None

    return read


def one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (found := str(value).strip().lower()) not in choices:
            raise ValueError(" or ".join(map(json.dumps, choices)))
        return found

    return read


def signal_group(value: Any) -> str:
    """The id as signal-cli gives it. signal-cli-rest-api wraps that in more base64."""
    found = str(value).strip()
    if found.startswith("group."):
        from base64 import b64decode

        with suppress(ValueError):
            found = b64decode(found.removeprefix("group.")).decode()
    if not re.fullmatch(r"[A-Za-z0-9+/]{43}=", found):
        raise ValueError("a group's id, not its name or link; `signal-cli listGroups` shows it")
    return found


def address(value: Any) -> str:
    from urllib.parse import urlsplit

    found = str(value).strip().rstrip("/")
    if re.search(r"/bot\d+:", found):
        raise ValueError('the server\'s address alone; the token goes in "bot_token"')
    with suppress(ValueError):
        url = urlsplit(found)
        is_plain = found.isprintable() and not re.search(r"[ ?#]", found)
        if is_plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            url.hostname.encode("idna")  # which refuses an empty or overlong label
            return Secret(found)  # it may hold a proxy's password
    raise ValueError('an http:// or https:// address, such as "http://127.0.0.1:8080"')
