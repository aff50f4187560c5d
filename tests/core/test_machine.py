import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transitions import MachineError

from relay_fsm.core import events as e
from relay_fsm.core import machine
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.fsm import StateMachine, name_of
from relay_fsm.core.machine import accepts, apply, begin
from relay_fsm.core.prompt import Delivery
from relay_fsm.features.bridge import machines as bridge
from relay_fsm.features.sessions.machines import ORDER, SESSION
from tests.support.relay import ROOT

CHANGES = [
    e.Dispatched(e.Cause.IDLE),
    e.Sent(),
    e.Answered("allow"),
    e.TimedOut(),
    e.HandedBack(Why.RETURNED),
    e.Quieted(Why.DISMISSED),
    e.Failed(Why.ERROR),
]
FACTS = [
    e.Taken(),
    e.Missed(),
    e.Settled(),
    e.Settled(overruled=True),
    e.Hinted(),
    e.Drafted(5),
    e.Submitted(Role.PART, 0, 1),
]
NEW = begin("p", e.Opened("permission", Standing.BESIDE_DIALOG, "s", "project", 300, 300, 60), 0)

# Most random lives end at once, so a stretch of the usual one comes first.
lives = st.builds(
    lambda length, rest: CHANGES[:length] + rest,
    st.integers(0, 3),
    st.lists(st.sampled_from(CHANGES + FACTS), max_size=12),
)


def live(events):
    """Each accepted event, with the prompt after it."""
    prompt = NEW
    for time, event in enumerate(events, 1):
        if accepts(prompt, event, time):
            prompt = apply(prompt, event, time)
            yield event, prompt


def test_the_moves_are_exactly_these():
    ends = {"timed_out", "handed_back", "quieted", "failed"}
    reachable = {
        state: {machine.advance(state, change) for change in CHANGES} - {None}
        for state in machine.State
    }
    assert {state: targets for state, targets in reachable.items() if targets} == {
        "held": {"sending"} | ends,
        "sending": {"sent"} | ends,
        "sent": {"answered"} | ends,
    }


@given(st.lists(st.sampled_from(CHANGES)))
def test_the_lookup_agrees_with_a_running_machine(changes):
    running, state = machine.build(), machine.State.HELD
    for change in changes:
        after = machine.advance(state, change)
        try:
            running.trigger(name_of(type(change)))
        except MachineError:
            assert after is None
        else:
            assert after == running.state
            state = after


@settings(max_examples=500)
@given(lives)
def test_a_prompt_ends_once_and_nothing_changes_how(events):
    history = list(live(events))
    assert sum(isinstance(event, e.Ending) for event, _ in history) <= 1
    assert len({(p.state, p.outcome, p.ended) for _, p in history if not p.is_open}) <= 1


@settings(max_examples=500)
@given(lives)
def test_an_answer_follows_the_sending_and_is_taken_or_missed_once(events):
    accepted = [type(event) for event, _ in live(events)]
    assert accepted.count(e.Taken) + accepted.count(e.Missed) <= 1
    for later, earlier in [(e.Taken, e.Answered), (e.Answered, e.Sent), (e.Sent, e.Dispatched)]:
        assert later not in accepted or earlier in accepted[: accepted.index(later)]
    assert e.Settled not in accepted or e.Taken not in accepted[accepted.index(e.Settled) :]


@given(st.floats(0, 600))
def test_an_answer_counts_only_before_the_deadline(delay):
    *_, (_, sent) = live(CHANGES[:2])
    assert accepts(sent, e.Answered("allow"), sent.sent + delay) == (sent.sent + delay < 302)


def test_replay_keeps_an_answer_that_todays_guard_would_refuse():
    *_, (_, sent) = live(CHANGES[:2])
    assert not accepts(sent, e.Answered("allow"), 10_000)
    assert apply(sent, e.Answered("allow"), 10_000).outcome == "answered"


@pytest.mark.parametrize(
    ("facts", "delivery", "story"),
    [
        ([], Delivery.IN_TRANSIT, ""),
        ([e.Taken()], Delivery.TAKEN, "answered"),
        ([e.Taken(), e.Settled()], Delivery.TAKEN, "answered"),
        ([e.Taken(), e.Settled(True)], Delivery.OVERRULED, "overruled"),
        ([e.Taken(), e.Settled(), e.Settled(True)], Delivery.TAKEN, "answered"),
        ([e.Missed(), e.Taken()], Delivery.MISSED, "missed"),
        ([e.Settled(), e.Taken()], Delivery.MISSED, "missed"),
        ([e.Settled(True), e.Taken()], Delivery.PREEMPTED, "overruled"),
        ([e.Missed(), e.Settled(True)], Delivery.PREEMPTED, "overruled"),
    ],
)
def test_what_becomes_of_an_answer(facts, delivery, story):
    *_, (_, prompt) = live(CHANGES[:3] + facts)
    assert (prompt.delivery, prompt.story) == (delivery, story)


@settings(max_examples=500)
@given(lives, st.sampled_from([*CHANGES, *FACTS, e.Announced(""), e.Alerted()]), st.floats(0, 600))
def test_a_hook_decides_as_transitions_does(events, event, now):
    prompt = [NEW, *(after for _, after in live(events))][-1]
    for real, state in ((machine.PROMPT, prompt.state), (machine.DELIVERY, prompt.delivery)):
        in_a_hook, at_the_desk = (StateMachine(type(state), *real._moves) for _ in range(2))
        at_the_desk.load()
        question = (state, type(event), prompt, event, now)
        assert in_a_hook.allows(*question) == at_the_desk.allows(*question)


def test_the_public_machine_has_only_the_moves_between_states():
    running = machine.build()
    running.set_state("sent")
    assert running.answered(verdict="allow")
    assert (running.state, running.get_triggers("answered")) == ("answered", [])
    assert machine.advance(machine.State.TIMED_OUT, e.Submitted(Role.PART)) is None


@pytest.mark.parametrize(
    "drawn",
    [
        machine.PROMPT,
        machine.DELIVERY,
        bridge.ELEVATION,
        bridge.LOCKOUT,
        bridge.TURN,
        SESSION,
        ORDER,
    ],
)
def test_the_documented_diagrams_are_the_machines(drawn):
    assert f"```mermaid\n{drawn.diagram()}\n```" in (ROOT / "docs/architecture.md").read_text()
