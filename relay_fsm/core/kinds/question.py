"""One or more multiple-choice questions, which may also be answered in the owner's own words."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NotRequired, TypedDict

from relay_fsm.core.chat import Button, Poll, Vote
from relay_fsm.core.choices import BadValue, is_label
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.safety import exact, prose, snippet
from relay_fsm.core.display.text import Text, bold, code, lines, paragraphs
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.core.words import gist, is_yes
from . import answers
from .base import BRIEF, Card, Move, Pending, Unsupported, is_usable

SETTLING_TIME = 20.0  # a poll has no submit step, so a multi-select ends when the taps do


class Option(TypedDict):
    label: str
    description: str
    preview: NotRequired[str]


class Question(TypedDict):
    text: str
    options: list[Option]
    multiple: bool


class Request(TypedDict):
    questions: list[Question]


@dataclass(frozen=True)
class Slot:
    """The answer so far to one question. A draft is a list of these."""

    value: answers.Value | None = None
    tapping: bool = False  # more taps may follow
    revision: int = -1


def show(request: Request, masks: Masks | None = None) -> Card:
    masks = masks or Masks()
    questions = request["questions"]
    if not questions:
        raise Unsupported
    if len(questions) == 1:
        wants, how = "has a question", "Vote, or send a number or your own answer."
    else:
        wants = f"has {len(questions)} questions"
        how = "Vote, or send a line for each, like “1: 2” or “1: your own answer”."
    takes_several = any(question["multiple"] for question in questions)
    if takes_several:
        how += (
            " To pick several, send “1,3”, or vote:"
            f" votes count on “done”, or {SETTLING_TIME:.0f} s after the last."
        )
    has_previews = any(o.get("preview") for question in questions for o in question["options"])
    body = paragraphs(
        *(_show_question(question, masks) for question in questions),
        "Some options have a preview, which “more” sends." if has_previews else "",
    )
    polls = tuple(_poll(question, masks) for question in questions)
    return Card(wants, body, how, polls, is_routine=len(questions) == 1 and not takes_several)


def brief(request: Request, length: int = BRIEF) -> str:
    return snippet(" ".join(question["text"] for question in request["questions"]), length)


def more(request: Request, masks: Masks) -> Text:
    options = (option for question in request["questions"] for option in question["options"])
    return paragraphs(
        *(
            lines(bold(prose(o["label"], masks)), code(exact(o["preview"], masks)))
            for o in options
            if o.get("preview")
        )
    )


def read(request: Request, draft: list[dict[str, Any]] | None, move: Move) -> Answer | Pending:
    """The answer's detail has, for each question, a list of labels or the owner's own words."""
    questions = request["questions"]
    slots = [Slot(**slot) for slot in draft] if draft else [Slot()] * len(questions)
    due = _still_open(slots) if move.poll is None else [move.poll]
    asked = [answers.Asked(_labels(question), question["multiple"]) for question in questions]
    is_an_option = any(is_label(move.text, asked[index].labels) for index in due)
    if move.vote is not None and move.poll is not None:
        labels, multiple = asked[move.poll]
        if not is_usable(move.vote, slots[move.poll].revision, len(labels), multiple):
            return Pending()
        slots[move.poll] = _vote(questions[move.poll], move.vote)
    elif _ends_the_taps(move, slots, is_an_option):
        slots = [replace(slot, tapping=False) for slot in slots]
    elif gist(move.text) == "done" and not is_an_option and any(q.multiple for q in asked):
        return Pending(f"Vote, or send a number or your own answer. {_rest(questions, slots)}")
    else:
        try:
            values = answers.read(move.text, asked, due, is_aimed=move.poll is not None)
        except BadValue as error:
            return Pending(f"Not used: {error}. {_rest(questions, slots)}")
        for index, value in values.items():
            slots[index] = replace(slots[index], value=value, tapping=False)
    return _conclude(questions, slots, quietly=move.vote is not None)


def _conclude(questions: list[Question], slots: list[Slot], quietly: bool) -> Answer | Pending:
    tapping = any(slot.tapping for slot in slots)
    values = [slot.value for slot in slots if slot.value is not None]
    if len(values) == len(slots) and not tapping:
        told = "; ".join(snippet(v if isinstance(v, str) else ", ".join(v), BRIEF) for v in values)
        return Answer(Verdict.ANSWER, f"Answered “{told}”", values)
    notice = "" if quietly else f"Got it. {_rest(questions, slots)}"
    return Pending(notice, [asdict(slot) for slot in slots], SETTLING_TIME if tapping else None)


def _vote(question: Question, vote: Vote) -> Slot:
    chosen = [_labels(question)[option] for option in sorted(set(vote.options))]
    return Slot(chosen or None, bool(chosen) and question["multiple"], vote.revision)


def _ends_the_taps(move: Move, slots: list[Slot], is_an_option: bool) -> bool:
    """`done` does, and so does a yes that is not meant for another question."""
    is_for_the_taps = not is_an_option and (move.poll is None or slots[move.poll].tapping)
    is_done = gist(move.text) == "done" or (is_yes(move.text) and is_for_the_taps)
    return is_done and any(slot.tapping for slot in slots)


def _still_open(slots: list[Slot]) -> list[int]:
    empty = [index for index, slot in enumerate(slots) if slot.value is None]
    return empty or [index for index, slot in enumerate(slots) if slot.tapping]


def _rest(questions: list[Question], slots: list[Slot]) -> str:
    texts = (snippet(questions[index]["text"], BRIEF) for index in _still_open(slots))
    return f"Still open: {' '.join(texts)}"


def _labels(question: Question) -> list[str]:
    return [option["label"] for option in question["options"]]


def _poll(question: Question, masks: Masks) -> Poll:
    options = tuple(prose(label, masks) for label in _labels(question))
    multiple = question["multiple"]
    buttons = (Button("Done", "done"),) if multiple else ()
    return Poll(prose(question["text"], masks), options, multiple, takes_text=True, buttons=buttons)


def _show_question(question: Question, masks: Masks) -> Text:
    options = (
        prose(f"{number}. {option['label']} – {option['description']}".removesuffix(" – "), masks)
        for number, option in enumerate(question["options"], 1)
    )
    suffix = " (one or more)" if question["multiple"] else ""
    return lines(bold(prose(question["text"], masks) + suffix), *options)
