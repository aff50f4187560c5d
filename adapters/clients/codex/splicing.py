"""Adding to and removing from sound JSON as text, so that the rest stays as it was typed."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]  # the keys and indexes that lead to a value

_BETWEEN = re.compile(r"[\ufeff \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # where that starts
    end: int


def append(text: str, route: Route, member: str) -> str:
    """To the array or object there."""
    opening = _find(text, route)
    if not (members := _members(text, opening)):
        return text[: opening + 1] + member + text[opening + 1 :]
    indent = text[opening + 1 : members[0].start] or " "
    return f"{text[: members[-1].end]},{indent}{member}{text[members[-1].end :]}"


def remove(text: str, route: Route) -> str:
    members = _members(text, _find(text, route[:-1]))
    index = [member.key for member in members].index(route[-1])
    start, end = members[index].start, members[index].end
    if index:
        start = members[index - 1].end
    elif len(members) > 1:
        end = members[1].start
    return text[:start] + text[end:]


def _find(text: str, route: Route) -> int:
    at = _skip(text, 0)
    for key in route:
        at = next(member.value for member in _members(text, at) if member.key == key)
    return at


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    end = opening + 1
    while text[start := _skip(text, end)] not in "]}":
        key, end = _decode(text, start) if text[opening] == "{" else (len(members), start)
        _, end = _decode(text, value := _skip(text, end))
        members.append(_Member(key, start, value, end))
    return members


def _skip(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    return found.end() if found else at
