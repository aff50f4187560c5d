"""Telegram, from nothing to an answered prompt. Every run is given the stand-in's address."""

import re

import pytest

from relay_fsm.cli.setup import command
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from tests.support.signal import BOT, OWNER
from tests.support.telegram import BOT_NAME, GROUP_ID, OWNER_ID, STRANGER_ID, TOKEN


@pytest.fixture
def user(newcomer):
    return newcomer()


@pytest.fixture
def setup(user, telegram, tmp_path):
    (tmp_path / "token").write_text(f"\ufeff{TOKEN}\r\n")
    first = ("setup", "--api-url", telegram.url, "--token-file", tmp_path / "token")
    return lambda *flags: user.run(*first, *flags)


def code_of(run):
    run.wait_for("Waiting for it")
    return re.search(rf"https://t.me/{BOT_NAME}\?start=(\w+)", run.output)[1]


def allow_the_test(telegram):
    telegram.press(telegram.wait_for_text("A test;"), "Allow")


def test_pairing_at_a_terminal_with_a_slip_at_each_step(user, telegram):
    telegram.say("/start", sender=STRANGER_ID, chat=STRANGER_ID)
    run = user.run("setup", "--channel", "telegram", "--api-url", telegram.url, terminal=True)
    run.wait_for("not end-to-end encrypted")
    run.answer("(not shown): ", BOT_NAME)
    run.wait_for("It must be the token")
    run.answer("(not shown): ", "7000001:revoked")
    run.wait_for("does not accept")
    run.answer("(not shown): ", TOKEN)
    code = code_of(run)
    assert "without that code" not in run.output
    telegram.say("/start guess", sender=STRANGER_ID, chat=STRANGER_ID)
    telegram.say(code, sender=STRANGER_ID, chat=STRANGER_ID, forward_origin={"type": "user"})
    run.wait_for("without that code")
    telegram.say(f"/start {code}")
    run.skip_projects()
    allow_the_test(telegram)
    assert TOKEN not in run.ends(0)
    assert user.settings == {k: v for k, v in telegram.settings.items() if v}
    assert TOKEN.encode() not in user.relay.bytes_on_disk()
    assert len(user.relay.sql("SELECT * FROM heard")) == 1  # the press, and not the code


def test_pairing_in_a_group_takes_the_senders_id(user, telegram, setup):
    telegram.chat_id = GROUP_ID
    run = setup()
    command = f"/start@{BOT_NAME} {code_of(run)}"
    telegram.say(command, sender=STRANGER_ID, sender_chat={"id": GROUP_ID})
    run.wait_for("came anonymously")
    telegram.say(command)
    allow_the_test(telegram)
    assert "Every member" in run.ends(0)
    assert (user.settings["chat_id"], user.settings["user_id"]) == (GROUP_ID, OWNER_ID)


def test_running_it_again_changes_nothing_and_pairing_again_stops_the_desk(user, telegram, setup):
    run = user.confirm(setup("--chat-id", OWNER_ID), telegram)
    allow_the_test(telegram)
    run.ends(0)
    assert len(user.relay.sql("SELECT * FROM heard")) == 1  # the press, and not the code
    desk = user.relay.desk()
    assert "Wrote" not in user.run("setup", "--no-test").ends(0)
    assert user.relay.desk() == desk
    telegram.chat_id = GROUP_ID
    run = user.run("setup", "--pair")
    telegram.say(code_of(run).upper())
    allow_the_test(telegram)
    run.ends(0)
    assert user.settings["chat_id"] == GROUP_ID


def test_a_chat_that_has_gone_is_paired_afresh(user, telegram):
    user.write(telegram.settings | {"chat_id": GROUP_ID, "user_id": STRANGER_ID})
    run = user.run("setup", "--no-test")
    telegram.say(code_of(run))
    run.ends(0)
    assert (user.settings["chat_id"], user.settings.get("user_id")) == (OWNER_ID, None)


def test_the_token_from_a_pipe(user, telegram):
    user.write(telegram.settings | {"bot_token": "7000001:revoked"})
    flags = ("--api-url", telegram.url, "--chat-id", str(OWNER_ID), "--no-test")
    assert user.relay.cli("setup", "--token-file", "-", *flags, input=TOKEN).returncode == 0
    assert user.settings["bot_token"] == TOKEN


@pytest.mark.parametrize(
    ("flags", "state", "status", "cause"),
    [
        (("--token-file", TOKEN), {}, 1, "takes a file that holds the token"),
        (("--token-file", "/dev/null"), {}, 1, "must hold only the token"),
        (("--chat-id", "@ada"), {}, 1, "not a name"),
        (("--chat-id", STRANGER_ID), {}, 1, "--pair finds the chat"),
        (("--chat-id", OWNER_ID), {"blocked": True}, 1, "Unblock"),
        (("--chat-id", OWNER_ID, "--test-wait", 1), {}, 1, "did not come in time"),
        (("--chat-id", OWNER_ID, "--pair"), {}, 2, "exclude each other"),
        (("--channel", "telegram", "--bot", TOKEN), {}, 2, "--bot is for --channel signal-cli"),
        (("--pair-wait", 1), {}, 1, "did not come in time"),
        ((), {"webhook": True}, 1, "has a webhook"),
    ],
)
def test_a_mistake_is_named_and_saves_nothing(user, telegram, setup, flags, state, status, cause):
    vars(telegram).update(state)
    output = setup(*flags).ends(status)
    assert cause in output
    assert TOKEN not in output
    assert not user.home.config.exists()


def test_keys_that_need_signal_are_named_before_pairing(user, telegram, setup):
    user.write({"owner": OWNER.number, "bridge_enabled": True})
    assert "needs Signal: `bridge_enabled`" in setup("--channel", "telegram").ends(1)
    assert not telegram.calls


def test_no_terminal_and_no_token(user, telegram):
    output = user.run("setup", "--channel", "telegram", "--api-url", telegram.url).ends(2)
    assert "add --token-file" in output


def test_only_the_channel_flag_moves_a_relay_there_and_back(user, telegram, setup):
    user.write({"owner": OWNER.number, "bot": BOT.number})
    assert "is for --channel telegram" in setup().ends(2)
    user.confirm(setup("--channel", "telegram", "--chat-id", OWNER_ID, "--no-test"), telegram).ends(
        0
    )
    run = user.confirm(user.run("setup", "--channel", "signal-cli"))
    user.allow_the_test()
    run.ends(0)
    assert "api_url" not in user.settings


def test_signals_address_and_group_are_dropped_for_telegram(user, capsys):
    user.write({"owner": OWNER.number, "api_url": user.phone.url, "group": "A" * 43 + "="})
    draft = Draft(user.home)
    command._choose(draft, Interview({"channel": "telegram"}))
    assert draft.settings == {"owner": OWNER.number, "channel_type": "telegram"}
    assert f"leaves out --group {'A' * 43}=" in capsys.readouterr().out
