"""How a prompt names where it comes from."""

from collections.abc import Sequence

from relay_fsm.core.display.safety import snippet
from relay_fsm.core.prompt import Prompt


def label(prompt: Prompt, neighbours: Sequence[str]) -> str:
    """The project, with what tells it from other sessions there, whose branches are given."""
    marks = []
    if prompt.branch and any(branch != prompt.branch for branch in neighbours):
        marks.append(snippet(prompt.branch, 30))
    if neighbours and prompt.session and (prompt.branch in neighbours or not prompt.branch):
        marks.append(f"#{snippet(prompt.session[:3], 30)}")  # three, so it is not taken for a tag
    if prompt.agent:
        marks.append(f"{snippet(prompt.agent_type, 30)} subagent".strip())
    name = snippet(prompt.project, 40) or "Claude"
    return f"{name} ({', '.join(marks)})" if marks else name
