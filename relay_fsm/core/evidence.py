"""What happened at the computer, and which of a session's prompts that settles."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from relay_fsm.core import events as e
from relay_fsm.core.events import Standing, Why
from relay_fsm.core.prompt import APPROVALS, BARE_DIALOG, Prompt, Verdict


class Call(NamedTuple):
    """A request, as far as its result can be matched to it."""

    agent: str
    tool: str
    fingerprint: str  # of its input; empty where the result does not repeat that


class Result(NamedTuple):
    call: Call
    ran: bool | None  # None if that cannot be told
    effect: str = ""  # which answers or which mode it ran with, where there is a choice


class Expected(NamedTuple):
    """The result that a prompt is waiting for."""

    call: Call
    effect: str = ""  # as the phone's answer would have it


class Results(NamedTuple):
    results: tuple[Result, ...]


class Interrupted(NamedTuple):
    refused: bool  # by a No at a dialog
    agent: str = ""


class TurnEnded(NamedTuple):
    pass


class Typed(NamedTuple):
    pass


class SessionEnded(NamedTuple):
    pass


Evidence = Results | Interrupted | TurnEnded | Typed | SessionEnded
Consequence = tuple[Prompt, e.Event]

# A question is a tool that runs with its answer. A form comes from one that is running already.
_LETTING_RUN = {*APPROVALS, Verdict.ANSWER} - {Verdict.ACCEPT}


def settle(
    evidence: Evidence, unsettled: Sequence[Prompt], expected: Mapping[str, Expected]
) -> Iterator[Consequence]:
    """The events that follow for one session's unsettled prompts. `expected` is by their ids.

    Prompts that were answered count too, or the result of an allowed call would close its twin.
    """
    if isinstance(evidence, Results):
        yield from _by_results(evidence.results, unsettled, expected)
    elif isinstance(evidence, SessionEnded):
        for prompt in unsettled:
            yield prompt, e.Quieted(Why.SESSION_CLOSED) if prompt.is_open else e.Settled()
    elif isinstance(evidence, Interrupted) and evidence.agent:
        for prompt in unsettled:
            if prompt.agent == evidence.agent:
                yield _close(prompt, overruled=False)
    else:
        # A subagent carries on through all of these, and only typing silences a listener.
        concerned = [
            prompt
            for prompt in unsettled
            if not prompt.agent
            and (prompt.standing is not Standing.AFTER_TURN or isinstance(evidence, Typed))
        ]
        # An interrupt does not say which dialog was refused.
        dialogs = [p for p in unsettled if p.standing is not Standing.AFTER_TURN]
        refused = isinstance(evidence, Interrupted) and evidence.refused and len(dialogs) == 1
        for prompt in concerned:
            yield _close(prompt, overruled=refused and prompt.verdict in _LETTING_RUN)


def is_covered(notified: e.Opened, unsettled: Sequence[Prompt]) -> bool:
    """Whether one of the session's prompts already stands for the wait that was notified."""
    if notified.kind != BARE_DIALOG:
        return any(prompt.kind == notified.kind for prompt in unsettled)
    # An answer closes its dialog, so one that shows while the tool runs is another.
    return any(prompt.kind != "continue" and not prompt.taken for prompt in unsettled)


def is_overtaken(dialog: Prompt, live: Sequence[Prompt]) -> bool:
    """Whether the main agent has asked for something since, and so has got past this dialog."""
    return any(
        prompt.session == dialog.session
        and prompt.standing is Standing.BESIDE_DIALOG
        and prompt.opened > dialog.opened
        for prompt in live
    )


def _by_results(
    results: Sequence[Result], unsettled: Sequence[Prompt], expected: Mapping[str, Expected]
) -> Iterator[Consequence]:
    counts = Counter(result.call for result in results)
    for call, result in {result.call: result for result in results}.items():
        matches = [p for p in unsettled if p.id in expected and expected[p.id].call == call]
        if len(matches) <= counts[call]:
            for prompt in matches:
                differs = _differs(prompt, expected[prompt.id], result)
                yield _close(prompt, overruled=differs and counts[call] == 1)


def _differs(prompt: Prompt, expected: Expected, result: Result) -> bool:
    if prompt.verdict is None or result.ran is None:
        return False
    if expected.effect and result.effect and expected.effect != result.effect:
        return True
    return result.ran != (prompt.verdict in _LETTING_RUN)


def _close(prompt: Prompt, overruled: bool) -> Consequence:
    return prompt, e.HandedBack(Why.SETTLED_LOCALLY) if prompt.is_open else e.Settled(overruled)
