"""`doctor` for Telegram, the REST API and a Signal group."""

import pytest

from relay_fsm.adapters.web import is_exposed
from tests.channels.phones import GROUP
from tests.cli.doctor.test_doctor import examine, failures
from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER
from tests.support.signal.service import Group
from tests.support.telegram import BOT_NAME, STRANGER_ID, TOKEN, TelegramStandin


@pytest.fixture
def telegram(user):
    with TelegramStandin() as telegram:
        user.write(telegram.settings | {"idle": 0})
        yield telegram


@pytest.fixture
def rest(user):
    with RestStandin(user.phone, "json-rpc") as rest:
        user.configure(api_url=rest.url.replace("//", "//me:hush@"))
        yield rest


def test_telegram_is_walked_through_and_the_report_names_nobody(user, telegram):
    run = user.run("doctor", "--phone")
    telegram.press(telegram.wait_for_text("Tap Allow."), "Allow")
    telegram.say("y", telegram.wait_for_text("choose Reply"))
    telegram.react(telegram.wait_for_text("React to this"), "👍")
    for question, answer in (("Tap Yes", "Yes"), ("Have the", "Yes"), ("With this", "No")):
        telegram.press(telegram.wait_for_text(f"] {question}"), answer)
    telegram.say("y", telegram.wait_for_text("full.txt opens"))
    output = run.ends(1)
    assert any("document" in message for message in telegram.messages)
    failed = [line for line in output.splitlines() if line.startswith("fail")]
    assert failed == ["fail  notification  Not the expected answer. Unmute the chat."]
    assert "ok    long message" in output
    assert "not end-to-end encrypted" in output
    assert not any(secret in output for secret in (TOKEN, BOT_NAME, str(telegram.chat_id)))


@pytest.mark.parametrize(
    ("settings", "state", "check", "cause"),
    [
        ({"bot_token": "7000001:revoked"}, {}, "bot", "does not accept `bot_token`"),
        ({"chat_id": STRANGER_ID}, {}, "chat", "does not know `chat_id`"),
        ({}, {"blocked": True}, "chat", "Unblock"),
        ({}, {"webhook": True}, "account", "has a webhook"),
    ],
)
def test_what_goes_wrong_with_telegram(user, telegram, settings, state, check, cause):
    user.configure(**settings)
    vars(telegram).update(state)
    found = failures(user)
    assert list(found) == [check]
    assert cause in found[check]


def test_a_healthy_rest_api_keeps_its_password(user, rest):
    found = examine(user, 0)
    assert found["server"]["detail"] == "Version 0.100. Replies come by WebSocket."
    assert "hush" not in str(found)


def test_an_old_rest_api(user, rest):
    rest.version = "0.99"
    assert "too old" in failures(user)["server"]


def test_a_rest_api_without_the_account(user, rest):
    user.phone.registered = False
    assert "does not have the account" in failures(user)["account"]


def test_a_rest_api_that_could_answer_as_the_owner(user, rest):
    user.configure(owner=BOT.number, bot=OWNER.number)
    assert "can answer as you" in failures(user)["server"]


def test_a_group_is_tried_on_the_phone(user, rest):
    user.phone.groups[GROUP] = Group("Relay", [BOT, OWNER])
    user.configure(group=GROUP)
    assert examine(user, 0)["group"]["status"] == "skip"
    run = user.run("doctor", "--phone")
    user.phone.react(user.phone.wait_for_text("React to this").timestamp, "👍", group=GROUP)
    run.wait_for("ok    reaction")


def test_a_group_that_the_account_has_left(user):
    user.configure(group=GROUP)
    assert "not in that Signal group" in user.run("doctor", "--phone").ends(1)
    assert "not in that Signal group" in failures(user)["replies"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://me:hush@signal.invalid:8080", True),
        ("https://signal.invalid", False),
        ("http://localhost:8080", False),
        ("http://[::1]:8080", False),
    ],
)
def test_which_addresses_are_exposed(url, expected):
    assert is_exposed(url) is expected
