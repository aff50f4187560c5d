"""What is particular to Telegram, through real processes."""

from contextlib import closing

import pytest

from tests.channels.phones import HAS_BEEN_READ
from tests.support.payloads import bash, form, question, questions, recorded, turn
from tests.support.relay import Relay, tag_of
from tests.support.telegram import OWNER_ID, STRANGER_ID, TOKEN
from tests.support.waiting import wait_until

in_a_group = pytest.mark.parametrize("way", ["telegram-group"])


@pytest.fixture
def way():
    return "telegram"


@pytest.fixture
def telegram(phone):
    return phone.telegram


def test_an_answered_prompt_keeps_its_command_and_shows_its_outcome(relay, telegram):
    hook = relay.hook(recorded("PermissionRequest.Bash.rule"))
    prompt = telegram.wait_for_text("wants")
    before = dict(prompt)
    assert telegram.labels(prompt) == ["Allow", "Always", "Deny", "Full context"]

    telegram.press(prompt, "Always")

    assert hook.decision["updatedPermissions"]
    wait_until(lambda: not telegram.buttons(prompt), "the buttons to go")
    assert prompt["text"].startswith(before["text"].rpartition("\n")[0] + "\n✓ ")
    assert prompt["entities"][: len(before["entities"])] == before["entities"]


def test_an_old_button_leaves_the_next_prompt_alone(relay, telegram):
    relay.hook(bash("first"))
    first = telegram.wait_for_text("first")
    stale = dict(first)
    telegram.press(first, "Deny")
    wait_until(lambda: not telegram.buttons(first), "the buttons to go")
    second = relay.hook(bash("second"))
    telegram.wait_for_text("second")

    telegram.press(stale, "Allow")

    telegram.wait_for_text("you had already answered")
    assert second.is_running


def test_the_other_buttons(relay, telegram):
    carried, dismissed = (relay.hook(turn(name, session_id=name)) for name in ("s-one", "s-two"))
    declined = relay.hook(form())
    prompt = telegram.wait_for_text("s-one")
    telegram.press(prompt, "Full context")
    telegram.wait_for_text("There is no more")
    telegram.press(prompt, "Continue")
    telegram.press(telegram.wait_for_text("s-two"), "Dismiss")
    telegram.press(telegram.wait_for_text("has a form"), "Decline")
    assert (carried.finish().status, dismissed.output) == (2, None)
    assert declined.output["hookSpecificOutput"]["action"] == "decline"


def test_taps_on_a_multi_select_outlast_a_desk(relay, telegram):
    hook = relay.hook(questions(question("Which?", "Ham", "Egg", "Kale", multiple=True)))
    poll = telegram.wait_for_text("] Which?")
    untouched = dict(poll)
    relay.wait_for_row("SELECT 1 FROM posts WHERE role = 'poll' AND ref IS NOT NULL")
    telegram.press(untouched, "Ham")
    wait_until(lambda: "☑ 1. Ham" in telegram.labels(poll) and not telegram.updates, "the tick")
    relay.desk().kill()

    telegram.press(untouched, "Kale")
    telegram.press(untouched, "Done")

    assert hook.decision["updatedInput"]["answers"] == {"Which?": "Ham, Kale"}


def test_slash_commands_are_never_a_reason(relay, telegram):
    hook = relay.hook(bash())
    prompt = telegram.wait_for_text("rm -rf")
    relay.wait_for_row(HAS_BEEN_READ)
    for quote in (None, prompt):
        telegram.say("/start", quote)
        telegram.wait_for_text("To answer a prompt")
    telegram.say("/status")
    telegram.wait_for_text("Waiting:", "rm -rf")
    telegram.react(prompt, "👍")
    assert hook.decision == {"behavior": "allow"}


@in_a_group
def test_another_members_tap_does_nothing(relay, telegram):
    hook = relay.hook(bash())
    prompt = telegram.wait_for_text("rm -rf")
    theirs = telegram.press(prompt, "Allow", sender=STRANGER_ID)
    telegram.press(prompt, "Deny")
    assert hook.decision["behavior"] == "deny"
    assert telegram.queries[theirs] is None
    assert len(relay.sql("SELECT * FROM heard")) == 1


@in_a_group
def test_a_plain_yes_in_a_group_may_be_for_another_bot(relay, telegram):
    hook = relay.hook(bash())
    prompt = telegram.wait_for_text("rm -rf")
    relay.wait_for_row(HAS_BEEN_READ)
    telegram.say("y")
    telegram.wait_for_text("meant for someone else")
    telegram.say(f"{tag_of(prompt['text'])} n")
    assert hook.decision["behavior"] == "deny"


def test_the_token_is_nowhere_after_a_500_and_a_hang(relay, telegram):
    for method, how in [("getUpdates", 500), ("sendMessage", 500), ("sendMessage", "hang")]:
        telegram.fail_next(method, how)
    hook = relay.hook(bash())
    wait_until(lambda: not telegram.failures, "the failures")
    printed = [relay.cli(*command) for command in (["status"], ["status", "--json"], ["stop"])]

    assert hook.output is None
    assert "ServerError" in relay.home.desk_log.read_text()
    seen = f"{printed} {hook.stderr}".encode() + relay.bytes_on_disk()
    for secret in (*TOKEN.split(":"), str(OWNER_ID)):
        assert secret.encode() not in seen


def test_ten_sessions_share_one_poller_and_a_second_computer_is_reported(relay, telegram, tmp_path):
    starts = [relay.hook(recorded("SessionStart.startup", session_id=f"s{n}")) for n in range(10)]
    assert [hook.finish().status for hook in starts] == [0] * 10
    wait_until(lambda: telegram.poller, "a poll")
    assert telegram.calls.count("getMe") == 1

    with closing(Relay(tmp_path / "second")) as second:
        second.configure(**relay.settings)
        second.hook(recorded("SessionStart.startup")).finish()
        wait_until(lambda: "Another program" in relay.report().trouble, "the conflict")

    assert "give each computer a bot of its own" in relay.cli("status").stdout


def test_a_blocked_bot_leaves_the_prompt_to_the_computer(relay, telegram):
    telegram.blocked = True
    assert relay.hook(bash()).output is None
    assert relay.outcomes(1)[0] == "send failed"
