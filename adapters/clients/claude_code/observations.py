"""From a payload to evidence of what happened at the computer."""

import json
import time
from binascii import crc32
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.core import evidence as ev
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.home import Home
from .decisions import PLAN_MODES, written_answers
from .payloads import Payload, maybe, need
from .requests import TOOL_KINDS

_REFUSAL = "The user doesn't want to proceed with this tool use"
_NOT_TYPED = "<task-notification>"  # how a wake-up and a subagent's notice both start

COMPARED = 400  # characters, since the list cuts a long prompt short
KEPT = 30 * 86_400  # seconds after a session's last turn, in case it is resumed
# A bare /loop is listed as `<<autonomous-loop>>`, and arrives as the client's text, with a heading.
PLACEHOLDER = "placeholder"


def evidence_in(payload: Payload) -> ev.Evidence | None:
    fields = payload.fields
    match payload.event:
        case "PostToolUse" | "PostToolUseFailure":
            return ev.Results((ev.Result(call_of(payload), True, _effect(payload)),))
        case "PostToolBatch":
            calls = need(fields, "tool_calls", list)
            return ev.Results(tuple(_batched(payload.agent, call) for call in calls))
        case "ElicitationResult":
            return ev.Results((ev.Result(call_of(payload), None),))
        case "Interrupt":
            return ev.Interrupted(fields.get("reason") == "permission_denied", payload.agent)
        case "Stop" | "StopFailure" if not payload.agent:
            return ev.TurnEnded()
        case "UserPromptSubmit" if not _is_notice(payload):
            return ev.Typed()
        case "SessionEnd":
            return ev.SessionEnded()
    return None


def call_of(payload: Payload) -> ev.Call:
    """A permission request has no id of its call, so it is known by what it asks."""
    if payload.event.startswith("Elicitation"):
        return ev.Call(payload.agent, need(payload.fields, "mcp_server_name", str), "form")
    return _call(payload.agent, payload.fields)


def effect_of(answer: Answer | None) -> str:
    """What a result will show if this answer was the one that counted."""
    if answer is None:
        return ""
    if answer.verdict == Verdict.ANSWER:
        return fingerprint(sorted(written_answers(answer)))
    return PLAN_MODES.get(answer.verdict, "")


def fingerprint(value: Any) -> str:
    """Not a secure hash, which would cost 4 MB a hook. A false match approves nothing."""
    data = json.dumps(value, sort_keys=True).encode()
    return f"{crc32(data):x}-{len(data):x}"


def _effect(payload: Payload) -> str:
    match TOOL_KINDS.get(payload.text("tool_name")):
        case "question":
            answers = maybe(maybe(payload.fields, "tool_input", dict), "answers", dict)
            return fingerprint(sorted(map(str, answers.values()))) if answers else ""
        case "plan":
            return payload.text("permission_mode")
    return ""


def _batched(agent: str, fields: Any) -> ev.Result:
    call = _call(agent, fields)
    return ev.Result(call, False if str(fields.get("tool_response")).startswith(_REFUSAL) else None)


def _call(agent: str, fields: Any) -> ev.Call:
    tool = need(fields, "tool_name", str)
    # The input of a question or a plan has changed by the time of its result.
    return ev.Call(agent, tool, "" if tool in TOOL_KINDS else fingerprint(fields.get("tool_input")))


def remember_schedule(home: Home, stop: Payload) -> None:
    """Scheduled prompts look like typing when they arrive, but each turn's end lists them.

    `run/schedule.ID` keeps their fingerprints, and none of their text.
    """
    path = _schedule_file(home, stop.session)
    prompts = [maybe(task, "prompt", str) for task in maybe(stop.fields, "session_crons", list)]
    if not prompts:
        path.unlink(missing_ok=True)
        return
    system.replace_file(path, "\n".join(map(_mark, prompts)).encode())
    _forget_old(home)


def is_typed(home: Home, submitted: Payload) -> bool:
    return not (_is_notice(submitted) or _is_scheduled(home, submitted))


def _is_notice(submitted: Payload) -> bool:
    return submitted.text("prompt").lstrip().startswith(_NOT_TYPED)


def _is_scheduled(home: Home, submitted: Payload) -> bool:
    try:
        marks = _schedule_file(home, submitted.session).read_text().split()
    except FileNotFoundError:
        return False
    prompt = submitted.text("prompt")
    return _mark(prompt) in marks or (PLACEHOLDER in marks and prompt.startswith("# "))


def _forget_old(home: Home) -> None:
    for path in home.run.glob("schedule.*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT:
                path.unlink()


def _mark(prompt: str) -> str:
    is_placeholder = prompt.startswith("<<") and prompt.endswith(">>")
    return PLACEHOLDER if is_placeholder else fingerprint(prompt.strip()[:COMPARED])


def _schedule_file(home: Home, session: str) -> Path:
    return home.run / f"schedule.{session}"
