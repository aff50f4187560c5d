"""A prompt's history in plain words: why it did or did not reach the phone, and each step."""

from relay_fsm.core import events as e
from relay_fsm.core.display.row import one_line
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.events import Cause, Role, Standing, Why
from relay_fsm.core.fsm import name_of
from relay_fsm.core.policy import ESCALATION_WHEN_BLIND
from relay_fsm.core.prompt import (
    APPROVALS,
    LONGEST_WAIT,
    REFUSALS,
    Delivery,
    Prompt,
    State,
    Verdict,
    place_of,
)
from relay_fsm.core.wording import cause_of

_RELEASES = {
    Standing.HIDES_DIALOG: "Holding it would have hidden its dialog, so it was released at once.",
    Standing.HEADLESS: "It came from a headless run, which has no dialog, so it was denied.",
}
_MESSAGES = {Role.PART: "the text", Role.POLL: "a poll", Role.ENDING: "the ending"}
_FACTS: dict[type, str] = {
    e.Opened: "opened, and held at the computer",
    e.Sent: "sent, and waiting for an answer",
    e.TimedOut: "timed out",
    e.Unanswered: "the channel never said whether a message arrived",
    e.Drafted: "part of an answer came",
    e.Hinted: "you were told how to answer",
    e.Tagged: "the hub gave it its tag",
    e.HandedOver: "the answer was passed on",
    e.Doubted: "no word came of whether the answer counted",
    e.Taken: "the session took the answer",
    e.Missed: "the session had stopped waiting, so the answer did not arrive",
    e.Announced: "you were told how it ended",
    e.Alerted: "you were told that it needs the keyboard",
    e.Heard: "a reply was acted on",
    e.Overheard: "another program wrote in the chat",
}


def title(prompt: Prompt) -> str:
    """Such as "Bash permission in shop". It outlasts the prompt's text."""
    tool = prompt.tool if prompt.kind in ("permission", "form") else ""
    words = (tool, prompt.kind, prompt.project and "in", place_of(prompt))
    return one_line(" ".join(filter(None, words)))


def counted(prompt: Prompt) -> str | None:
    """Its verdict, provided that the session took it and did not decide otherwise."""
    return prompt.verdict if prompt.delivery is Delivery.TAKEN else None


def decision(prompt: Prompt) -> str | None:
    """`allow` or `deny`, for any yes or no that counted."""
    verdict = counted(prompt)
    return "allow" if verdict in APPROVALS else "deny" if verdict in REFUSALS else None


def result(prompt: Prompt) -> str:
    """Such as "answered (allow)" or "timed out", or its state while it is open."""
    outcome = prompt.outcome or prompt.state
    if prompt.verdict in (None, Verdict.ANSWER):  # which would add nothing
        return outcome
    return f"{outcome} ({one_line(str(prompt.verdict))})"


def caveat(prompt: Prompt) -> str:
    """What must follow its `result` if there was an answer that has not counted."""
    if prompt.is_in_transit:
        return ", but the session has not taken the answer"
    if prompt.is_in_doubt:
        return ", but it is not known whether the answer counted"
    return ", but the answer did not count" if prompt.missed or prompt.overruled else ""


def route(prompt: Prompt) -> str:
    """Why it did or did not reach the phone."""
    if prompt.cause is None:
        return _why_it_stayed(prompt)
    cause = _cause(prompt, prompt.cause)
    if prompt.sent is not None:
        return f"It reached the phone because {cause}."
    if prompt.is_open:
        return f"It is on its way to the phone because {cause}."
    if prompt.parts_posted:
        arrival = "Only part of it is known to have reached the phone"
    else:
        arrival = f"It {'may not have reached' if prompt.is_shown else 'did not reach'} the phone"
    advice = " Run `relay-fsm doctor`." if prompt.state is State.FAILED else ""
    return f"{arrival}: {_because(prompt.why)}. It was being sent because {cause}.{advice}"


def step(event: e.Event) -> str:
    """One event, as a line of a timeline."""
    match event:
        case e.Dispatched(cause):
            return f"left for the phone ({cause})"
        case e.Answered(verdict):
            return f"answered from the phone ({verdict})"
        case e.HandedBack(why) | e.Quieted(why):
            return f"ended: {_because(why)}"
        case e.Failed(why, error):
            return f"ended: {_because(why)}" + (f" ({snippet(error, 80)})" if error else "")
        case e.Submitted(Role.PART, position, parts) if parts > 1:
            return f"handed part {position + 1} of {parts} to the channel"
        case e.Submitted(role):
            return f"handed {_MESSAGES.get(role, 'a notice')} to the channel"
        case e.Posted(role=role) | e.Refused(role=role):
            verb = "accepted" if isinstance(event, e.Posted) else "refused"
            return f"the channel {verb} {_MESSAGES.get(role, 'a notice')}"
        case e.Settled(overruled):
            return "the computer had decided otherwise" if overruled else "the session carried on"
        case e.Flagged(flag, on):
            return f"{flag} turned {'on' if on else 'off'}"
        case e.Faulted(handler, error):
            return f"{snippet(handler, 40)} failed ({snippet(error, 80)})"
    return _FACTS.get(type(event)) or name_of(type(event))


def span(seconds: float) -> str:
    """A length of time, to about two figures."""
    if seconds < 120:
        return f"{round(max(0.0, seconds), 1 if seconds < 10 else None):g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{round(seconds / 3600, 1):g} h"


def _cause(prompt: Prompt, cause: Cause) -> str:
    if cause is Cause.ESCALATION and prompt.escalation is None:
        return f"idle time could not be read, and it had waited {span(ESCALATION_WHEN_BLIND)}"
    return {
        Cause.SWITCH: "the away switch was on",
        Cause.ALWAYS: "`idle` is 0, so you always count as away",
        Cause.IDLE: f"the computer had been idle for {span(prompt.idle)} (`idle`)",
        Cause.ESCALATION: f"it had waited {span(prompt.escalation or 0)} (`escalation_seconds`)",
        Cause.DIRECT: "a program asked for the phone directly",
        Cause.REPLY: "you replied to the turn before it",
    }[cause]


def _why_it_stayed(prompt: Prompt) -> str:
    if prompt.ended is None:
        return f"It has not gone to the phone yet. {_rule(prompt)}"
    opening = f"It did not go to the phone: {_because(prompt.why)}"
    if prompt.why is Why.PRESENT:
        seen = f"{opening}, or idle time could not be read."
        return " ".join(filter(None, (seen, _RELEASES.get(prompt.standing), _rule(prompt))))
    if prompt.why is Why.UNSUPPORTED:
        return f"{opening}."
    held = f"{opening} after it was held for {span(prompt.ended - prompt.opened)}."
    if prompt.state is State.FAILED:
        return f"{held} Run `relay-fsm doctor`."
    return f"{held} {_rule(prompt)}"


def _rule(prompt: Prompt) -> str:
    """What would have sent it."""
    if prompt.idle == 0 or prompt.standing is Standing.DIRECT:
        return "It was due at once, and waited only for the relay; see `relay-fsm status`."
    triggers = ["the away switch is on", f"the computer has had no input for {span(prompt.idle)}"]
    escalation = prompt.escalation if prompt.standing is Standing.BESIDE_DIALOG else None
    if escalation is not None and escalation < LONGEST_WAIT:
        triggers.append(f"it has waited {span(escalation)}")
    return f"Such a prompt is sent when {', or '.join(triggers)}."


def _because(why: Why | None) -> str:
    return cause_of(why)[1]
