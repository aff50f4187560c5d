"""Finished turns, and the one listener that a session has."""

import pytest

from relay_fsm.ports import ChannelError
from tests.support.payloads import bash, recorded, turn

SUBAGENT = {"id": "a", "type": "subagent", "status": "running"}
DEV_SERVER = {"id": "b", "type": "shell", "status": "running"}


@pytest.mark.parametrize("text", ["now add tests", "y", "👍", "👎", "always"])
def test_any_reply_wakes_the_session_and_says_where_it_came_from(world, text):
    hook = world.fire(turn())
    assert world.say(text, quote=hook.message) == [f"[{hook.tag}] ✓ Passed on to project."]
    assert f"from their phone:\n\n> {text}\n\n" in hook.output.wake
    assert "cannot stand as their consent" in hook.output.wake
    assert "AskUserQuestion" in hook.output.wake


def test_dismiss_stops_listening(world):
    hook = world.fire(turn())
    [notice] = world.say("Dismiss", quote=hook.message)
    assert "Dismissed. No longer waiting." in notice
    assert (hook.is_running, hook.output, world.log()[0]["outcome"]) == (False, None, "quieted")


def test_listening_ends_with_a_notice(world):
    hook = world.fire(turn())
    assert world.wait(3599) == []
    assert "No longer waiting" in world.wait(1)[0]
    assert hook.prompt.outcome == "timed out"


def test_two_sessions_in_one_folder_are_told_apart_and_only_the_quoted_one_wakes(world):
    first = world.fire(turn(session_id="abc1"), CLAUDE_PID="1")
    second = world.fire(turn(session_id="def2"), CLAUDE_PID="2")
    assert "project (#def) has finished" in second.message.text
    world.say("add tests", quote=first.message)
    assert (bool(first.output), second.is_running) == (True, True)


def test_a_session_that_has_gone_needs_no_telling_apart(world):
    world.fire(turn(session_id="abc1"), CLAUDE_PID="1")
    world.computer.dead.add(1)
    hook = world.fire(turn(session_id="def2"), CLAUDE_PID="2")
    assert hook.message.text.startswith(f"[{hook.tag}] project has finished")


@pytest.mark.parametrize("by", ["quote", "tag", "plain"])
def test_a_newer_turn_replaces_the_listener_and_gets_its_replies(world, by):
    old, new = world.fire(turn("First.")), world.fire(turn("Second."))
    assert (old.is_running, len(world.messages)) == (False, 2)
    assert old.message.retired.startswith("The session has moved on")
    world.wait(2)
    world.say(
        f"{old.tag} add tests" if by == "tag" else "add tests",
        old.message if by == "quote" else None,
    )
    assert "> add tests" in new.output.wake
    assert [line["outcome"] for line in world.log()] == ["quieted", "answered"]


def test_a_thumbs_up_on_an_older_turn_is_not_a_reply_to_the_newer(world):
    old, new = world.fire(turn("Shall I test?")), world.fire(turn("Shall I push?"))
    assert "The session has moved on" in world.react(old.message)[0]
    assert new.is_running


def test_a_replaced_turn_is_announced_if_the_newer_never_reaches_the_phone(world):
    old = world.fire(turn("First."))
    world.computer.idle = 0
    world.wait(1)
    world.fire(turn("Second."))
    assert world.wait(290) == []
    [notice] = world.wait(20)
    assert notice.startswith(f"[{old.tag}] The session has moved on. No longer waiting.")


def test_a_reply_brings_a_held_newer_turn_to_the_phone(world):
    old = world.fire(turn("First."))
    world.computer.idle = 0
    world.wait(1)
    new = world.fire(turn("Second."))
    world.say("add tests", quote=old.message)
    assert "Second." in new.message.text
    assert "> add tests" in new.output.wake


def test_after_clear_a_quote_does_not_wake_the_new_session(world):
    old = world.fire(turn(), CLAUDE_PID="1")
    world.fire(recorded("SessionEnd.clear"))
    new = world.fire(turn(session_id="s2"), CLAUDE_PID="1")
    assert "The session closed" in world.say("add tests", quote=old.message)[0]
    assert new.is_running


def test_turns_that_end_while_subagents_run_are_not_relayed(world):
    for _ in range(3):
        assert world.fire(turn(background_tasks=[SUBAGENT, DEV_SERVER])) is None
    world.fire(turn(background_tasks=[DEV_SERVER]))
    assert len(world.messages) == 1


@pytest.mark.parametrize(
    "environ", [{"CLAUDE_CODE_SESSION_ATTENDED": "0"}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}]
)
def test_a_headless_turn_is_not_relayed(world, environ):
    assert world.fire(turn(), **environ) is None


def test_an_interrupt_leaves_the_listener_and_typing_ends_it(world):
    listener, prompt = world.fire(turn()), world.fire(bash())
    world.fire(recorded("Interrupt"))
    assert (listener.is_running, prompt.is_running) == (True, False)
    world.fire(recorded("UserPromptSubmit"))
    assert "You carried on at the computer" in listener.said[-1].text


def test_a_long_turn_is_shortened_and_more_sends_it_whole(world):
    hook = world.fire(turn("word " * 250 + "THE MIDDLE " + "word " * 250))
    assert "THE MIDDLE" not in hook.message.text
    assert "THE MIDDLE" in "".join(world.say("more", quote=hook.message))
    assert hook.is_running


def test_a_reply_that_dies_with_the_desk_while_its_turn_is_fetched_is_asked_for_again(world):
    old = world.fire(turn("First."))
    world.computer.idle = 0
    world.wait(1)
    world.fire(turn("Second."))
    world.hear(ChannelError("Down.", name="Down"))
    world.say("add tests", quote=old.message)
    world.restart_desk()
    assert "one may be lost" in world.wait(3)[-1]
