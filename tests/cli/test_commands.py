import json
import signal
import subprocess
import sys

import pytest

from relay_fsm.desk.process import DeskProcess
from tests.support.payloads import bash, recorded, subagent_bash, turn
from tests.support.relay import tag_of
from tests.support.signal import STRANGER
from tests.support.waiting import wait_until

START = recorded("SessionStart.startup")


def test_ten_sessions_that_start_together_share_one_desk_and_one_daemon(relay, phone):
    hooks = [relay.hook(START) for _ in range(10)]
    for hook in hooks:
        assert list(hook.output) == ["hookSpecificOutput"]
        assert "AskUserQuestion" in hook.output["hookSpecificOutput"]["additionalContext"]
    relay.desk()
    assert len(phone.starts) == 1
    assert relay.home.desk_log.read_text().count("started as process") == 1


@pytest.mark.parametrize(
    "environ", [{"SIGNAL_CC_SESSION_HINT_ENABLED": "false"}, {"CLAUDE_CODE_SESSION_ATTENDED": "0"}]
)
def test_the_session_hint_can_be_off(relay, environ):
    assert "additionalContext" not in str(relay.hook(START, **environ).output)


def test_status(relay, phone):
    assert relay.cli("status").stdout == (
        "Relay: not running; a session starts it\nAway:  off\nOpen:  nothing\n"
    )
    relay.hook(bash("make \x1b[2J"))
    tag = tag_of(phone.wait_for_text("make").text)
    relay.wait_for_row("SELECT 1 FROM waiting")
    desk = relay.desk()

    text, data = relay.cli("status").stdout, json.loads(relay.cli("status", "--json").stdout)

    assert text.startswith(f"Relay: process {desk.pid}, connected\n")
    assert f"[{tag}] project: make ‹U+001B›[2J (sent, " in text
    assert (data["desk"]["link"], data["away"], data["prompts"][0]["tag"]) == ("up", False, tag)


@pytest.mark.parametrize("command", ["status", "away", "back", "desk", "erase", "rebuild"])
def test_without_a_configuration_a_command_says_so_and_creates_nothing(relay, command):
    relay.home.config.unlink()
    result = relay.cli(command)
    assert (result.returncode, list(relay.home.root.iterdir())) == (1, [])
    assert result.stderr.startswith("Error: there is no ")


def test_away_and_back(relay, phone):
    relay.set_idle(0)
    relay.cli("away")
    hook = relay.hook(subagent_bash())  # it hides its dialog, so it must come back
    phone.wait_for_text("rm -rf")
    relay.cli("back")
    assert hook.output is None
    assert relay.outcomes(1) == ["back at the Mac"]


def test_stop_ends_open_prompts_the_desk_and_the_daemon(relay, phone):
    assert relay.cli("stop").stdout == "The background process is not running.\n"
    hooks = [relay.hook(bash()), relay.hook(turn(session_id="s2"))]
    relay.wait_for_row("SELECT 1 FROM waiting LIMIT 1 OFFSET 1")

    assert relay.cli("stop").returncode == 0

    assert [hook.output for hook in hooks] == [None, None]
    assert phone.wait_for_text("The relay stopped").text.count("The relay stopped") == 2
    assert (DeskProcess(relay.home).is_running(), phone.starts[0].running) == (False, False)
    relay.hook(bash("again"))
    phone.wait_for_text("again")


def test_a_desk_in_the_foreground_is_the_only_one_and_honours_the_environment(relay, phone):
    command = [sys.executable, "-m", "relay_fsm", "desk"]
    with subprocess.Popen(command, env=relay.env | {"SIGNAL_CC_PORT": str(phone.port)}) as desk:
        try:
            assert relay.desk().pid == desk.pid
            assert "running already" in relay.cli("desk").stderr
            assert phone.starts == []
        finally:
            desk.send_signal(signal.SIGINT)
    assert desk.returncode == 0


def test_an_older_desk_gives_way_and_its_prompts_carry_on(relay, phone):
    hook = relay.hook(bash())
    prompt = phone.wait_for_text("rm -rf")
    old = relay.desk()
    (relay.home.run / "desk.json").write_text(
        json.dumps(relay.report()._asdict() | {"version": "0.0.9"})
    )

    relay.hook(START).finish()

    wait_until(lambda: relay.desk().pid != old.pid, "a new desk")
    phone.react(prompt.timestamp, "👍")
    assert hook.decision == {"behavior": "allow"}


def test_a_new_owner_takes_effect_without_a_restart(relay, phone):
    relay.hook(START).finish()
    relay.desk()
    relay.configure(owner=STRANGER.number)
    hook = relay.hook(bash())
    prompt = phone.wait_for_text("rm -rf")
    assert prompt.params["recipient"] == [STRANGER.number]
    phone.react(prompt.timestamp, "👍")
    phone.react(prompt.timestamp, "👎", sender=STRANGER)
    assert hook.decision["behavior"] == "deny"


def test_a_prompt_in_the_old_chat_cannot_be_answered_from_the_new(relay, phone):
    hook = relay.hook(bash())
    phone.wait_for_text("rm -rf")
    relay.configure(owner=STRANGER.number)
    assert hook.output is None
    assert relay.log(2)[1]["error"] == "ChatChanged"


def test_rebuild_beside_a_waiting_prompt_changes_nothing(relay, phone):
    relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting")
    before = relay.sql("SELECT * FROM prompts")
    assert relay.cli("rebuild").stdout == "Replayed 6 events.\n"
    assert relay.sql("SELECT * FROM prompts") == before
