"""Is this plan good to go?"""

from typing import NotRequired, TypedDict

from relay_fsm.core.chat import Poll
from relay_fsm.core.choices import hints_at, labelled
from relay_fsm.core.display.markdown import in_full
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.display.text import Text, bold, lines, paragraphs
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.core.words import is_a_reason, is_no, is_yes, numbers
from .base import BRIEF, Card, Move, Pending, is_usable

KEEP_PLANNING = "Keep planning"
CHOICES = {
    "Approve, and ask before edits": Answer(Verdict.APPROVE, "Approved. Edits will still ask"),
    "Approve, and auto-accept edits": Answer(Verdict.ACCEPT_EDITS, "Approved. Edits will not ask"),
    KEEP_PLANNING: Answer(Verdict.KEEP_PLANNING, "The agent keeps planning"),
}
# For an agent whose edits ask, or do not, whichever way its plan is approved.
PLAIN_CHOICES = {
    "Approve": Answer(Verdict.APPROVE, "Approved"),
    KEEP_PLANNING: CHOICES[KEEP_PLANNING],
}
# Last, so that the other numbers mean the same on every plan.
BACK_TO_AUTO = {
    "Approve, and return to auto mode": Answer(Verdict.AUTO, "Approved. Auto mode is back on")
}


class Request(TypedDict):
    plan: str
    edits: NotRequired[str]  # what accepting edits allows
    was_auto: NotRequired[bool]  # the session was in auto mode before it began to plan
    is_plain: NotRequired[bool]  # it takes only `PLAIN_CHOICES`


def show(request: Request, masks: Masks | None = None) -> Card:
    choices = _choices(request)
    body = paragraphs(
        in_full(request["plan"], masks) or "(The agent wrote no plan.)",
        lines(bold("Go ahead?"), *_listed(list(choices))),
        lines(
            f"2 allows {request['edits']}." if "edits" in request else "",
            "4 lets most tools run without asking." if request.get("was_auto") else "",
        ),
    )
    how = f"Send a number, or your feedback. 👍 is 1, 👎 is {_refusal(list(choices))}."
    poll = Poll("Go ahead?", tuple(choices), takes_text=True)
    return Card("has a plan for you to approve", body, how, (poll,))


def brief(request: Request, length: int = BRIEF) -> str:
    title = request["plan"].lstrip("# \n").partition("\n")[0]
    return snippet(title, length) or "a plan"


def more(request: Request, masks: Masks) -> Text:
    return Text()


def read(request: Request, draft: int | None, move: Move) -> Answer | Pending:
    """A draft is the revision of a vote that was withdrawn."""
    choices = _choices(request)
    answers = list(choices.values())
    if vote := move.vote:
        if not is_usable(vote, -1 if draft is None else draft, len(answers), multiple=False):
            return Pending()
        return answers[vote.options[0]] if vote.options else Pending(draft=vote.revision)
    match _picked(move.text, list(choices)):
        case [number] if 1 <= number <= len(answers):
            return answers[number - 1]
        case None if is_a_reason(move.text) and not hints_at(move.text, list(choices)):
            receipt = "The agent keeps planning, with your feedback"
            return Answer(Verdict.KEEP_PLANNING, receipt, move.text)
    *others, last = map(str, range(1, len(answers) + 1))
    return Pending(f"Not used: send {', '.join(others)} or {last}, or a sentence as feedback.")


def _choices(request: Request) -> dict[str, Answer]:
    if request.get("is_plain"):
        return PLAIN_CHOICES
    return CHOICES | BACK_TO_AUTO if request.get("was_auto") else CHOICES


def _refusal(labels: list[str]) -> int:
    return labels.index(KEEP_PLANNING) + 1


def _listed(labels: list[str]) -> list[str]:
    # Not "1.", which the plan's own steps may look like.
    return [f"{number} – {label}" for number, label in enumerate(labels, 1)]


def _picked(text: str, labels: list[str]) -> list[int] | None:
    """The numbers that the text stands for. Not "option 2", which may be one of the plan's own."""
    for names in (labels, _listed(labels)):
        if (option := labelled(text, names)) is not None:
            return [option + 1]
    return [1] if is_yes(text) else [_refusal(labels)] if is_no(text) else numbers(text)
