"""The settings as the dashboard lists them, and changing the few that it may."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from relay_fsm.config import Config, ConfigError, Key, all_keys, file, load
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.home import Home

KEYS = all_keys()
TIMING = {name: key.timing for name, key in KEYS.items() if key.timing}  # all that can be changed
_NO_NUMBER = {
    "wait": "automatic",
    "escalation_seconds": "automatic",
    "elicitation_timeout": "as wait",
}
_NEVER = "never"  # `null` in the file, for `escalation_seconds`


class Refused(ConfigError):
    def __init__(self, mistakes: Mapping[str, str]) -> None:
        super().__init__("; ".join(mistakes.values()))
        self.mistakes = mistakes  # by key


@dataclass(frozen=True)
class Field:
    key: str
    meaning: str
    text: str  # empty unless the key is set, even to its default
    default: str


def fields(config: Config) -> list[Field]:
    def field(key: str) -> Field:
        value = config.get(key)
        text = "" if value is None else _text(value)
        if (key, value) == ("escalation_seconds", LONGEST_WAIT):
            text = _NEVER
        return Field(key, TIMING[key], text, _NO_NUMBER.get(key) or _text(KEYS[key].default))

    return list(map(field, TIMING))


def others(config: Config) -> dict[str, str]:
    """What to say of each other key, which is nothing if it is not set."""

    def describe(key: Key[Any]) -> str:
        value = config.get(key.name, key.default)
        if key.public and value is not None:
            return _text(value)
        return "" if value == key.default else "set"  # it may hold a secret

    return {name: describe(key) for name, key in KEYS.items() if name not in TIMING}


def change(home: Home, edits: Mapping[str, str]) -> None:
    """Write all of these timing keys or none. Empty text removes a key, for its default."""
    load(home, {})  # a file with a mistake is left for its owner to mend
    if not edits.keys() <= TIMING.keys():
        raise ConfigError("only the timing keys can be changed here")
    stored = json.loads(home.config.read_bytes())
    mistakes = {}
    for key, text in edits.items():
        if not text.strip():
            stored.pop(key, None)
            continue
        try:
            stored[key] = _read(key, text.strip())
        except ValueError as error:
            mistakes[key] = f'"{key}" must be {error}'
    if mistakes:
        raise Refused(mistakes)
    if edits:
        file.save(home.config, stored)


def _read(key: str, text: str) -> float | None:
    if (key, text.lower()) == ("escalation_seconds", _NEVER):
        return None
    seconds: float = KEYS[key].reader(text)
    return int(seconds) if seconds.is_integer() else seconds


def _text(value: Any) -> str:
    return json.dumps(value).removesuffix(".0")
