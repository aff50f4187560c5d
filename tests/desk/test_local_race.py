"""Whichever side answers first wins, and the other is closed and told."""

import pytest

from relay_fsm.core import events as e
from tests.support.payloads import (
    bash,
    form,
    plan,
    questions,
    recorded,
    refusal_of,
    result_of,
    subagent_bash,
    turn,
)

OVERRULED = "Your answer did not count: the computer had already decided otherwise"


@pytest.mark.parametrize(
    "evidence",
    [
        result_of(bash()),
        result_of(bash(), hook_event_name="PostToolUseFailure"),
        refusal_of(bash()),
        recorded("Interrupt"),
        recorded("Stop.background_tasks"),
        recorded("StopFailure"),
        recorded("UserPromptSubmit"),
    ],
    ids=lambda payload: payload["hook_event_name"],
)
def test_evidence_closes_the_phones_copy(world, evidence):
    hook = world.fire(bash())
    world.fire(evidence)
    assert (hook.is_running, hook.output) == (False, None)
    assert hook.said[-1].text == f"[{hook.tag}] Answered at the computer.\nproject: rm -rf build"
    assert world.log()[0]["outcome"] == "answered at the Mac"


@pytest.mark.parametrize(
    "noise",
    [
        result_of(bash("ls")),
        result_of(bash(), session_id="another"),
        result_of(bash(), tool_name="Other"),
        result_of(subagent_bash()),
        recorded("UserPromptSubmit.task_notification"),
        recorded("Notification.permission_prompt"),
        recorded("SessionEnd.exit", session_id="another"),
    ],
)
def test_other_events_are_no_evidence(world, noise):
    hook = world.fire(bash())
    world.fire(noise)
    assert hook.is_running


@pytest.mark.parametrize("name", ["Stop.background_tasks", "Interrupt", "UserPromptSubmit"])
def test_a_subagents_prompt_outlives_the_main_turn(world, name):
    hook = world.fire(subagent_bash())
    world.fire(recorded(name))
    assert hook.is_running


def test_the_sessions_end_closes_all_of_its_prompts(world):
    hooks = [world.fire(bash()), world.fire(subagent_bash())]
    world.fire(recorded("SessionEnd.exit"))
    assert [line["outcome"] for line in world.log()] == ["session closed"] * 2
    assert all(f"[{hook.tag}] The session closed." in world.messages[-1] for hook in hooks)
    assert world.journal.live() == []
    assert list(world.home.run.glob("session.*")) == []


@pytest.mark.parametrize(
    ("request_", "result"),
    [(questions(), "PostToolUse.AskUserQuestion"), (plan(), "PostToolUse.ExitPlanMode")],
)
def test_questions_and_plans_match_by_tool_alone(world, request_, result):
    hook = world.fire(request_)
    world.fire(recorded(result))
    assert hook.prompt.outcome == "answered at the Mac"


def test_only_the_matching_call_closes(world):
    one, two = world.fire(bash("one")), world.fire(bash("two"))
    world.fire(result_of(bash("two")))
    assert (one.is_running, two.is_running) == (True, False)


def test_of_two_identical_calls_neither_is_called_answered(world):
    one, two = world.fire(bash()), world.fire(bash())
    world.fire(result_of(bash()))
    assert (one.is_running, two.is_running) == (True, True)


def test_the_result_of_an_allowed_call_does_not_close_its_twin(world):
    one, two = world.fire(bash()), world.fire(bash())
    world.react(one.message)
    world.fire(result_of(bash()))
    assert two.is_running


def test_a_local_form_is_not_mistaken_for_one_that_the_phone_answered(world):
    world.react(world.fire(form({})).message)
    world.computer.idle = 0
    world.wait(1)
    released = world.fire(form({}))
    world.fire(recorded("ElicitationResult"))
    assert released.prompt.settled


@pytest.mark.parametrize(
    ("request_", "reply", "evidence", "is_overruled"),
    [
        (bash(), "n", result_of(bash()), True),
        (bash(), "y", refusal_of(bash()), True),
        (bash(), "y", recorded("Interrupt"), True),
        (bash(), "y", recorded("Interrupt", reason="cancel"), False),
        (bash(), "y", result_of(bash()), False),
        (bash(), "n", refusal_of(bash()), False),
        (questions(), "1", recorded("PostToolUse.AskUserQuestion"), True),
        (questions(), "2", recorded("PostToolUse.AskUserQuestion"), False),
        (plan(), "2", recorded("PostToolUse.ExitPlanMode"), True),
        (plan(), "3", recorded("PostToolUse.ExitPlanMode"), True),
        (plan(), "1", recorded("PostToolUse.ExitPlanMode"), False),
    ],
)
def test_the_owner_is_told_when_the_computer_had_decided_otherwise(
    world, request_, reply, evidence, is_overruled
):
    hook = world.fire(request_)
    world.say(reply, quote=hook.message)
    world.fire(evidence)
    assert (OVERRULED in world.messages[-1]) is is_overruled
    assert len(world.log()) == 1


def test_a_refusal_that_may_be_a_subagents_overrules_nothing(world):
    world.react(world.fire(bash()).message)
    world.fire(subagent_bash())
    world.fire(recorded("Interrupt"))
    assert OVERRULED not in "".join(world.messages)


def test_a_subagents_interrupt_settles_its_own_prompts_only(world):
    main, own = world.fire(bash()), world.fire(subagent_bash())
    world.fire(recorded("Interrupt", agent_id="agent1"))
    assert (main.is_running, own.prompt.settled) == (True, True)


def test_the_receipt_waits_for_the_hook(world):
    hook = world.fire(bash())
    hook.is_suspended = True
    assert world.react(hook.message) == []
    hook.is_suspended = False
    assert "✓ Allowed" in world.wait(1)[0]


@pytest.mark.parametrize("mishap", ["killed", "suspended", "saw the dialog close", "result"])
def test_an_answer_that_is_not_taken_is_reported_and_never_taken_later(world, mishap):
    hook = world.fire(bash())
    hook.is_suspended = True
    world.react(hook.message)
    if mishap == "killed":
        hook.kill()
    elif mishap == "result":
        world.fire(result_of(bash()))
    elif mishap == "saw the dialog close":
        hook.is_suspended = False
        hook.look(e.HandedBack(e.Why.SETTLED_LOCALLY))
    world.wait(10)
    hook.is_suspended = False
    world.wait(1)
    assert "Your answer did not arrive" in world.messages[-1]
    assert (hook.is_running, hook.output) == (False, None)


@pytest.mark.parametrize(
    ("evidence", "outcome"), [(None, "quieted"), (recorded("Interrupt"), "answered at the Mac")]
)
def test_a_vanished_hook_waits_two_seconds_for_the_reason(world, evidence, outcome):
    hook = world.fire(bash())
    hook.kill()
    assert world.wait(2) == []
    if evidence:
        world.fire(evidence)
    world.wait(1)
    assert hook.prompt.outcome == outcome
    assert len(hook.said) == 2


def test_a_dead_client_closes_its_prompts(world):
    hook = world.fire(turn(), CLAUDE_PID="7")
    world.computer.dead.add(7)
    assert world.wait(1) == [
        f"[{hook.tag}] The session closed. No longer waiting.\nproject: All done."
    ]
