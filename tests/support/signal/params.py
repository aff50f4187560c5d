"""A request's parameters, read as loosely and as strictly as signal-cli reads them."""

import re
from collections.abc import Callable
from typing import Any

from tests.support.signal.wire import Json, RpcError


def missing(name: str) -> RpcError:
    return RpcError(-32603, f'"{name}" is null (NullPointerException)')


def wrong_type(name: str) -> RpcError:
    return RpcError(-32603, f'"{name}" has the wrong type (ClassCastException)')


class Params:
    """Reads parameters by the daemon's rules and remembers which keys were looked at."""

    def __init__(self, raw: Json, problem: Callable[[str], None]) -> None:
        self._raw = raw
        self._problem = problem
        self.unread = set(raw)

    def _get(self, name: str) -> Any:
        keys = (re.sub("[A-Z]", lambda m: "-" + m[0].lower(), name), name)
        self.unread.difference_update(keys)
        return next((self._raw[key] for key in keys if self._raw.get(key) is not None), None)

    def only(self, *names: str) -> None:
        """A few methods bind to a record, which refuses keys it does not know."""
        for key in self._raw:
            if key not in names:
                raise RpcError(-32600, f'Unrecognized field "{key}"')
        self.unread.clear()

    def flag(self, name: str) -> bool:
        value = self._get(name)
        if value is not None and not isinstance(value, bool):
            raise wrong_type(name)
        return bool(value)

    def text(self, name: str) -> str | None:
        value = self._get(name)
        if value is None or isinstance(value, str):
            return value
        self._problem(f"{name} must be one string; the daemon turns {value!r} into text")
        return str(value)

    def integer(self, name: str) -> int | None:
        value: int | None = self._get(name)
        if value is not None and not self._is_int(value):
            raise wrong_type(name)
        return value

    def timestamp(self, name: str) -> int | None:
        value: int | None = self._get(name)
        if value is not None and not self.is_long(value):
            raise wrong_type(name)
        return value

    def required_timestamp(self, name: str) -> int:
        value = self.timestamp(name)
        if value is None:
            raise missing(name)
        return value

    def many(self, name: str, accepts: Callable[[object], bool]) -> list[Any] | None:
        value = self._get(name)
        if value is None:
            value = self._get(name + "s")
            if value is None:
                return None
            if not isinstance(value, list):
                raise wrong_type(name + "s")
        values = value if isinstance(value, list) else [value]
        if not all(map(accepts, values)):
            raise wrong_type(name)
        return values

    def strings(self, name: str) -> list[str]:
        return self.many(name, lambda value: isinstance(value, str)) or []

    def indexes(self, name: str) -> list[int] | None:
        return self.many(name, self._is_int)

    @staticmethod
    def _is_int(value: object) -> bool:
        return type(value) is int and -(2**31) <= value < 2**31

    @staticmethod
    def is_long(value: object) -> bool:
        """JSON numbers that fit 32 bits become Integer, which does not cast to Long."""
        return type(value) is int and 2**31 <= abs(value) < 2**63
