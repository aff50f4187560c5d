"""Keeping a machine's prompt, and the hub's copy of it, in step.

The machine decides when its prompt leaves and what becomes of an answer, and its journal decides
the race with the dialog. The hub decides what the owner was shown and what they answered. Either
can end the prompt, and the other follows. Both journals refuse an event that has happened already,
so these rules need not know what was said before.
"""

import json
from collections.abc import Iterator
from typing import Any

from relay_fsm.core import events as e
from relay_fsm.core import policy
from relay_fsm.core.display.row import one_line
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.events import Why
from relay_fsm.core.labels import as_name
from relay_fsm.core.prompt import (
    DEEPEST_REQUEST,
    Answer,
    Delivery,
    Prompt,
    State,
    is_deeper,
    on_machine,
)
from .messages import Context, Ending, Opening, Reading, Report, Ruling

LABEL_SHOWN = 120  # characters

TOO_LATE = e.Failed(Why.STREAM_ENDED, "LateAnswer")

_RECEIPTS: dict[Delivery, e.Event] = {
    Delivery.NO_ANSWER: e.Missed(),
    Delivery.IN_DOUBT: e.Doubted(),
    **dict.fromkeys((Delivery.TAKEN, Delivery.OVERRULED), e.Taken()),
    **dict.fromkeys((Delivery.MISSED, Delivery.PREEMPTED), e.Missed()),
}


def at_hub(machine: str, its_id: str) -> str:
    """The hub's id for a machine's prompt or session. No id that a machine gives has an @."""
    return its_id and f"{its_id}@{machine}"


def on_its_machine(hub_id: str) -> str:
    return hub_id.partition("@")[0]


def machine_of(hub_id: str) -> str:
    return hub_id.partition("@")[2]


# On the machine.


def report_of(prompt: Prompt, error: str) -> Report:
    return Report(
        id=prompt.id,
        opening=Opening.model_validate(prompt._asdict()),
        cause=prompt.cause,
        label=prompt.label,
        ending=_ending_of(prompt, error),
        delivery=prompt.delivery,
        is_settled=prompt.settled,
        needs_alert=prompt.alerted,
    )


def is_alerted(prompt: Prompt) -> bool:
    """Whether the owner is to hear what stands at its dialog, which the phone has not shown."""
    return prompt.alerted and not (prompt.is_shown or prompt.settled)


def after_ruling(prompt: Prompt, ruling: Ruling, hub_time: float) -> Iterator[e.Event | Answer]:
    """`hub_time` is the most that the hub's clock can show."""
    if ruling.tag:
        yield e.Tagged(ruling.tag)
    if ruling.is_sent:
        yield e.Sent()
    if ruling.ending is None or not prompt.is_open:
        return
    if ruling.ending.state is not State.ANSWERED:
        yield _event_for(ruling.ending)
        return
    if (answer := ruling.answer) and hub_time < answer.until:
        yield Answer(answer.verdict, answer.receipt, answer.detail)
    yield TOO_LATE  # which an answered prompt refuses


# At the hub.


def opened(machine: str, opening: Opening) -> e.Opened:
    given = e.Opened(**opening.model_dump(), machine=machine)
    return given._replace(session=at_hub(machine, given.session), tool=one_line(given.tool))


def dispatched(machine: str, report: Report) -> e.Dispatched | None:
    label = on_machine(machine, snippet(report.label, LABEL_SHOWN))
    return e.Dispatched(report.cause, label) if report.cause else None


def texts_in(report: Report) -> tuple[Any, Any] | None:
    """Its request and its context, if it has them and they can be read."""
    try:
        request, given = json.loads(report.request), json.loads(report.context)
        context = Context.model_validate(given or {}).model_dump()
    except (ValueError, RecursionError):
        return None
    for named in (context, *context["turns"]):  # names are shown as they stand
        named |= {key: as_name(named[key]) for key in named.keys() & {"name", "speaker"}}
    return None if is_deeper(request, 2 * DEEPEST_REQUEST) else (request, context)


def after_report(copy: Prompt, report: Report) -> Iterator[e.Event]:
    if report.ending is None:
        return
    if copy.is_open:
        yield _event_for(report.ending)
    elif (receipt := _RECEIPTS.get(report.delivery)) is not None:
        yield receipt
    if report.is_settled:
        yield e.Settled(report.delivery in (Delivery.OVERRULED, Delivery.PREEMPTED))


def after_loss(copy: Prompt, why: Why) -> Iterator[e.Event]:
    """Its machine will never say more of it."""
    yield e.Quieted(why)
    yield e.Missed() if copy.delivery is Delivery.IN_TRANSIT else e.Doubted()
    yield e.Settled()


def ruling_of(copy: Prompt, answer: Answer | None, error: str, is_summoned: bool) -> Ruling:
    reading = None
    if answer and copy.delivery is Delivery.HANDED_OVER:
        reading = Reading(**answer._asdict(), until=policy.taking_deadline(copy))
    return Ruling(
        id=on_its_machine(copy.id),
        tag=copy.tag if copy.is_shown else "",
        is_sent=copy.sent is not None,
        is_summoned=is_summoned,
        ending=_ending_of(copy, error),
        answer=reading,
        is_told=bool(copy.story) and not copy.is_untold,
    )


def _ending_of(prompt: Prompt, error: str) -> Ending | None:
    return None if prompt.is_open else Ending(state=prompt.state, why=prompt.why, error=error)


def _event_for(ending: Ending) -> e.Ending:
    match ending.state, ending.why:
        case State.TIMED_OUT, _:
            return e.TimedOut()
        case State.HANDED_BACK, Why() as why:
            return e.HandedBack(why)
        case State.QUIETED, Why() as why:
            return e.Quieted(why)
        case State.FAILED, Why() as why:
            return e.Failed(why, ending.error)
    return e.Quieted(Why.VANISHED)  # no machine can say that the owner answered
