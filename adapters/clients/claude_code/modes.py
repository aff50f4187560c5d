"""The client's permission modes: which one a prompt may offer, and how to switch to it."""

import json
import os
from collections.abc import Iterator

from .payloads import Json, Payload, maybe

DEFAULT, ACCEPT_EDITS, AUTO, PLAN = "default", "acceptEdits", "auto", "plan"

# All that ACCEPT_EDITS lets through, which is more than its name says.
EDITS = "edits and file commands, even rm, in the project and added folders for this session"

_UNKNOWN = ""
# The notes that the client writes for the model, where they tell of a change of mode.
_PLAN_BEGUN, _PLAN_LEFT, _AUTO_LEFT = _NOTES = "plan_mode", "plan_mode_exit", "auto_mode_exit"


def switch_to(mode: str) -> Json:
    return {"type": "setMode", "mode": mode, "destination": "session"}


def may_accept_edits(payload: Payload) -> bool:
    """Only from the default mode. From another, the switch would also end planning or auto mode."""
    suggestions = maybe(payload.fields, "permission_suggestions", list)
    return payload.text("permission_mode") == DEFAULT and switch_to(ACCEPT_EDITS) in suggestions


def was_auto(payload: Payload) -> bool:
    """Whether the session was in auto mode before it began to plan. Only its transcript tells."""
    if payload.agent:
        return False
    before, is_planning = _UNKNOWN, False
    for sign in _signs(payload.text("transcript_path")):
        if sign in (PLAN, _PLAN_BEGUN):
            is_planning = True
        elif sign not in _NOTES:
            before, is_planning = sign, False
        # Only the leaving of the current mode is news, and it does not say for which other.
        elif sign == (_PLAN_LEFT if is_planning else _AUTO_LEFT):
            before, is_planning = _UNKNOWN, False
    return before == AUTO


def _signs(transcript: str) -> Iterator[str]:
    """Each mode and note, oldest first. The tail would not do, since planning reads a lot."""
    if not os.path.isfile(transcript):
        return
    try:
        with open(transcript, "rb") as file:
            for line in file:
                if b'"permissionMode"' in line or b"_mode" in line:
                    yield from _signs_in(line)
    except OSError:
        yield _UNKNOWN


def _signs_in(line: bytes) -> Iterator[str]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):  # still being written
        return
    match entry:
        case {"isSidechain": True}:
            pass
        case {"permissionMode": str(mode)}:
            yield mode
        case {"attachment": {"type": str(note)}} if note in _NOTES:
            yield note
