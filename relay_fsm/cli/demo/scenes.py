"""What the demo pretends that Claude Code asks, in the client's own payloads."""

from typing import Any, NamedTuple


class Scene(NamedTuple):
    suggestion: str
    payload: dict[str, Any]


def _tool(name: str, tool_input: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {
        "hook_event_name": "PermissionRequest",
        "tool_name": name,
        "tool_input": tool_input,
        **more,
    }


_PUSH_RULE = {
    "type": "addRules",
    "behavior": "allow",
    "destination": "localSettings",
    "rules": [{"toolName": "Bash", "ruleContent": "git push *"}],
}
_DATABASES = [
    {"label": "Postgres", "description": "As in production"},
    {"label": "SQLite", "description": "Faster, and needs no server"},
]
_DEPLOY = {
    "properties": {
        "target": {"type": "string", "enum": ["staging", "production"], "default": "staging"},
        "replicas": {"type": "integer", "minimum": 1, "maximum": 5, "default": 2},
    },
    "required": ["target"],
}

SCENES = (
    Scene(
        "y, n or always",
        _tool(
            "Bash",
            {"command": "git push origin main", "description": "Publish the checkout fix"},
            permission_suggestions=[_PUSH_RULE],
        ),
    ),
    Scene(
        "a reason to refuse",
        _tool(
            "Edit",
            {
                "file_path": "shop/cart.py",
                "old_string": "RETRIES = 3",
                "new_string": "RETRIES = 30",
            },
        ),
    ),
    Scene(
        "2, or your own answer",
        _tool(
            "AskUserQuestion",
            {"questions": [{"question": "Which database for the tests?", "options": _DATABASES}]},
        ),
    ),
    Scene(
        "1, 2, 3 or feedback",
        _tool("ExitPlanMode", {"plan": "# Speed up checkout\n\n1. Cache `tax_rate()`\n2. Measure"}),
    ),
    Scene(
        "replicas: 9, then replicas: 3, then y",
        {
            "hook_event_name": "Elicitation",
            "mcp_server_name": "deploy",
            "message": "Where should this go?",
            "requested_schema": _DEPLOY,
        },
    ),
    Scene(
        "what to do next",
        {
            "hook_event_name": "Stop",
            "last_assistant_message": "Checkout is fixed, and **all tests pass**.",
        },
    ),
)
