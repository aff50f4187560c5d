"""The life of a prompt. Every rule about its state is in this file.

Two machines run side by side, and each event goes to both.

`PROMPT` says where the prompt is. It is `held` while it is recorded but not on the phone, `sending`
until the channel has accepted every part of its text, and then `sent`. Only a sent prompt can be
answered, so nobody approves what they cannot yet have read. The other endings can come at any time.
End states are final: when a hook and the desk race, the first to commit wins and the machine
refuses the other.

`DELIVERY` says what became of the answer, since an answer on record has not yet reached anyone. It
is `in_transit` until the hook has `taken` it, or has `missed` it for good. If the computer proves
to have decided otherwise, a taken answer is `overruled`, and one that was not taken is `preempted`.
A hook's word is final, but a server or another machine can still turn an answer down. There it is
first `handed_over`, and is `in_doubt` if word of it does not come back. The owner gets a receipt
only once the answer is no longer on its way.

`accepts` decides whether an event may be recorded. `apply` folds a recorded one into its prompt,
and judges nothing.
"""

from typing import TYPE_CHECKING

from relay_fsm.core import events as e
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.fsm import Move, StateMachine
from relay_fsm.core.prompt import OPEN, OUTCOMES, Delivery, Prompt, State

if TYPE_CHECKING:
    from transitions import Machine

ENDED = tuple(state for state in State if state not in OPEN)
OVERRULE = "overrule"  # the trigger of a `Settled` that went against the phone's answer


def is_in_time(prompt: Prompt, event: e.Answered, now: float) -> bool:
    """After a sleep the deadline may be long past, with the timeout yet to be recorded."""
    return now < prompt.deadline


def is_its_turn(prompt: Prompt, event: e.Submitted, now: float) -> bool:
    """The text goes first and its polls after it. A notice may go at any time."""
    turn = {Role.PART: State.SENDING, Role.POLL: State.SENT}
    return prompt.state is turn.get(event.role, prompt.state)


def is_new(prompt: Prompt, event: e.Event, now: float) -> bool:
    """So that appending it again after a crash is harmless."""
    match event:
        case e.Announced(story):
            return story != prompt.told
        case e.Tagged(tag):
            return tag != prompt.tag
        case e.Hinted():
            return not prompt.hinted
        case e.Alerted():
            return not prompt.alerted
    return not prompt.settled


PROMPT = StateMachine(
    State,
    Move(e.Dispatched, [State.HELD], State.SENDING),
    Move(e.Sent, [State.SENDING], State.SENT),
    Move(e.Answered, [State.SENT], State.ANSWERED, when=is_in_time),
    Move(e.TimedOut, OPEN, State.TIMED_OUT),
    Move(e.HandedBack, OPEN, State.HANDED_BACK),
    Move(e.Quieted, OPEN, State.QUIETED),
    Move(e.Failed, OPEN, State.FAILED),
    # Its messages. A send can return long after the prompt has ended.
    Move(e.Submitted, State, when=is_its_turn),
    Move(e.Posted, State),
    Move(e.Refused, State),
    Move(e.Unanswered, State),
    # What is learned about it, and what the owner has been told.
    Move(e.Drafted, [State.SENT]),
    Move(e.Tagged, State, when=is_new),
    Move(e.Settled, ENDED, when=is_new),
    Move(e.Hinted, State, when=is_new),
    Move(e.Alerted, State, when=is_new),
    Move(e.Announced, State, when=is_new),
)

_UNDECIDED = (Delivery.IN_TRANSIT, Delivery.HANDED_OVER, Delivery.IN_DOUBT)

DELIVERY = StateMachine(
    Delivery,
    Move(e.Answered, [Delivery.NO_ANSWER], Delivery.IN_TRANSIT),
    Move(e.HandedOver, [Delivery.IN_TRANSIT], Delivery.HANDED_OVER),
    Move(e.Doubted, [Delivery.HANDED_OVER], Delivery.IN_DOUBT),
    Move(e.Taken, _UNDECIDED, Delivery.TAKEN),
    Move(e.Missed, _UNDECIDED, Delivery.MISSED),
    Move(e.Settled, [Delivery.IN_TRANSIT], Delivery.MISSED),  # it lost the race with the dialog
    Move(e.Settled, [Delivery.HANDED_OVER], Delivery.IN_DOUBT),
    Move(OVERRULE, [Delivery.TAKEN], Delivery.OVERRULED),
    Move(OVERRULE, [*_UNDECIDED, Delivery.MISSED], Delivery.PREEMPTED),
)


