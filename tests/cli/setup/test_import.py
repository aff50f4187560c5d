"""`setup --import`."""

import json

import pytest

from relay_fsm.adapters.channels.telegram.setup import TelegramSetup
from tests.channels.phones import GROUP
from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER, STRANGER
from tests.support.telegram import GROUP_ID, OWNER_ID, TOKEN, TelegramStandin

TELEGRAM = {"channel_type": "telegram", "bot_token": TOKEN, "chat_id": str(OWNER_ID)}
A0 = {"api": {"mode": "integrated"}, "phone_number": BOT.number}


@pytest.fixture
def user(newcomer, tmp_path):
    def bring(document, *flags):
        is_raw = isinstance(document, bytes)
        (tmp_path / "old.json").write_bytes(document if is_raw else json.dumps(document).encode())
        return user.run("setup", "--import", tmp_path / "old.json", *flags)

    user = newcomer()
    user.bring = bring
    return user


def test_cc_remote_approval_keeps_its_timing(user):
    telegram = user.enter_context(TelegramStandin())
    old = TELEGRAM | {"stop_wait_seconds": "240", "stop_hook_enabled": "false", "theme": "x"}
    run = user.bring(old | {"escalation_seconds": None}, "--api-url", telegram.url)
    user.confirm(run, telegram)
    telegram.press(telegram.wait_for_text("A test;"), "Allow")
    output = run.ends(0)
    assert user.settings == TELEGRAM | {
        "api_url": telegram.url,
        "chat_id": OWNER_ID,
        "listen": 240,
        "stop_hook_enabled": False,
        "escalation_seconds": 20,
        "elicitation_timeout": 60,
    }
    assert "Not carried over: theme." in output
    assert TOKEN not in output


def test_the_users_keys_stay_but_the_token_never_goes_to_signals_address(user):
    telegram = user.enter_context(TelegramStandin())
    user.write({"owner": OWNER.number, "api_url": user.phone.url, "wait": 90, "group": GROUP})
    run = user.confirm(user.bring(TELEGRAM, "--api-url", telegram.url, "--no-test"), telegram)
    assert f"leaves out --group {GROUP}" in run.ends(0)
    assert "group" not in user.settings
    assert user.settings["wait"] == 90
    assert TelegramSetup().convert(TELEGRAM, None, None).settings["api_url"] is None


def test_a_telegram_group_needs_the_owners_id(user):
    telegram = user.enter_context(TelegramStandin(GROUP_ID))
    group = (TELEGRAM | {"chat_id": str(GROUP_ID)}, "--api-url", telegram.url)
    assert "--user-id" in user.bring(*group).ends(2)
    run = user.confirm(user.bring(*group, "--user-id", OWNER_ID), telegram)
    telegram.press(telegram.wait_for_text("A test;"), "Allow")
    run.ends(0)
    assert (user.settings["chat_id"], user.settings["user_id"]) == (GROUP_ID, OWNER_ID)


def test_a0_signal_reaches_an_answered_prompt_and_its_lists_name_no_owner(user):
    bridge = {"allowed_numbers": [STRANGER.number], "auto_start": True, "allow_elevated": True}
    old = A0 | {"chat_bridge": bridge, "allowed_contacts": ["+1 555 555 0188", "ada.01", GROUP]}
    assert "add --owner" in user.bring(old).ends(2)
    run = user.confirm(user.bring(old, "--owner", OWNER.number))
    user.allow_the_test()
    assert "chat_bridge.allow_elevated, entry 2 of allowed_contacts." in run.ends(0)
    assert user.settings == {
        "channel_type": "signal",
        "owner": OWNER.number,
        "bot": BOT.number,
        "signal_cli": str(user.program),
        "allowed_contacts": ["+15555550188", STRANGER.number],
        "allowed_groups": [GROUP],
    }


def test_a0_signal_on_the_owners_number_through_the_rest_api(newcomer, tmp_path):
    user = newcomer("own")
    rest = user.enter_context(RestStandin(user.phone, "normal"))
    api = {"mode": "external", "base_url": f"{rest.url}/", "auth_token": "hush"}
    (tmp_path / "old.json").write_text(json.dumps({"api": api, "phone_number": "+1 555 555 0101"}))
    run = user.run("setup", "--import", tmp_path / "old.json", "--owner", OWNER.number)
    user.allow_the_test()
    output = run.ends(0)
    assert "api.auth_token" in output
    assert "hush" not in output
    assert user.settings == {"channel_type": "signal", "owner": OWNER.number, "api_url": rest.url}


def test_a0_signal_with_a_daemon_on_this_computer(user):
    old = A0 | {"api": {"base_url": user.phone.url}}
    user.confirm(user.bring(old, "--owner", OWNER.number, "--no-test")).ends(0)
    assert user.settings["port"] == user.phone.port


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (b'{"bot_token": "1:a", "chat_id": 1,}', "trailing comma"),
        ({"name": "something else"}, "not a configuration of"),
        (TELEGRAM | {"bot_token": ""}, '"bot_token" is missing'),
        (TELEGRAM | {"stop_wait_seconds": "soon"}, '"stop_wait_seconds" must be a number'),
        (A0 | {"phone_number": "5550100"}, '"phone_number" must be'),
        (A0 | {"allowed_contacts": "everyone"}, '"allowed_contacts" must be a list'),
        (A0 | {"api": {"mode": "externel"}}, '"mode" must be'),
        (A0 | {"api": {"mode": "external"}}, '"base_url" is missing'),
    ],
)
def test_a_file_that_cannot_be_converted(user, document, cause):
    assert cause in user.bring(document, "--owner", OWNER.number, "--no-test").ends(1)
    assert not user.home.config.exists()
