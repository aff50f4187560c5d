import json

import pytest

from tests.support.payloads import permission, plan, recorded


def mode(hook):
    assert "updatedInput" in hook.decision
    [update] = hook.decision["updatedPermissions"]
    return update["mode"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1", "default"), ("y", "default"), ("👍", "default"), ("2", "acceptEdits")],
)
def test_only_the_second_choice_accepts_edits(world, text, expected):
    hook = world.fire(plan())
    world.say(text, quote=hook.message)
    assert mode(hook) == expected


@pytest.mark.parametrize(
    ("text", "ending"),
    [("3", "planning."), ("n", "planning."), ("2 is wrong", "Their feedback: 2 is wrong")],
)
def test_anything_else_keeps_planning(world, text, ending):
    hook = world.fire(plan())
    world.say(text, quote=hook.message)
    assert hook.decision["behavior"] == "deny"
    assert hook.decision["message"].endswith(ending)


def test_a_vote_picks_and_a_slip_does_not(world):
    hook = world.fire(plan())
    assert world.vote(hook.polls[0]) == []
    assert "Not used: send 1, 2 or 3," in world.say("4", quote=hook.message)[0]
    assert world.vote(hook.polls[0], 0, 1) == []
    world.vote(hook.polls[0], 1)
    assert mode(hook) == "acceptEdits"


def test_a_vote_that_arrives_after_its_withdrawal_does_not_count(world):
    hook = world.fire(plan())
    world.vote(hook.polls[0], revision=5)
    world.vote(hook.polls[0], 1, revision=4)
    assert hook.is_running


def test_a_missing_plan_is_said_to_be_missing(world):
    assert "wrote no plan" in world.fire(permission("ExitPlanMode", {})).message.text


@pytest.mark.parametrize("text", ["hi", "what?", "🎉", "always", "0", "1 2"])
def test_one_unknown_word_decides_nothing(world, text):
    hook = world.fire(plan())
    assert "Not used: send 1, 2 or 3," in world.say(text, quote=hook.message)[0]
    assert hook.is_running


def test_what_accepting_edits_allows_is_said(world):
    assert "\n2 allows edits and file commands, even rm, in" in world.fire(plan()).message.text


def typed(mode, **more):
    return {"type": "user", "permissionMode": mode, **more}


def note(kind):
    return {"type": "attachment", "attachment": {"type": kind}}


AUTO, PLANS, LEAVES = typed("auto"), note("plan_mode"), note("plan_mode_exit")


@pytest.fixture
def plan_after(world, tmp_path):
    def plan_after(*entries, **changes):
        transcript = tmp_path / "transcript.jsonl"
        transcript.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries) + '{"a_mode')
        return world.fire(plan(transcript_path=str(transcript), **changes))

    return plan_after


@pytest.mark.parametrize(
    ("entries", "is_offered"),
    [
        ([AUTO, PLANS], True),
        ([AUTO, PLANS, note("auto_mode_exit")], True),
        ([typed("default"), AUTO, typed("plan"), PLANS, typed("plan")], True),
        ([AUTO, PLANS, {"type": "user", "read": "x" * 1_000_000}], True),
        ([typed("plan"), PLANS, AUTO, LEAVES, PLANS], True),
        ([typed("plan"), PLANS], False),
        ([AUTO, typed("acceptEdits"), PLANS], False),
        ([AUTO, note("auto_mode_exit"), PLANS], False),
        ([AUTO, PLANS, LEAVES, PLANS], False),
        ([typed("default"), typed("auto", isSidechain=True), PLANS], False),
        ([typed("default"), {"type": "user", "toolUseResult": AUTO}, PLANS], False),
    ],
)
def test_only_a_session_that_was_in_auto_mode_can_return_to_it(
    world, plan_after, entries, is_offered
):
    hook = plan_after(*entries)
    assert ("\n4 – Approve, and return to auto mode\n" in hook.message.text) is is_offered
    world.vote(hook.polls[0], 3)
    assert (hook.decision and mode(hook)) == ("auto" if is_offered else None)


def test_a_subagents_plan_does_not_offer_auto_mode(plan_after):
    assert "auto mode" not in plan_after(AUTO, PLANS, agent_id="agent1").message.text


@pytest.mark.parametrize(
    ("text", "expected"), [("👍", "default"), ("1", "default"), ("2", "acceptEdits"), ("4", "auto")]
)
def test_the_fourth_choice_changes_no_other(world, plan_after, text, expected):
    hook = plan_after(AUTO, PLANS)
    assert "send 1, 2, 3 or 4," in world.say("5", quote=hook.message)[0]
    world.say(text, quote=hook.message)
    assert mode(hook) == expected


@pytest.mark.parametrize("text", ["3", "n"])
def test_the_third_choice_still_keeps_planning(world, plan_after, text):
    hook = plan_after(AUTO, PLANS)
    world.say(text, quote=hook.message)
    assert hook.decision["behavior"] == "deny"


@pytest.mark.parametrize(("result", "overruled"), [("auto", False), ("default", True)])
def test_another_mode_than_auto_means_that_the_computer_won(world, plan_after, result, overruled):
    hook = plan_after(AUTO, PLANS)
    world.say("4", quote=hook.message)
    world.fire(recorded("PostToolUse.ExitPlanMode", permission_mode=result))
    assert (hook.prompt.settled, hook.prompt.overruled) == (True, overruled)


@pytest.mark.parametrize(
    "text", ["2 – Approve, and auto-accept edits", "approve, and auto-accept edits please"]
)
def test_a_copied_line_or_label_picks(world, text):
    hook = world.fire(plan())
    world.say(text, quote=hook.message)
    assert mode(hook) == "acceptEdits"


@pytest.mark.parametrize(
    "text",
    [
        *("option 2", "the second one", "ok 2", "go with option 2", "auto-accept edits"),
        "1 – Approve, and auto-accept edits",
    ],
)
def test_a_hint_at_a_choice_is_neither_that_choice_nor_feedback(world, text):
    hook = world.fire(plan())
    assert "Not used: send 1, 2 or 3," in world.say(text, quote=hook.message)[0]
    assert hook.is_running
