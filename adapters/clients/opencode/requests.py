"""From OpenCode's requests to ours, and from the owner's answers to its replies.

Whatever cannot be shown faithfully raises an exception, and is then left to the dialog.
"""

import os
from typing import TYPE_CHECKING, Any

from relay_fsm.adapters.clients import permissions
from relay_fsm.core.prompt import Answer, Verdict
from .link import Json
from .messages import Call

if TYPE_CHECKING:
    from relay_fsm.core.kinds import permission, question
    from relay_fsm.core.kinds.change import Change

# OpenCode puts these rules after those of its settings and agents, and the last match wins.
_SCOPE = "in every session in this folder until OpenCode restarts, over any rule that denies it"
_NO_RULE = "“always” is not offered, since it could also allow another request that is waiting."
_VERBS = {"add": "create", "update": "edit", "move": "move", "delete": "delete"}


def for_permission(
    asked: Json, call: Call | None, folder: str, *, is_alone: bool
) -> "permission.Request":
    """Only its `call` says where a command runs, or what an MCP tool is given."""
    name, patterns = _text(asked["permission"]), _texts(asked["patterns"])
    metadata = dict(asked["metadata"])
    tool, arguments = call or (name, metadata)
    if name == "edit":
        request = permissions.for_changes(name, _changes(metadata, tool), folder)
    elif "bash" in (name, tool):
        request = _command(_text(metadata["command"]), dict(arguments), folder)
    else:
        request = permissions.for_tool(tool, dict(arguments), folder)
    is_for_the_call_itself = name in ("edit", "bash") or (call and name == tool)
    if not is_for_the_call_itself:  # but for leaving the project, say
        _add(request, "Permission", f"{name}: {', '.join(patterns)}")
    if (granted := _texts(asked["always"])) and not is_alone:
        _add(request, "Note", _NO_RULE)
    elif granted:
        scope = f"(that is, any {name} at all) {_SCOPE}" if "*" in granted else _SCOPE
        request["rules"] = [{"text": f"{name}({pattern})", "scope": scope} for pattern in granted]
    return request


def for_question(asked: Json) -> "question.Request":
    # The one that ends a plan takes any words but “No” for a yes.
    if any(one.get("custom") is False for one in asked["questions"]):
        raise ValueError("it takes no answer in the owner's own words")
    return {
        "questions": [
            {
                "text": _text(one["question"]),
                "multiple": one.get("multiple") is True,
                "options": [
                    {"label": _text(o["label"]), "description": _text(o.get("description", ""))}
                    for o in one["options"]
                ],
            }
            for one in asked["questions"]
        ]
    }


def reply_for(answer: Answer) -> Json:
    match answer.verdict:
        case Verdict.ALLOW:
            return {"reply": "once"}
        case Verdict.ALWAYS:
            return {"reply": "always"}
        case Verdict.ANSWER:
            return {"answers": [[one] if isinstance(one, str) else one for one in answer.detail]}
    # Without a message, it would end the turn.
    reason = f" Their reason: {answer.detail}" if answer.detail else ""
    return {"reply": "reject", "message": f"The user denied this from their phone.{reason}"}


def differs(ours: Json, theirs: Json) -> bool:
    """Whether the reply that counted decided something else."""
    return any(ours.get(key) != theirs.get(key) for key in ("reply", "answers"))


def _command(command: str, arguments: Json, folder: str) -> "permission.Request":
    arguments.pop("command", None)
    cwd = os.path.normpath(os.path.join(folder, arguments.pop("workdir", None) or ""))
    request = permissions.for_command("bash", command, cwd, folder)
    if isinstance(arguments.get("description"), str):
        request["purpose"] = arguments.pop("description")
    request["arguments"] = arguments
    return request


def _changes(metadata: Json, tool: str) -> "list[Change]":
    if "files" not in metadata:
        path = _text(metadata["filepath"])
        verb = "overwrite" if tool == "write" else "edit"
        return [_change(path, verb if os.path.lexists(path) else "create", metadata["diff"])]
    if not (changes := list(map(_patched, metadata["files"]))):
        raise ValueError("the patch names no file")
    return changes


def _patched(file: Json) -> "Change":
    """A patch does not say when the file that it adds or moves takes another's place."""
    change = _change(_text(file["filePath"]), _VERBS[file["type"]], file["patch"])
    if change["verb"] == "create" and os.path.lexists(change["path"]):
        change["verb"] = "replace all of"
    if "movePath" in file:
        change["to"] = _text(file["movePath"])
        if os.path.lexists(change["to"]):
            raise ValueError("the file that would be lost cannot be shown")
    return change


def _change(path: str, verb: str, diff: str) -> "Change":
    if verb in ("create", "delete") and diff.endswith(f"\n+++ {path}\n"):  # the file is empty
        return {"path": path, "verb": verb, "old": "", "new": ""}
    return permissions.change_by_diff(path, verb, diff)


def _add(request: "permission.Request", label: str, text: str) -> None:
    if label in request["arguments"]:
        raise ValueError("the row would hide an argument")
    request["arguments"][label] = text


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("text was expected")
    return value


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list):
        raise TypeError("a list was expected")
    return list(map(_text, values))
