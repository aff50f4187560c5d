"""What passes between the daemon and its clients."""

import json
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Call:
    """One JSON-RPC request and what it was answered with."""

    method: str
    params: Json
    at: float  # time.monotonic() on arrival
    result: Any = None
    error: Json | None = None

    @property
    def text(self) -> str:
        """The message, or the question of a poll."""
        return str(self.params.get("message") or self.params.get("question") or "")

    @property
    def timestamp(self) -> int:
        """The id of the message this call sent."""
        if not isinstance(self.result, dict) or "timestamp" not in self.result:
            raise AssertionError(f"{self.method} sent nothing: {self.error}")
        return int(self.result["timestamp"])


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.body: Json = {"code": code, "message": message, "data": data}


class HangUp(Exception):
    """The request was carried out, and the connection closes with no response."""


class Stall(HangUp):
    """The request was carried out, and no response ever comes."""


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")
