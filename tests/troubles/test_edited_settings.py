"""config.json is edited under a running desk."""

import json

import pytest

from relay_fsm.desk.process import DeskProcess
from tests.support.payloads import bash, recorded, result_of
from tests.support.signal import FRIEND, STRANGER
from tests.support.telegram import GROUP_ID, TelegramStandin
from tests.support.waiting import wait_until

ALLOW = {"behavior": "allow"}


def wait_for_log(relay, words):
    wait_until(lambda: words in relay.home.desk_log.read_text(), words)


def wait_for_beats(relay, count):
    desk = DeskProcess(relay.home)
    for _ in range(count):
        before = desk.pulse()
        wait_until(lambda before=before: desk.pulse() > before + 1, "the desk's next beat")


@pytest.mark.parametrize("typo", ["{", "", '{"owner": "+15555550101", "wiat": 5}'])
def test_open_prompts_outlast_a_typo_which_status_names(relay, phone, waiting, typo):
    relay.home.config.write_text(typo)
    wait_for_log(relay, "last good settings")
    wait_for_beats(relay, 3)

    assert "config.json" in json.loads(relay.cli("status", "--json").stdout)["mistake"]
    status = relay.cli("status").stdout
    assert ("config.json" in status, waiting.tag in status) == (True, True)
    phone.react(waiting.prompt, "👍")
    assert waiting.decision == ALLOW


def test_an_answer_at_the_computer_counts_during_a_typo(relay, phone, waiting):
    relay.home.config.write_text("{")
    relay.hook(result_of(bash())).finish()
    phone.wait_for_text(f"[{waiting.tag}]", "Answered at the computer")


def test_removing_the_file_turns_the_relay_off(relay, phone, waiting):
    relay.home.config.unlink()
    assert waiting.output is None
    phone.wait_for_text("The relay stopped")
    wait_until(lambda: not DeskProcess(relay.home).is_running(), "the desk to stop")


@pytest.mark.parametrize(
    "edit",
    [
        {"keep_text_days": 30},
        {"idle_command": ["echo", "1"]},
        {"bridge_enabled": True, "bridge_command": ["echo", "hello from the agent"]},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_a_key_that_the_channel_does_not_need_restarts_nothing(relay, phone, waiting, edit):
    relay.configure(**edit)
    wait_for_log(relay, "the configuration changed")
    phone.react(waiting.prompt, "👍")
    assert waiting.decision == ALLOW
    phone.wait_for_text("✓ Allowed")
    assert len(phone.starts) == 1


def test_a_new_idle_command_takes_effect(relay, phone):
    relay.configure(idle=60, idle_command=["echo", "0"])
    relay.hook(bash())
    relay.desk()
    relay.configure(idle_command=["echo", "1000"])
    phone.wait_for_text("rm -rf")
    assert len(phone.starts) == 1


def test_the_send_log_is_turned_off_only_once_nothing_is_open(relay, phone, waiting):
    relay.configure(keep_text_days=0)
    wait_for_log(relay, "the configuration changed")
    wait_for_beats(relay, 2)
    assert len(phone.starts) == 1

    phone.react(waiting.prompt, "👍")

    assert "--disable-send-log" in phone.wait_for_start(2, timeout=60).argv
    assert sum("✓ Allowed" in call.text for call in phone.calls) == 1
    assert b"rm -rf" not in relay.bytes_on_disk()


def test_a_send_in_flight_finishes_before_the_channel_is_reopened(telegram_relay, telegram):
    relay = telegram_relay
    relay.hook(recorded("SessionStart.startup")).finish()
    relay.desk()
    with telegram.changed:  # which holds up every request
        hook = relay.hook(bash())
        relay.wait_for_row("SELECT 1 FROM posts")
        relay.configure(api_url=telegram.url.replace("127.0.0.1", "localhost"))
        wait_for_log(relay, "the configuration changed")
        relay.hook(recorded("SessionStart.startup")).finish()
    prompt = telegram.wait_for_text("rm -rf")
    wait_until(lambda: telegram.calls.count("getMe") == 2, "the new channel")

    telegram.press(prompt, "Allow")

    assert hook.decision == ALLOW
    assert sum("wants to run" in message["text"] for message in telegram.messages) == 1


def test_a_new_contact_reopens_the_channel_and_prompts_carry_on(relay, phone, waiting):
    relay.configure(allowed_contacts=[FRIEND.number])
    phone.wait_for_text("one may be lost")
    phone.react(waiting.prompt, "👍")
    assert waiting.decision == ALLOW


def test_the_ending_goes_to_the_old_owner(relay, phone, waiting):
    relay.configure(owner=STRANGER.number)
    assert waiting.output is None
    ending = phone.wait_for_text(f"[{waiting.tag}] ⚠ The relay stopped")
    relay.hook(bash("next"))
    first = phone.wait_for_text("next")
    assert ending.params["recipient"] != [STRANGER.number]
    assert [c for c in phone.calls if c.text and STRANGER.number in str(c.params)] == [first]


@pytest.mark.parametrize("trouble", ["none", "no desk", "old chat unreachable"])
def test_nothing_shown_in_the_old_chat_goes_to_the_new(telegram_relay, telegram, trouble):
    relay = telegram_relay
    hook = relay.hook(bash())
    old = telegram.wait_for_text("rm -rf")
    tag = relay.wait_for_row("SELECT tag FROM waiting")["tag"]
    if trouble == "no desk":
        hook.python.suspend()
        relay.desk().kill()
    for _ in range(100 if trouble == "old chat unreachable" else 0):
        telegram.fail_next("sendMessage", 502)

    with TelegramStandin(GROUP_ID) as new:
        relay.configure(**new.settings)
        if trouble == "no desk":
            hook.python.resume()

        assert hook.output is None
        if trouble == "none":
            telegram.wait_for_text(f"[{tag}] ⚠ The relay stopped")
            wait_until(lambda: not telegram.buttons(old), "the buttons to go")
        else:
            new.wait_for_text("could not tell the old one")
        relay.hook(bash("next"))
        new.wait_for_text("next")
        assert not any(word in m["text"] for m in new.messages for word in (f"[{tag}]", "rm -rf"))
        assert not relay.sql("SELECT 1 FROM prompts WHERE live AND tag = ?", tag)
