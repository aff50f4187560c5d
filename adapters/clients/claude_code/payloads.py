"""Reading what the client sends a hook."""

import json
from typing import IO, Any, TypeVar

from relay_fsm.core.prompt import DEEPEST_REQUEST, LARGEST_REQUEST, is_deeper

T = TypeVar("T")
Json = dict[str, Any]

_KINDS: dict[type, str] = {str: "text", dict: "an object", list: "a list"}


class PayloadError(Exception):
    """Its message names the fault and quotes nothing."""


class Payload:
    def __init__(self, fields: Json) -> None:
        self.fields = fields
        self.event = need(fields, "hook_event_name", str)
        self.session = need(fields, "session_id", str)
        # Both end up in a file's name or in relay.log.
        for name in (self.event, self.session):
            plain = name.replace("-", "").replace("_", "")
            if not (plain.isascii() and plain.isalnum() and len(name) <= 128):
                raise PayloadError("the payload's event or session id is not a plain name")
        self.agent = self.text("agent_id")
        self.age: float | None = None  # seconds since the client went on, if it does not wait

    def text(self, key: str) -> str:
        return maybe(self.fields, key, str)


def read(stream: IO[bytes]) -> Payload:
    data = stream.read(LARGEST_REQUEST + 1)
    if len(data) > LARGEST_REQUEST:
        raise PayloadError("the payload is over 16 MB")
    too_deep = PayloadError(f"the payload is over {DEEPEST_REQUEST} levels deep")
    try:
        fields = json.loads(data)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise PayloadError("the payload is not JSON") from None
    if is_deeper(fields, DEEPEST_REQUEST):
        raise too_deep
    return Payload(fields)


def need(fields: Any, key: str, kind: type[T]) -> T:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, kind):
        raise PayloadError(f'the payload needs "{key}" as {_KINDS[kind]}')
    return value


def maybe(fields: Any, key: str, kind: type[T]) -> T:
    """The value, or an empty one if it is absent."""
    is_absent = isinstance(fields, dict) and fields.get(key) is None
    return kind() if is_absent else need(fields, key, kind)
