"""Our one entry in the text of Codex's hooks.json. A ValueError says what is wrong with that."""

import json
from typing import Any

from relay_fsm.config.file import decode
from . import splicing
from .folder import HOOK

# A session's first prompt is also its start. Each later one replaces an attendant that has died.
EVENT = "UserPromptSubmit"
EMPTY = '{\n  "hooks": {}\n}\n'
TIMEOUT = 10  # seconds

_GROUPS = ("hooks", EVENT)


def ours(text: str) -> dict[tuple[int, int], str]:
    """Each command of ours, by its group and its place in that."""
    return {
        (group, place): handler["command"]
        for group, found in enumerate(_hooks(text).get(EVENT, []))
        for place, handler in enumerate(found.get("hooks", []))
        if HOOK in str(handler.get("command"))
    }


def with_ours(text: str, command: str) -> str:
    """It goes last, since Codex knows a trusted hook by its place."""
    if text.startswith("\ufeff"):
        raise ValueError("Codex cannot read it, as it begins with a BOM; save it as plain UTF-8")
    if list(ours(text).values()) == [command]:
        return text
    text = without_ours(text)
    if "hooks" not in json.loads(text):
        text = splicing.append(text, (), '"hooks": {}')
    if EVENT not in _hooks(text):
        text = splicing.append(text, _GROUPS[:1], f'"{EVENT}": []')
    group = {"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT}]}
    return splicing.append(text, _GROUPS, json.dumps(group))


def without_ours(text: str) -> str:
    for group, place in reversed(ours(text)):
        groups = _hooks(text)[EVENT]
        route: splicing.Route = (*_GROUPS, group, "hooks", place)
        if len(groups[group]["hooks"]) == 1:
            route = (*_GROUPS, group) if len(groups) > 1 else _GROUPS
        text = splicing.remove(text, route)
    return text


def _hooks(text: str) -> dict[str, Any]:
    if text.lstrip("\ufeff \t\r\n").startswith("["):
        raise ValueError("it must be one object")
    hooks = decode(text.encode()).get("hooks", {})
    groups = hooks.get(EVENT, []) if isinstance(hooks, dict) else None
    if not (_are_objects(groups) and all(_are_objects(g.get("hooks", [])) for g in groups or [])):
        raise ValueError('"hooks" is not laid out as Codex needs it')
    return dict(hooks)


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
