"""From a payload to the request of its kind of prompt."""

from typing import TYPE_CHECKING, Any

from relay_fsm.adapters.clients.shared import effects, paths
from . import modes
from .payloads import Json, Payload, maybe, need

if TYPE_CHECKING:
    from relay_fsm.core.kinds import form, permission, plan, question, turn

TOOL_KINDS = {"AskUserQuestion": "question", "ExitPlanMode": "plan"}

_SCOPES = {
    "session": "in this session",
    "localSettings": "in this project",
    "projectSettings": "in this project, for everyone",
    "userSettings": "in every project",
}


def kind_of(payload: Payload) -> str | None:
    """The kind of prompt that the event opens, if it opens one."""
    if payload.event == "PermissionRequest":
        return TOOL_KINDS.get(str(payload.fields.get("tool_name")), "permission")
    return {"Elicitation": "form", "Stop": "continue", "StopFailure": "continue"}.get(payload.event)


def request_of(kind: str, payload: Payload, project: str) -> Any:
    match kind:
        case "permission":
            return _permission(payload, project)
        case "question":
            return _question(payload)
        case "plan":
            return _plan(payload)
        case "form":
            return _form(payload)
    return _turn(payload)


def granted_by_always(payload: Payload) -> list[Json]:
    """The suggested rules or, failing those, accepting edits. It never opens up a folder."""
    return (
        [modes.switch_to(modes.ACCEPT_EDITS)] if _offers_edits(payload) else _allow_rules(payload)
    )


def _offers_edits(payload: Payload) -> bool:
    return modes.may_accept_edits(payload) and not _allow_rules(payload)


def _allow_rules(payload: Payload) -> list[Json]:
    return [
        suggestion
        for suggestion in maybe(payload.fields, "permission_suggestions", list)
        if maybe(suggestion, "type", str) == "addRules"
        and suggestion.get("behavior") == "allow"
        and maybe(suggestion, "destination", str) in _SCOPES
    ]


def _permission(payload: Payload, project: str) -> "permission.Request":
    tool = need(payload.fields, "tool_name", str)
    arguments = dict(need(payload.fields, "tool_input", dict))
    request: permission.Request = {"tool": tool, "arguments": arguments}
    cwd = payload.text("cwd")
    if found := paths.places_in(tool, arguments, cwd, project):
        request["places"] = found
        if root := paths.root_of(project):
            request["root"] = root
            if worktree := paths.worktree_at(root):
                request["worktree"] = worktree

    def take(key: str) -> str:
        """What is taken gets a place of its own. The rest is listed, so nothing goes unshown."""
        value = need(arguments, key, str)
        del arguments[key]
        return value

    if tool in paths.SHELLS:
        request["command"] = take("command")
        if isinstance(arguments.get("description"), str):
            request["purpose"] = take("description")
        if project and cwd != project:
            request["folder"] = cwd
    elif tool == "Edit":
        path, old, new = take("file_path"), take("old_string"), take("new_string")
        everywhere = arguments.get("replace_all", False)
        request["change"] = effects.edit(path, old, new, bool(everywhere), cwd)
        if "replace_all" in arguments and (not everywhere or "count" in request["change"]):
            del arguments["replace_all"]
    elif tool == "Write":
        request["change"] = effects.write(take("file_path"), take("content"), cwd)
    request["rules"] = [
        {"text": _rule(rule), "scope": _SCOPES[suggestion["destination"]]}
        for suggestion in _allow_rules(payload)
        for rule in need(suggestion, "rules", list)
    ]
    if _offers_edits(payload):
        request["edits"] = modes.EDITS
    return request


def _rule(rule: Json) -> str:
    tool, content = need(rule, "toolName", str), maybe(rule, "ruleContent", str)
    return f"{tool}({content})" if content else tool


def _question(payload: Payload) -> "question.Request":
    return {
        "questions": [
            {
                "text": need(asked, "question", str),
                "multiple": asked.get("multiSelect") is True,
                "options": [
                    {
                        "label": need(o, "label", str),
                        "description": maybe(o, "description", str),
                        "preview": maybe(o, "preview", str),
                    }
                    for o in maybe(asked, "options", list)
                ],
            }
            for asked in need(need(payload.fields, "tool_input", dict), "questions", list)
        ]
    }


def _plan(payload: Payload) -> "plan.Request":
    text = maybe(need(payload.fields, "tool_input", dict), "plan", str)
    return {"plan": text, "edits": modes.EDITS, "was_auto": modes.was_auto(payload)}


def _form(payload: Payload) -> "form.Request":
    server, message = need(payload.fields, "mcp_server_name", str), payload.text("message")
    if payload.text("mode") == "url":
        return {"server": server, "message": message, "url": need(payload.fields, "url", str)}
    schema = maybe(payload.fields, "requested_schema", dict)
    return {"server": server, "message": message, "schema": schema}


def _turn(payload: Payload) -> "turn.Request":
    return {
        "message": payload.text("last_assistant_message"),
        "failed": payload.event == "StopFailure",
    }
