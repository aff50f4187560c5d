"""From the owner's answer to what the hook prints."""

import json
from typing import NamedTuple

from relay_fsm.core.prompt import Answer, Verdict
from . import modes, waking
from .payloads import Json, Payload
from .requests import granted_by_always

# Without an explicit mode, the session would go back to whichever it had before planning.
PLAN_MODES = {
    Verdict.APPROVE: modes.DEFAULT,
    Verdict.ACCEPT_EDITS: modes.ACCEPT_EDITS,
    Verdict.AUTO: modes.AUTO,
}

_STOPPED = "The user stopped this turn from their phone."


class Output(NamedTuple):
    json: Json | None = None
    wake: str = ""
    complaint: str = ""  # why the relay stood aside


def decide(kind: str, payload: Payload, answer: Answer) -> Output:
    if kind == "continue":
        return Output(wake=waking.for_reply(answer.detail))
    if kind == "form":
        content = {} if answer.detail is None else {"content": answer.detail}
        fields: Json = {"action": answer.verdict, **content}
    else:
        fields = {"decision": _decision(payload, answer)}
    return Output(for_event(payload, fields))


def refuse(payload: Payload) -> Output:
    """For a request of a stopped session. `halt` then ends the turn."""
    if payload.event == "Elicitation":
        return Output(for_event(payload, {"action": "decline"}))
    return Output(for_event(payload, {"decision": {"behavior": "deny", "message": _STOPPED}}))


def halt(payload: Payload) -> Output:
    """End the turn. A call that is about to run still would, unless it is denied as well."""
    denial = {"permissionDecision": "deny", "permissionDecisionReason": _STOPPED}
    ending = {"continue": False, "stopReason": "Stopped from the phone. Type anything to carry on."}
    return Output(ending | for_event(payload, denial if payload.event == "PreToolUse" else {}))


def for_event(payload: Payload, fields: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": payload.event, **fields}} if fields else {}


def written_answers(answer: Answer) -> list[str]:
    """Each question's answer as the client's own dialog would write it."""
    return [value if isinstance(value, str) else _join(value) for value in answer.detail]


def _decision(payload: Payload, answer: Answer) -> Json:
    tool_input = payload.fields["tool_input"]
    match answer.verdict:
        case Verdict.ALLOW:
            return {"behavior": "allow"}
        case Verdict.ALWAYS:
            return {"behavior": "allow", "updatedPermissions": granted_by_always(payload)}
        case Verdict.ANSWER:
            asked = [question["question"] for question in tool_input["questions"]]
            answers = dict(zip(asked, written_answers(answer), strict=True))
            return {"behavior": "allow", "updatedInput": {**tool_input, "answers": answers}}
        case verdict if verdict in PLAN_MODES:
            mode = modes.switch_to(PLAN_MODES[verdict])
            # A plan ignores an allow that has no `updatedInput`.
            return {"behavior": "allow", "updatedInput": tool_input, "updatedPermissions": [mode]}
        case Verdict.KEEP_PLANNING:
            return _deny(
                "The user, from their phone, wants you to keep planning.", "feedback", answer
            )
    return _deny("The user denied this from their phone.", "reason", answer)


def _deny(message: str, label: str, answer: Answer) -> Json:
    # Never with `interrupt`: if the dialog was answered first, that would still abort the turn.
    if answer.detail:
        message += f" Their {label}: {answer.detail}"
    return {"behavior": "deny", "message": message}


def _join(labels: list[str]) -> str:
    if len(labels) == 1:
        return labels[0]
    return ", ".join(json.dumps(x, ensure_ascii=False) if "," in x else x for x in labels)
