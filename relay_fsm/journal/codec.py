"""Events and projections, to and from their rows."""

import json
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from typing import Any, TypeVar, get_args

from relay_fsm.core.events import Entry, Event, type_name

T = TypeVar("T")

NAMES: dict[type, str] = {kind: type_name(kind) for kind in get_args(Event)}
_TYPES = {name: kind for kind, name in NAMES.items()}


def encode(event: Event) -> tuple[str, str]:
    return NAMES[type(event)], json.dumps(event._asdict(), separators=(",", ":"))


def decode(seq: int, time: float, prompt: str | None, name: str, data: str) -> Entry:
    kind = _TYPES[name]
    return Entry(seq, time, prompt, revive(kind, kind(**json.loads(data))))


def revive(kind: Callable[..., T], row: Sequence[Any]) -> T:
    """A named tuple from plain values, with its enums and booleans back in their types."""
    values = list(row)
    for index, convert in _conversions(kind):
        if values[index] is not None:
            values[index] = convert(values[index])
    return kind(*values)


@cache
def _conversions(kind: type) -> list[tuple[int, Callable[[Any], Any]]]:
    return [
        (index, option)
        for index, annotation in enumerate(kind.__annotations__.values())
        for option in get_args(annotation) or [annotation]
        if issubclass(option, (Enum, bool))
    ]
