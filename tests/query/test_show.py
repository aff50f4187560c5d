import json

import pytest

from relay_fsm.core import events as e
from relay_fsm.core.explain import route
from tests.support.lived_in import SECRET, answered
from tests.support.payloads import bash, form, plan, questions, result_of, subagent_bash, turn


def test_show_tells_the_whole_story(relay, world):
    hook = answered(world, bash(f"curl -u {SECRET} \x1b[2J"), 12, f"not with {SECRET}\x07")
    text = relay.cli("show", f"[{hook.tag.upper()}]").stdout
    assert text.startswith(
        f"[{hook.tag}] Bash permission in project: answered\n"
        "It reached the phone because the computer had been idle for 60 s (`idle`).\n"
    )
    assert "\n  curl -u ‹hidden› ‹U+001B›[2J\n" in text
    assert "as the reason: not with ‹hidden›‹U+0007›\n" in text
    assert [line[12:] for line in text.split("Timeline")[1].splitlines()[1:8]] == [
        "opened, and held at the computer",
        "left for the phone (idle)",
        "handed the text to the channel",
        "the channel accepted the text",
        "sent, and waiting for an answer",
        "answered from the phone (deny)",
        "the session took the answer",
    ]
    assert SECRET not in text + relay.cli("show", "--json", "--more").stdout


@pytest.mark.parametrize("payload", [bash(), questions(), plan(), form(), turn()])
def test_the_text_is_the_phones(relay, world, payload):
    hook = world.fire(payload)
    shown = json.loads(relay.cli("show", "--json").stdout)
    text, _, _how_to_answer = hook.message.text.rpartition("\n\n")
    assert (shown["tag"], shown["text"], shown["state"]) == (hook.tag, text, "sent")


def test_a_long_text_is_whole(relay, world):
    world.fire(bash("echo word; " * 3000))
    assert relay.cli("show").stdout.count("echo word;") == 3000


def test_erased_text_leaves_the_rest(relay, world):
    hook = answered(world, bash())
    relay.cli("erase")
    text = relay.cli("show", hook.tag).stdout
    assert ("(Erased.)" in text, "rm -rf" in text, "(allow)" in text) == (True, False, True)


def test_an_unknown_tag(relay):
    assert "no prompt yet" in relay.cli("show").stderr
    assert "no prompt has the tag zz99" in relay.cli("show", "zz99").stderr


@pytest.mark.parametrize(
    ("settings", "idle", "because"),
    [
        ({"idle": 0}, 0, "`idle` is 0, so you always count as away"),
        ({"idle": 600}, 700, "the computer had been idle for 10 min (`idle`)"),
        ({"escalation_seconds": 15}, 0, "it had waited 15 s (`escalation_seconds`)"),
        ({}, None, "idle time could not be read, and it had waited 20 s"),
    ],
)
def test_why_it_was_sent(world, settings, idle, because):
    world.settings |= settings
    world.computer.idle = idle
    hook = world.fire(bash())
    world.wait(25)
    assert route(hook.prompt) == f"It reached the phone because {because}."


def test_every_cause_and_ending_has_words(world):
    prompt = world.fire(bash()).prompt
    assert len({route(prompt._replace(cause=cause)) for cause in e.Cause}) == len(e.Cause)
    stayed = prompt._replace(cause=None, ended=prompt.opened)
    assert len({route(stayed._replace(why=why)) for why in e.Why}) == len(e.Why)


def test_why_it_stayed(world):
    world.computer.idle = 0
    rule = "sent when the away switch is on, or the computer has had no input for 60 s."
    held = world.fire(bash())
    assert route(held.prompt) == f"It has not gone to the phone yet. Such a prompt is {rule}"
    world.wait(8)
    world.fire(result_of(bash()))
    assert "you dealt with it at the computer after it was held for 8 s." in route(held.prompt)
    assert "would have hidden its dialog" in route(world.fire(subagent_bash()).prompt)
    headless = world.fire(bash(), CLAUDE_CODE_SESSION_ATTENDED="0")
    assert "a headless run" in route(headless.prompt)
    finished = world.fire(turn())
    world.wait(300)
    assert route(finished.prompt).endswith(f"held for 5 min. Such a prompt is {rule}")


def test_why_it_did_not_arrive(world):
    world.restart_desk(connect=False)
    world.journal.append(None, e.Flagged(e.AWAY, True))
    hook = world.fire(subagent_bash())
    assert route(hook.prompt) == "It is on its way to the phone because the away switch was on."
    world.wait(31)
    assert route(hook.prompt) == (
        "It did not reach the phone: the relay failed or was stopped. "
        "It was being sent because the away switch was on. Run `relay-fsm doctor`."
    )


def test_a_send_that_never_returned_may_have_arrived(world):
    world.settings["idle"], world.sends_return = 0, False
    hook = world.fire(subagent_bash())
    world.wait(31)
    assert route(hook.prompt).startswith("It may not have reached the phone: sending failed.")
