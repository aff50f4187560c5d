"""Only what needs the owner rings, and mute holds even that back."""

import pytest

from relay_fsm.ports import ChannelError, Link
from tests.support.payloads import (
    bash,
    plan,
    question,
    questions,
    recorded,
    refusal_of,
    result_of,
    subagent_bash,
    turn,
)
from tests.support.world import World

LONG_COMMAND = "echo " + "word " * 900
GONE = ChannelError("Deleted.", name="BadRequest", final=True)


@pytest.fixture
def amending(tmp_path):
    with World(tmp_path, can_amend=True) as world:
        yield world


def rings(world):
    return [shown.rings for shown in world.chat]


@pytest.mark.parametrize(
    ("payload", "text", "receipt"),
    [
        (bash(), "y", "✓ Allowed"),
        (bash(), "n", "🚫 Denied"),
        (bash(LONG_COMMAND), "y", "✓ Allowed"),
        (plan(), "3", "🚫 The agent keeps planning"),
        (questions(), "1", "✓ Answered"),
        (turn(), "go on with it", "✓ Passed on"),
        (turn(), "dismiss", "Dismissed"),
    ],
)
def test_a_decision_rings_once(world, payload, text, receipt):
    hook = world.fire(payload)
    world.wait(3)
    assert world.say(text)[0].startswith(f"[{hook.tag}] {receipt}")
    assert (rings(world)[0], sum(rings(world))) == (True, 1)


@pytest.mark.parametrize(
    ("payload", "evidence"),
    [
        (bash(), result_of(bash())),
        (bash(), recorded("SessionEnd.exit")),
        (turn(), recorded("UserPromptSubmit")),
    ],
)
def test_an_ending_that_asks_for_nothing_is_quiet(world, payload, evidence):
    world.fire(payload)
    world.fire(evidence)
    assert rings(world) == [True, False]


def test_a_timeout_rings_only_if_a_session_went_without_an_answer(world):
    world.fire(turn(session_id="other"))
    world.fire(subagent_bash())
    world.wait(3600)
    assert rings(world) == [True, True, True, False]


def test_responses_are_quiet_and_refusals_ring(world):
    hook = world.fire(questions(question("One?", "a", "b"), question("Two?", "a", "b")))
    count = len(world.chat)
    for text in ("status", "help", "more", "1", "3"):
        world.say(text, quote=hook.message)
    assert rings(world)[count:] == [False, False, False, False, True]


def test_a_poor_connection_rings_once_for_a_prompt(world):
    world.fire(bash())
    for _ in range(3):
        world.hear(ChannelError("Down.", name="Down"))
        world.hear(Link.CONNECTED)
        world.wait(5)
    assert rings(world) == [True, True, False, False]


def test_the_outcome_takes_the_place_of_the_how_to_line(amending):
    hook = amending.fire(bash())
    assert amending.react(hook.message) == []
    [amended] = amending.channel.amended
    body, _, how = hook.message.text.rpartition("\n")
    assert "allows" in how
    assert (amended.ref, amended.text) == (hook.message.ref, f"{body}\n✓ Allowed.")


def test_bad_news_rings_and_corrects_the_receipt(amending):
    hook = amending.fire(bash())
    amending.react(hook.message)
    amending.fire(refusal_of(bash()))
    assert rings(amending) == [True, True]
    assert hook.message.retired.startswith("⚠ Your answer did not count")


def test_a_prompt_that_cannot_be_amended_gets_a_quiet_message(amending):
    hook = amending.fire(bash())
    amending.channel.failures.append(GONE)
    assert "✓ Allowed" in amending.react(hook.message)[0]
    assert rings(amending) == [True, False]


def test_an_amendment_that_fails_for_now_is_tried_again(amending):
    hook = amending.fire(bash())
    amending.channel.failures.append(ChannelError("Busy.", name="Busy"))
    amending.react(hook.message)
    amending.wait(5)
    assert (len(amending.chat), len(amending.channel.amended)) == (1, 1)


def test_a_reply_to_an_amended_prompt_does_not_show_that_the_phone_had_the_change(amending):
    first = amending.fire(bash("one"))
    amending.fire(bash("two", session_id="other"))
    amending.wait(5)
    amending.fire(recorded("SessionEnd.exit", session_id="other"))
    amending.wait(5)
    amending.fire(result_of(bash("one")))
    hook = amending.fire(bash("three"))
    amending.say("n", quote=first.message)
    amending.say("status")
    amending.wait(20)
    assert amending.journal.post(first.message.ref).role == "part"
    assert "an earlier prompt" in amending.say("y")[0]
    assert hook.is_running


@pytest.mark.parametrize("ends_by", ["/unmute", "away", "time"])
def test_mute_holds_everything_back_and_what_still_stands_comes_afterwards(world, ends_by):
    earlier = world.fire(bash("earlier", session_id="a"))
    assert world.say("/mute 30m") == [
        "Muted for 30 min, or until /unmute. Whatever still stands comes then."
    ]
    count = len(world.chat)
    standing, finished = world.fire(bash("standing")), world.fire(turn(session_id="b"))
    world.fire(bash("settled", session_id="c"))
    world.fire(result_of(bash("settled", session_id="c")))
    world.fire(recorded("SessionEnd.exit", session_id="a"))
    world.restart_desk()
    world.wait(1790)
    assert world.chat[count:] == []

    world.wait(15) if ends_by == "time" else world.say(ends_by)

    assert [len(hook.said) for hook in (earlier, standing, finished)] == [2, 1, 1]
    assert not any("settled" in text for text in world.messages)
    world.react(standing.message)
    assert standing.decision == {"behavior": "allow"}


def test_mute_hides_no_dialog_and_owns_up_afterwards(world):
    world.say("mute")
    hook = world.fire(subagent_bash("make deploy"))
    assert (hook.is_running, hook.output) == (False, None)
    assert world.wait(86_400) == []
    assert any("could not be sent" in text and hook.tag in text for text in world.say("unmute"))


def test_under_mute_the_owner_still_gets_responses(world):
    hook, old = world.fire(bash()), world.fire(turn("First.", session_id="b"))
    world.say("/mute")
    new = world.fire(turn("Second.", session_id="b"))
    assert "Muted until /unmute." in world.say("status")[0]
    assert "✓ Allowed" in world.react(hook.message)[0]
    world.say("go on with it", quote=old.message)
    assert "> go on with it" in new.output.wake


@pytest.mark.parametrize(("before", "command"), [("/mute", "/unmute"), ("back", "away")])
def test_a_prompt_that_a_command_lets_out_takes_a_plain_yes(world, before, command):
    world.computer.idle = 0 if command == "away" else 1000
    world.say(before)
    hook = world.fire(bash())
    world.say(command)
    world.wait(3)
    world.say("y")
    assert hook.decision == {"behavior": "allow"}


def test_a_turn_outlasts_a_long_mute_and_is_no_rival_meanwhile(world):
    hook = world.fire(bash())
    world.say("/mute 3h")
    finished = world.fire(turn("Which branch?", session_id="b"))
    world.say("more", quote=hook.message)
    world.wait(3)
    world.say("y")
    assert hook.decision == {"behavior": "allow"}
    world.wait(3 * 3600)
    assert ("Which branch?" in finished.message.text, finished.is_running) == (True, True)


def test_the_end_of_a_mute_sends_nothing_to_an_owner_who_is_back(world):
    world.say("/mute 10m")
    hook = world.fire(bash())
    world.wait(300)
    world.computer.idle = 0
    assert (world.wait(600), hook.is_running) == ([], True)
