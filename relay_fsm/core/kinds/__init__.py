"""One module for each kind of prompt, behind the interface in `base`."""

from relay_fsm.core.kinds import form, permission, plan, question, turn
from relay_fsm.core.kinds.base import Kind

KINDS: dict[str, Kind] = {
    "permission": permission,
    "question": question,
    "plan": plan,
    "form": form,
    "continue": turn,
}
