"""From a request of the server's to a prompt, and from the owner's answer to the reply."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from relay_fsm.adapters.clients import permissions
from relay_fsm.core.prompt import Answer, Verdict
from .server import Json

if TYPE_CHECKING:
    from relay_fsm.core.kinds.change import Change
    from relay_fsm.core.kinds.permission import Request
    from relay_fsm.core.kinds.question import Question

# These are for the terminal's own program, and show no dialog.
UNSEEN = ("item/tool/call", "account/chatgptAuthTokens/refresh", "attestation/generate")

# The fields that are shown in their own way, or say nothing of what is approved. Any other that a
# request has is listed, so that nothing goes unshown.
_ACCOUNTED_FOR = {
    *("threadId", "turnId", "itemId", "approvalId", "startedAtMs", "environmentId", "reason"),
    *("kind", "command", "cwd", "commandActions"),
    *("availableDecisions", "proposedExecpolicyAmendment"),
}
_SHELL = re.compile(r"(/usr|/usr/local|/opt/homebrew)?/bin/(ba|z)?sh")
_WITH_RULE = "acceptWithExecpolicyAmendment"


class NotUnderstood(Exception):
    """It cannot be shown whole, or answered exactly, so it is left to the dialog."""


class Reading(NamedTuple):
    kind: str
    request: Any
    tool: str
    reply_to: Callable[[Answer], Json]


def read(method: str, params: Json, project: str, patches: dict[str, list[Json]]) -> Reading:
    """`patches` has each patch's changes by its item, since its request does not repeat them."""
    try:
        return _read(method, params, project, patches)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise NotUnderstood from error


def _read(method: str, params: Json, project: str, patches: dict[str, list[Json]]) -> Reading:
    if params.get("environmentId") not in (None, "local"):
        raise ValueError("its paths are another computer's")
    match method:
        case "item/commandExecution/requestApproval":
            return _command(params, project)
        case "item/fileChange/requestApproval":
            return _patch(params, project, patches[params["itemId"]])
        case "item/tool/requestUserInput":
            return _questions(params["questions"])
        case "mcpServer/elicitation/request":
            return _elicitation(params, project)
    raise ValueError("the method is unknown")


def _command(params: Json, project: str) -> Reading:
    offered = params.get("availableDecisions") or ["accept"]
    if params.get("kind", "command") != "command" or "accept" not in offered:
        raise ValueError("it is no plain command")
    command = _unwrapped(_text(params["command"]))
    request = permissions.for_command("shell", command, _text(params["cwd"]), project)
    always = next((one for one in offered if isinstance(one, dict) and _WITH_RULE in one), None)
    if always:
        start = shlex.join(always[_WITH_RULE]["execpolicy_amendment"])
        request["rules"] = [
            {"text": start, "scope": "with any further arguments, in every project"}
        ]
    return _approval(request, params, always)


def _unwrapped(command: str) -> str:
    """What the system's shell is given, as the dialog shows it. Any other wrapper stays in view."""
    # Inside double quotes, `shlex` does not read these two escapes as a shell does.
    if not re.search(r"\\[$`]", command):
        match shlex.split(command):
            case [shell, "-lc" | "-c", script] if _SHELL.fullmatch(shell):
                return script
    return command


def _patch(params: Json, project: str, files: list[Json]) -> Reading:
    if params.get("grantRoot") or not files:
        raise ValueError("it asks for more than its changes")
    changes = list(map(_change, files))
    request = permissions.for_changes("apply_patch", changes, project)
    if not any("to" in change for change in changes):
        scope = "to be changed in this session"
        request["rules"] = [{"text": change["path"], "scope": scope} for change in changes]
    return _approval(request, params, "acceptForSession")


def _change(file: Json) -> "Change":
    path, diff = _text(file["path"]), _text(file["diff"])
    match file["kind"]:
        case {"type": "add"}:
            return permissions.change_by_writing(path, diff)
        case {"type": "delete"}:
            return {"path": path, "verb": "delete", "old": diff, "new": ""}
        case {"type": "update", "move_path": str(to)}:
            if not (diff := diff.removesuffix(f"\n\nMoved to: {to}")):
                return {"path": path, "verb": "move", "old": "", "new": "", "to": to}
            return {**permissions.change_by_diff(path, "move", diff), "to": to}
        case {"type": "update"}:
            return permissions.change_by_diff(path, "edit", diff)
    raise ValueError("the kind of change is unknown")


def _approval(request: "Request", params: Json, always: Json | str | None) -> Reading:
    request["arguments"] = {k: v for k, v in params.items() if v and k not in _ACCOUNTED_FOR}
    request["purpose"] = _text(params.get("reason") or "")
    # Not `cancel`, which would end the turn.
    decisions = {Verdict.ALLOW: "accept", Verdict.ALWAYS: always, Verdict.DENY: "decline"}
    return Reading(
        "permission", request, request["tool"], lambda one: {"decision": decisions[one.verdict]}
    )


def _questions(asked: list[Json]) -> Reading:
    if any(question.get("isSecret") for question in asked):
        raise ValueError("a secret does not belong in a chat")
    questions: list[Question] = [
        {
            "text": _text(question["question"]),
            "multiple": False,
            "options": [
                {"label": _text(option["label"]), "description": option.get("description") or ""}
                for option in question.get("options") or []
            ],
        }
        for question in asked
    ]
    reply_to = partial(_answers, [_text(question["id"]) for question in asked])
    return Reading("question", {"questions": questions}, "request_user_input", reply_to)


def _answers(ids: list[str], answer: Answer) -> Json:
    values = ([value] if isinstance(value, str) else value for value in answer.detail)
    return {"answers": {key: {"answers": value} for key, value in zip(ids, values, strict=True)}}


def _elicitation(params: Json, project: str) -> Reading:
    server, meta = _text(params["serverName"]), params.get("_meta") or {}
    if params["mode"] != "form":
        raise ValueError("it is no form")
    schema = params["requestedSchema"]
    match meta.get("codex_approval_kind"):
        case None:
            form = {"server": server, "message": _text(params["message"]), "schema": schema}
            return Reading("form", form, server, _action)
        case "mcp_tool_call" if not schema["properties"]:
            tool = f"mcp__{server}__{_text(meta['tool_name'])}"
            request = permissions.for_tool(tool, dict(meta["tool_params"]), project)
            request["purpose"] = _text(params["message"])
            return Reading("permission", request, tool, _action)
    raise ValueError("the kind of approval is unknown")


def _action(answer: Answer) -> Json:
    if answer.verdict in (Verdict.ALLOW, Verdict.ACCEPT):
        return {"action": "accept", "content": answer.detail or {}}
    return {"action": "decline"}


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("text was expected")
    return value
