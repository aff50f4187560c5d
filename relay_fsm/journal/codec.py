"""The stored format: events and projected rows, to and from their Python types.

Every stored name is spelled out here or as an enum's value, so renaming something in Python changes
no journal. A newer version may write beside an older one, so whatever is unknown is passed over: a
type of event, a field, or a word for which there is no enum member.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

from relay_fsm import registry
from relay_fsm.core import events as e
from relay_fsm.core.prompt import Delivery, Prompt

T = TypeVar("T")

# By `events.type`: the class, and the keys in `events.data` of its fields, in their order.
# A key that ends in `?` is left out while it is unset, since version 0.1.0 could not read it.
Formats = Mapping[str, tuple[Any, str]]

_OPENED = (
    "kind standing session project wait hold idle escalation tool branch agent agent_type "
    "client status_file tag program? machine?"
)
EVENTS: Formats = {
    "opened": (e.Opened, _OPENED),
    "dispatched": (e.Dispatched, "cause label"),
    "sent": (e.Sent, ""),
    "answered": (e.Answered, "verdict"),
    "timed_out": (e.TimedOut, ""),
    "handed_back": (e.HandedBack, "why"),
    "quieted": (e.Quieted, "why"),
    "failed": (e.Failed, "why error"),
    "submitted": (e.Submitted, "role position parts"),
    "posted": (e.Posted, "attempt role ref"),
    "refused": (e.Refused, "attempt role for_now"),
    "unanswered": (e.Unanswered, "attempt"),
    "drafted": (e.Drafted, "settles"),
    "hinted": (e.Hinted, ""),
    "tagged": (e.Tagged, "tag"),
    "handed_over": (e.HandedOver, ""),
    "doubted": (e.Doubted, ""),
    "taken": (e.Taken, ""),
    "missed": (e.Missed, ""),
    "settled": (e.Settled, "overruled"),
    "announced": (e.Announced, "story"),
    "alerted": (e.Alerted, ""),
    "heard": (e.Heard, "key"),
    "overheard": (e.Overheard, "ref"),
    "flagged": (e.Flagged, "flag on"),
    "faulted": (e.Faulted, "handler error"),
}
NAMES = {kind: name for name, (kind, _) in EVENTS.items()}

# The columns of `prompts` for a Prompt's fields, in their order.
PROMPT_COLUMNS = (
    f"id opened {_OPENED.replace('?', '')} state dispatched label cause parts parts_posted "
    "polls_tried unconfirmed completed sent settles hinted ended waited outcome why verdict "
    "delivery settled alerted told"
).split()
# `delivery` is stored as flags, three of which a hook of version 0.1.0 reads and writes too.
_DELIVERY = """CASE WHEN overruled AND taken THEN 'overruled' WHEN overruled THEN 'preempted'
    WHEN taken THEN 'taken' WHEN missed THEN 'missed'
    WHEN doubted THEN 'in_doubt' WHEN handed_over THEN 'handed_over'
    WHEN state = 'answered' THEN 'in_transit' ELSE 'no_answer' END"""
PROMPT_FIELDS = ", ".join(PROMPT_COLUMNS).replace("delivery", _DELIVERY)


def encode(event: e.Event) -> tuple[str, str]:
    """Its type, and its data as JSON."""
    name, data = as_stored(event)
    return name, json.dumps(data, separators=(",", ":"))


def as_stored(event: e.Event) -> tuple[str, dict[str, Any]]:
    """Its type, and its values by their stored keys."""
    name, keys = _stored_names(type(event))
    pairs = zip(keys, event, strict=True)
    return name, {key: value for (key, is_optional), value in pairs if value or not is_optional}


def decode(seq: int, time: float, prompt: str | None, name: str, data: str) -> e.Entry | None:
    """None for a type of event that this version does not know."""
    if not (name in EVENTS or name in _of_features()):
        return None
    kind, fields = _format(name)
    known = {fields[key]: value for key, value in json.loads(data).items() if key in fields}
    return e.Entry(seq, time, prompt, revive(kind, kind(**known)))


def changed_columns(before: Prompt | None, after: Prompt) -> dict[str, Any]:
    """Only what changed, so that untouched indexes are not written again."""
    if before is None:
        row: dict[str, Any] = dict(zip(PROMPT_COLUMNS, after, strict=True))
    else:
        pairs = zip(PROMPT_COLUMNS, before, after, strict=True)
        row = {column: new for column, old, new in pairs if new is not old}
    if row.pop("delivery", None):
        row |= {"taken": after.taken, "missed": after.missed, "overruled": after.overruled}
        row["handed_over"] = after.delivery is Delivery.HANDED_OVER
        row["doubted"] = after.is_in_doubt
    if before is None or after.is_live != before.is_live:
        row["live"] = after.is_live
    return row


def revive(kind: Callable[..., T], row: Sequence[Any]) -> T:
    """A named tuple from plain values, with its enums, booleans and tuples back in their types."""
    values = list(row)
    for index, convert in _conversions(kind):
        if values[index] is not None:
            values[index] = convert(values[index])
    return kind(*values)


@cache
def _stored_names(kind: type) -> tuple[str, list[tuple[str, bool]]]:
    """The type of event, and each field's key with whether it is left out while unset."""
    owner = None if kind in NAMES else registry.projection_of(kind)
    formats = owner.events if owner else EVENTS
    name, keys = next((name, keys) for name, (k, keys) in formats.items() if k is kind)
    return name, [(key.rstrip("?"), key.endswith("?")) for key in keys.split()]


@cache
def _format(name: str) -> tuple[Any, dict[str, str]]:
    """The class, and its fields by their stored keys."""
    kind, keys = EVENTS.get(name) or _of_features()[name]
    return kind, dict(zip(keys.replace("?", "").split(), kind._fields, strict=True))


@cache
def _of_features() -> Formats:
    return {name: f for owner in registry.projections() for name, f in owner.events.items()}


@cache
def _conversions(kind: type) -> list[tuple[int, Callable[[Any], Any]]]:
    return [
        (index, convert)
        for index, annotation in enumerate(kind.__annotations__.values())
        if (convert := _conversion(annotation))
    ]


def _conversion(annotation: Any) -> Callable[[Any], Any] | None:
    if get_origin(annotation) is tuple:
        return lambda stored: tuple(json.loads(stored))
    kind = next(iter(get_args(annotation)), annotation)  # of `X | None`, the X
    if issubclass(kind, Enum):
        members = {member.value: member for member in kind}
        return lambda word: members.get(word, word)
    return bool if kind is bool else None
