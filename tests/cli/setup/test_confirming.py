"""A new recipient is saved only once the terminal's code has come back from their phone."""

import os

import pytest

from tests.cli.setup.newcomer import REQUEST
from tests.support.signal import BOT, OWNER, STRANGER
from tests.support.telegram import OWNER_ID, TOKEN, TelegramStandin

AS_BOT = ("setup", "--owner", OWNER.number, "--bot", BOT.number)
BEFORE = {"owner": OWNER.number, "bot": BOT.number}
REFUSED = "not the code"


def other_than(code):
    return f"{(int(code) + 1) % 10**6:06}"


@pytest.mark.parametrize("flags", [(), ("--no-test",)])
def test_a_stranger_who_answers_is_not_the_owner(newcomer, flags):
    user = newcomer()
    user.write(BEFORE)
    run = user.run("setup", "--owner", STRANGER.number, *flags)
    code, request = run.code(), user.phone.wait_for_text(REQUEST)
    user.phone.react(request.timestamp, "👍", sender=STRANGER)
    run.wait_for(REFUSED)
    for text in ("who is this?", "ok"):
        user.phone.say(text, sender=STRANGER)
        run.wait_for(REFUSED)
    assert user.settings == BEFORE
    for _ in range(5):
        user.phone.say(other_than(code), sender=STRANGER)
    assert "5 wrong codes" in run.ends(1)
    assert user.settings == BEFORE
    assert len(user.called("send")) == 1
    assert code not in request.text


def test_a_wrong_telegram_chat_that_answers_is_not_saved(newcomer, tmp_path):
    user = newcomer()
    telegram = user.enter_context(TelegramStandin())
    (tmp_path / "token").write_text(TOKEN)
    flags = ("--api-url", telegram.url, "--token-file", tmp_path / "token")
    run = user.run("setup", *flags, "--chat-id", OWNER_ID)
    assert run.code() not in telegram.wait_for_text(REQUEST)["text"]
    telegram.say("ok")
    run.wait_for(REFUSED)
    run.process.terminate()
    run.ends(143)
    assert not user.home.config.exists()


def test_a_typo_gets_another_try_and_then_a_prompt_is_answered(newcomer):
    user = newcomer()
    run = user.run(*AS_BOT)
    code = run.code()
    user.phone.say(code, sender=STRANGER)  # not the recipient, so it is never heard
    user.phone.say(other_than(code))
    run.wait_for(REFUSED)
    assert not user.home.config.exists()
    user.phone.say(f"{code[:3]} {code[3:]}\n")
    user.allow_the_test()
    assert "Your answer arrived: Allowed" in run.ends(0)
    assert user.settings["owner"] == OWNER.number


def test_a_run_that_is_killed_leaves_the_old_owner(newcomer):
    user = newcomer()
    user.write(before := BEFORE | {"port": user.phone.port})
    run = user.run("setup", "--owner", STRANGER.number)
    run.code()
    run.process.kill()
    run.ends(-9)
    assert user.settings == before


def test_a_sessions_prompt_does_not_reach_an_unconfirmed_recipient(newcomer):
    user = newcomer()
    user.write(BEFORE | {"idle": 0, "escalation_seconds": 0, "signal_cli": str(user.program)})
    run = user.run("setup", "--owner", STRANGER.number)
    run.code()
    payload = {
        "hook_event_name": "PermissionRequest",
        "session_id": "one",
        "tool_name": "Bash",
        "tool_input": {"command": "git push"},
    }
    hook = user.relay.hook(payload, PATH=os.defpath)
    user.relay.wait_for_row("SELECT * FROM prompts")
    user.phone.say("yes", sender=STRANGER)
    run.wait_for(REFUSED)
    assert hook.is_running
    assert len(user.called("send")) == 1
    run.process.terminate()
    run.ends(143)
    prompt = user.phone.wait_for_text("git push")
    assert prompt.params["recipient"] == [OWNER.number]
    user.phone.react(prompt.timestamp, "👎")
    assert hook.decision["behavior"] == "deny"
