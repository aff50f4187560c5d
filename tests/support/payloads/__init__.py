"""Hook payloads. The JSON files were recorded from Claude Code 2.1.358."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent
PROJECT = "/home/user/project"


def recorded(name, **changes):
    return json.loads((FOLDER / f"{name}.json").read_text()) | {"session_id": "s1"} | changes


def permission(tool, tool_input, **changes):
    fields = {"tool_name": tool, "tool_input": tool_input, "permission_suggestions": []}
    return recorded("PermissionRequest.Bash", **fields | changes)


def bash(command="rm -rf build", **changes):
    return permission("Bash", {"command": command}, **changes)


def subagent_bash(command="rm -rf build", **changes):
    return bash(command, agent_id="agent1", agent_type="Explore", **changes)


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": ""} for label in labels]
    return {"question": text, "header": "Pick", "options": options, "multiSelect": multiple}


def questions(*asked, **changes):
    asked = asked or [question("Which database?", "Postgres", "SQLite")]
    return permission("AskUserQuestion", {"questions": list(asked)}, **changes)


def plan(text="# Plan\n\n1. Add notes", **changes):
    return permission("ExitPlanMode", {"plan": text}, **changes)


def form(properties=None, required=(), **changes):
    if properties is not None:
        changes["requested_schema"] = {"properties": properties, "required": list(required)}
    return recorded("Elicitation.form", **changes)


def turn(message="All done.", **changes):
    return recorded("Stop", last_assistant_message=message, **changes)


def result_of(request, **changes):
    """The tool of this permission request has run."""
    keys = ("session_id", "tool_name", "tool_input", "agent_id")
    return recorded("PostToolUse", **{k: request[k] for k in keys if k in request} | changes)


def refusal_of(request):
    """It was refused at the dialog, with feedback."""
    batch = recorded("PostToolBatch.local_no_with_feedback", session_id=request["session_id"])
    batch["tool_calls"][0] |= {key: request[key] for key in ("tool_name", "tool_input")}
    return batch