def accepts(prompt: Prompt, event: e.Event, now: float) -> bool:
    """Whether the event can happen to the prompt now."""
    if (trigger := type(event)) in PROMPT.triggers:
        return PROMPT.allows(prompt.state, trigger, prompt, event, now)
    return DELIVERY.allows(prompt.delivery, trigger)


def advance(state: State, event: e.Event) -> State | None:
    """The state after the event, or None if that changes no state from here."""
    return PROMPT.target(state, type(event)) if isinstance(event, e.Change) else None


def build() -> "Machine":
    """The states of `PROMPT`, as a `transitions` machine to run."""
    return PROMPT.build()


def begin(prompt_id: str, opened: e.Opened, time: float) -> Prompt:
    return Prompt(prompt_id, time, *opened)


def apply(prompt: Prompt, event: e.Event, time: float) -> Prompt:
    """The prompt after a recorded event. One for which there is no move changes nothing."""
    trigger = OVERRULE if isinstance(event, e.Settled) and event.overruled else type(event)
    if delivery := DELIVERY.target(prompt.delivery, trigger):
        prompt = prompt._replace(delivery=delivery)
    state = PROMPT.target(prompt.state, type(event))
    if state is None:
        return prompt
    if state is prompt.state:
        return _note(prompt, event, time)
    return _move(prompt, state, event, time)


def _move(prompt: Prompt, state: State, event: e.Event, time: float) -> Prompt:
    match event:
        case e.Dispatched(cause, label):
            return prompt._replace(state=state, dispatched=time, label=label, cause=cause)
        case e.Sent():
            return prompt._replace(state=state, sent=time)
        case e.Answered(verdict):
            return _end(prompt._replace(verdict=verdict), state, "answered", time)
        case e.HandedBack(why) | e.Quieted(why) | e.Failed(why):
            return _end(prompt._replace(why=why), state, OUTCOMES.get(why, "error"), time)
    return _end(prompt, state, "timed out", time)


def _end(prompt: Prompt, state: State, outcome: str, time: float) -> Prompt:
    left = prompt.dispatched
    return prompt._replace(
        state=state,
        ended=time,
        outcome=outcome,
        waited=None if left is None else round(max(0.0, time - left), 1),
        settles=None,
        # These leave no dialog behind, so there is nothing more to learn about them.
        settled=prompt.standing in (Standing.AFTER_TURN, Standing.DIRECT)
        or prompt.why in (Why.SETTLED_LOCALLY, Why.SESSION_CLOSED, Why.STOPPED),
    )


def _note(prompt: Prompt, event: e.Event, time: float) -> Prompt:
    doubt = prompt.unconfirmed
    match event:
        case e.Submitted(Role.PART, position, parts):
            completed = time if position == parts - 1 else None
            return prompt._replace(unconfirmed=doubt + 1, parts=parts, completed=completed)
        case e.Submitted(Role.POLL, position):
            return prompt._replace(unconfirmed=doubt + 1, polls_tried=position + 1)
        case e.Posted(role=Role.PART):
            return prompt._replace(unconfirmed=doubt - 1, parts_posted=prompt.parts_posted + 1)
        case e.Refused(role=Role.POLL, for_now=True):
            return prompt._replace(unconfirmed=doubt - 1, polls_tried=prompt.polls_tried - 1)
        case e.Posted(role=Role.POLL) | e.Refused(role=Role.PART | Role.POLL):
            return prompt._replace(unconfirmed=doubt - 1)
        case e.Drafted(settles):
            return prompt._replace(settles=settles)
        case e.Tagged(tag):
            return prompt._replace(tag=tag)
        case e.Settled():
            return prompt._replace(settled=True)
        case e.Hinted():
            return prompt._replace(hinted=True)
        case e.Alerted():
            return prompt._replace(alerted=True)
        case e.Announced(story):
            return prompt._replace(told=story)
    return prompt
