"""A finished turn, which any reply continues."""

from typing import TypedDict

from relay_fsm.core.chat import Button
from relay_fsm.core.display.markdown import excerpt, remainder
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.display.text import Text
from relay_fsm.core.prompt import Answer, Verdict
from .base import BRIEF, Card, Move


class Request(TypedDict):
    message: str
    failed: bool  # an API error ended it


def show(request: Request, masks: Masks | None = None) -> Card:
    wants = "stopped on an error" if request["failed"] else "has finished"
    how = "Send what to do next, or “dismiss”."
    buttons = (Button("Continue", "continue"), Button("Dismiss", "dismiss"))
    return Card(wants, excerpt(request["message"], masks), how, buttons=buttons)


def brief(request: Request, length: int = BRIEF) -> str:
    first_line = request["message"].strip().partition("\n")[0]
    return snippet(first_line.replace("**", "").replace("`", "").lstrip("# "), length) or "finished"


def more(request: Request, masks: Masks) -> Text:
    return remainder(request["message"], masks)


def read(request: Request, draft: None, move: Move) -> Answer:
    return Answer(Verdict.REPLY, "Passed on", move.text)
