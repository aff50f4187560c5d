"""A prompt beside its dialog can be answered whenever the owner gets to it."""

import pytest

from relay_fsm.core.chat import Vote
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.ports import ChannelError, Link
from tests.support.payloads import bash, form, plan, questions, result_of, subagent_bash, turn

HEADLESS = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}


def visit(world):
    """The owner touches the computer and leaves. Return what came to the phone."""
    world.computer.idle = 0
    said = world.wait(100)
    world.computer.idle = 60
    return said + world.wait(20)


@pytest.mark.parametrize("payload", [bash(), questions(), plan()], ids=["tool", "ask", "plan"])
def test_it_waits_as_long_as_its_dialog(world, payload):
    hook = world.fire(payload)
    assert world.wait(LONGEST_WAIT - 1) == []
    assert hook.is_running
    assert "Timed out" in world.wait(1)[0]


@pytest.mark.parametrize(
    ("payload", "environ", "settings"),
    [
        (subagent_bash(), {}, {}),
        (form(), {}, {}),
        (bash(), HEADLESS, {}),
        (bash(), {}, {"wait": 300}),
    ],
)
def test_five_minutes_remain_for_the_others_and_for_whoever_set_them(
    world, payload, environ, settings
):
    world.settings |= settings
    world.fire(payload, **environ)
    assert world.wait(299) == []
    assert "Timed out" in world.wait(1)[0]


def test_it_outlasts_a_visit_to_the_computer_with_one_reminder(world):
    hook = world.fire(bash())
    world.wait(600)
    [reminder] = visit(world)
    assert reminder.startswith(f"Still waiting:\n[{hook.tag}] project: rm -rf build (11 min)")
    assert (world.chat[-1].rings, world.chat[-1].item.quotes) == (True, hook.message.ref)
    world.restart_desk()
    world.wait(5)
    assert visit(world) == []
    world.react(hook.message)
    assert hook.decision == {"behavior": "allow"}


def test_a_reminder_takes_a_plain_yes_but_no_thumbs_up(world):
    hook = world.fire(bash())
    visit(world)
    world.react(world.chat[-1])
    assert hook.is_running
    world.wait(3)
    world.say("yes")
    assert hook.decision == {"behavior": "allow"}


def test_several_prompts_share_a_reminder(world):
    hooks = [world.fire(bash(session_id=name)) for name in "abc"]
    [reminder] = visit(world)
    assert all(f"[{hook.tag}]" in reminder for hook in hooks)


@pytest.mark.parametrize("reason", ["answered there", "no dialog", "always away"])
def test_no_reminder_comes_without_need(world, reason):
    world.settings["idle"] = 0 if reason == "always away" else 60
    world.fire(bash(), CLAUDE_PID="7")
    if reason == "answered there":
        world.fire(result_of(bash()))
    world.computer.dialog = reason != "no dialog"
    assert visit(world) == []


@pytest.mark.parametrize(
    ("payload", "text"),
    [(bash(), "y"), (plan(), "2"), (questions(), "1"), (turn(), "yes")],
    ids=["tool", "plan", "ask", "turn"],
)
def test_a_yes_that_sat_in_the_queue_is_asked_for_again(world, payload, text):
    hook = world.fire(payload)
    world.wait(1200)
    [again] = world.say(text, hook.message, queued=301)
    assert again.startswith(f"[{hook.tag}] Not used: your answer waited 5 min")
    assert (hook.is_running, world.chat[-1].rings) == (True, True)
    assert world.chat[-1].item.quotes == hook.message.ref
    world.say(text, hook.message, queued=300)
    assert hook.output


def test_a_vote_that_sat_in_the_queue_starts_no_draft(world):
    asked = questions()
    asked["tool_input"]["questions"][0]["multiSelect"] = True
    hook = world.fire(asked)
    world.wait(1200)
    world.say("", hook.polls[0], vote=Vote((0,), 1), queued=900)
    world.wait(60)
    assert hook.is_running


@pytest.mark.parametrize(
    ("payload", "text"),
    [(bash(), "n"), (bash(), "use the other one"), (plan(), "3"), (turn(), "now add tests")],
)
def test_a_no_or_an_instruction_keeps(world, payload, text):
    hook = world.fire(payload)
    world.wait(1200)
    world.say(text, hook.message, queued=900)
    assert hook.output


def test_status_lists_what_is_blocked_at_the_keyboard(world):
    world.computer.idle = 0
    held = world.fire(bash("make test"))
    world.fire(subagent_bash("make deploy"))
    world.fire(turn(session_id="idle"))
    [status] = world.say("status")
    _, heading, first, second, _ = status.splitlines()
    assert (heading, first) == ("Blocked at the keyboard:", "• project: make test (0 s)")
    assert "make deploy" in second
    assert held.tag not in status
    world.fire(result_of(bash("make test")))
    assert "make test" not in world.say("status")[0]


def test_after_an_outage_one_more_plain_yes_is_enough(world):
    hook = world.fire(bash())
    world.hear(ChannelError("Down.", name="Down"))
    world.wait(900)
    world.hear(Link.CONNECTED)
    world.say("y", queued=800, ago=800)
    world.wait(10)
    world.say("y")
    assert hook.decision == {"behavior": "allow"}


def test_among_notes_a_status_makes_an_old_prompt_fresh_again(notes):
    hook = notes.fire(bash())
    notes.wait(1200)
    notes.say("status")
    notes.wait(3)
    notes.say("y")
    assert hook.decision == {"behavior": "allow"}
