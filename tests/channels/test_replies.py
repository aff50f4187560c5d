"""What the owner's own words do, and what rings, on every channel."""

import pytest

from tests.benchmarks import afternoon
from tests.channels.phones import HAS_BEEN_READ, WAYS
from tests.support.payloads import bash, question, questions

ALLOW = {"behavior": "allow"}


def test_ordinary_ways_to_say_yes_allow_and_ring_once(relay, phone):
    yeses = ["okay", "yes please", "go ahead", "yep", "Yes 👍", "approve", "✅", "Sí, por favor"]
    for number, yes in enumerate(yeses):
        hook = relay.hook(bash(f"job {number};"))
        phone.say(yes, quote=phone.sees(f"job {number};", "wants"))
        assert hook.decision == ALLOW, yes
        phone.sees(f"job {number};", "✓ Allowed")
    assert phone.buzzes() == len(yeses)


def test_commands_run_and_an_unknown_word_decides_nothing(relay, phone):
    hook = relay.hook(bash())
    prompt = phone.sees("rm -rf")
    for text, quote, response in [
        ("Status?", None, "Waiting:"),
        ("/status", None, "Waiting:"),
        ("/status", prompt, "Waiting:"),
        ("help", prompt, "To answer a prompt"),
        ("hi", prompt, "Not used: send y to allow"),
        ("1", prompt, "Not used: send y to allow"),
        ("/stauts", prompt, "send /status alone"),
    ]:
        phone.say(text, quote=quote)
        phone.sees(response)
    phone.approve(prompt)
    assert hook.decision == ALLOW


@pytest.mark.parametrize("way", [way for way in WAYS if way != "telegram-group"])
def test_a_plain_yes_counts_after_status(relay, phone):
    hook = relay.hook(bash())
    phone.sees("rm -rf")
    relay.wait_for_row("SELECT 1 FROM waiting")
    phone.say("status")
    phone.sees("Waiting:")
    relay.wait_for_row(HAS_BEEN_READ)
    relay.wait_for_row("SELECT 1 FROM posts WHERE role = 'loose' AND ref IS NOT NULL")
    phone.say("y")
    assert hook.decision == ALLOW


def test_questions_take_natural_forms(relay, phone):
    hook = relay.hook(questions(question("Deploy now?", "No", "Yes")))
    phone.react(phone.sees("has a question"), "👍")
    assert hook.decision["updatedInput"]["answers"] == {"Deploy now?": "Yes"}

    hook = relay.hook(questions(*(question(f"Part {n}?", "On", "Off") for n in (1, 2, 3))))
    phone.say("1: 1\n2: 2\n3: 1", quote=phone.sees("has 3 questions"))
    assert list(hook.decision["updatedInput"]["answers"].values()) == ["On", "Off", "On"]


def test_a_yes_that_sat_in_the_queue_is_asked_for_again(relay, phone):
    hook = relay.hook(bash())
    prompt = phone.sees("rm -rf")
    phone.say("y", quote=prompt, queued=400)
    phone.sees("your answer waited 6 min")
    phone.say("n", quote=prompt)
    assert hook.decision["behavior"] == "deny"


def test_mute_holds_a_prompt_back(relay, phone):
    relay.hook(bash("first"))
    phone.sees("first")
    phone.say("/mute 2h")
    phone.sees("Muted for 2 h")
    hook = relay.hook(bash("second"))
    relay.wait_for_row("SELECT 1 FROM prompts WHERE state = 'held'")
    phone.say("/status")
    phone.sees("Blocked at the keyboard", "second", "Muted for another 2 h")
    assert "Muted for another 2 h" in relay.cli("status").stdout
    phone.say("/unmute")
    phone.approve(phone.sees("second", "wants"))
    assert hook.decision == ALLOW


# A bot has no silent message, so its polls, further parts and responses ring too.
@pytest.mark.parametrize(("way", "buzzes"), [("http", 1.2), ("telegram", 1.2), ("socket", 1.5)])
def test_an_afternoon_costs_little_and_nothing_is_misread(tmp_path, way, buzzes):
    tally = afternoon.play(tmp_path, way)
    assert (tally.decisions, tally.misread) == (28, 0)
    assert tally.gestures / tally.decisions <= 1.1
    assert tally.buzzes / tally.decisions <= buzzes
