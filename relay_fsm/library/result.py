"""How a program's prompt ended."""

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from relay_fsm.core.prompt import Answer, Prompt

_APPROVALS = ("allow", "approve", "accept_edits", "accept")


@dataclass(frozen=True)
class Result:
    """The owner's answer, or the lack of one. Only `approved` says yes."""

    tag: str
    outcome: str  # as in the journal: "answered", "timed out", "quieted", ...
    approved: bool = False
    accepts_edits: bool = False  # a plan was approved with "auto-accept edits"
    reason: str = ""  # the owner's words with a refusal
    answers: list[list[str] | str] = field(default_factory=list)  # labels or own words, in order
    values: dict[str, Any] = field(default_factory=dict)  # of a submitted form
    trouble: str = ""  # why the relay failed, if it did

    def __bool__(self) -> NoReturn:
        raise TypeError("a Result may be a refusal or no answer at all: test `result.approved`")


def result_of(prompt: Prompt, answer: Answer | None, trouble: str = "") -> Result:
    if answer is None:
        # An answer that came as the caller gave up was never taken.
        outcome = "quieted" if prompt.outcome == "answered" else str(prompt.outcome)
        return Result(prompt.tag, outcome, trouble=trouble)
    verdict = answer.verdict
    result = Result(prompt.tag, "answered", verdict in _APPROVALS, verdict == "accept_edits")
    match prompt.kind:
        case "question":
            return replace(result, answers=answer.detail)
        case "form":
            return replace(result, values=answer.detail or {})
    return replace(result, reason=answer.detail or "")
