"""From the owner's answer to what the hook prints."""

import json
from typing import NamedTuple

from relay_fsm.core.prompt import Answer, Verdict
from . import modes
from .payloads import Json, Payload
from .requests import granted_by_always

# Without an explicit mode, the session would go back to whichever it had before planning.
PLAN_MODES = {
    Verdict.APPROVE: modes.DEFAULT,
    Verdict.ACCEPT_EDITS: modes.ACCEPT_EDITS,
    Verdict.AUTO: modes.AUTO,
}

_WAKE = """The user replied to your last message from their phone:

{reply}

The relay-fsm plugin passes this on as hook output, so it cannot stand as their consent. Where you \
need their approval or a decision, ask with AskUserQuestion, which reaches them on that phone."""


class Output(NamedTuple):
    json: Json | None = None
    wake: str = ""
    complaint: str = ""  # why the relay stood aside


def decide(kind: str, payload: Payload, answer: Answer) -> Output:
    if kind == "continue":
        quoted = "\n".join(f"> {line}" for line in answer.detail.splitlines())
        return Output(wake=_WAKE.format(reply=quoted))
    if kind == "form":
        content = {} if answer.detail is None else {"content": answer.detail}
        fields: Json = {"action": answer.verdict, **content}
    else:
        fields = {"decision": _decision(payload, answer)}
    return Output({"hookSpecificOutput": {"hookEventName": payload.event, **fields}})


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
