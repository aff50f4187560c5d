"""Hooks, the desk and commands, as real processes."""

import json
import os
import re
import subprocess

import psutil
import pytest

from relay_fsm.adapters import system
from relay_fsm.adapters.clients.claude_code import launching
from relay_fsm.desk.process import DeskProcess
from tests.cli.test_demo import ANSWERS, COMMANDS, log_in
from tests.support.payloads import bash, permission, recorded, turn
from tests.support.signal import BOT, OWNER
from tests.support.waiting import wait_until


def test_a_powershell_command_is_allowed_with_its_secret_hidden(relay, telegram):
    command = "$env:API_KEY = 'hunter2'; Remove-Item .\\café"
    hook = relay.connect().hook(permission("PowerShell", {"command": command}))
    prompt = telegram.wait_for_text("project wants to run a PowerShell command")
    assert "$env:API_KEY = '‹hidden›'; Remove-Item .\\café" in prompt["text"]
    telegram.press(prompt, "Allow")
    assert hook.decision == {"behavior": "allow"}


def test_the_desk_sees_a_killed_hook_go(relay, telegram):
    hook = relay.connect().hook(bash())
    telegram.wait_for_text("rm -rf build")
    system.end_group(hook.process.pid)
    wait_until(relay.home.relay_log.exists, "the prompt to end")


def test_a_killed_desk_is_replaced_by_one_that_outlives_the_hooks_whole_tree(relay, telegram):
    hook = relay.connect().hook(bash())
    telegram.wait_for_text("rm -rf build")
    desk = DeskProcess(relay.home)
    system.end(first := desk.pid())
    second = wait_until(lambda: desk.pid() not in (None, first) and desk.pid(), "another desk")
    assert second not in [p.pid for p in psutil.Process(hook.process.pid).children(recursive=True)]


def test_words_for_a_finished_turn_wake_it_with_status_2(relay, telegram):
    hook = relay.connect().hook(turn())
    telegram.say("now the tests ✓", quote=telegram.wait_for_text("All done."))
    hook.ends(2)
    assert "now the tests ✓" in hook.stderr


def test_a_broken_payload_blocks_nothing(relay):
    hook = relay.start(launching.command_for("PermissionRequest"), "{", CLAUDE_PID="1")
    assert (hook.ends(0), "not JSON" in hook.stderr) == ("", True)


def test_a_shell_that_is_given_the_command_without_its_args_runs_no_payload(relay):
    program = launching.command_for("Stop")[0]
    payload = b"open('ran', 'w')\n"
    subprocess.run(program, shell=True, input=payload, cwd=relay.project, capture_output=True)
    assert not (relay.project / "ran").exists()


def test_a_projects_python_path_does_not_reach_a_hook(relay):
    (relay.project / "sitecustomize.py").write_text("print('allow')")
    assert relay.hook(recorded("PreToolUse"), PYTHONPATH=os.curdir).ends() == ""


def test_a_damaged_journal_is_set_aside(relay):
    relay.home.journal.write_bytes(b"not a database" * 1000)
    relay.cli("erase").ends()
    assert relay.home.journal.read_bytes().startswith(b"SQLite")


def test_the_demo_plays_every_kind_in_utf8(machine):
    output = machine.cli("demo", given=ANSWERS + COMMANDS).ends()
    assert "✓ webshop has your message." in output
    assert [line["outcome"] for line in log_in(output)] == ["answered"] * 6


def test_commands_run_beside_a_desk(relay, telegram):
    asking = relay.connect().cli("ask", "Ship it?")
    telegram.press(telegram.wait_for_text("Ship it?"), "Yes")
    asking.ends(0)
    for command in ("status", "log", "rebuild", "erase", "away", "back", "stop"):
        assert relay.cli(command).ends(0)


@pytest.mark.parametrize(
    "words",
    [
        "machines add pc --address 127.0.0.1:4333",
        "service install",
        "connect codex",
        "connect opencode",
    ],
)
def test_what_cannot_work_here_is_refused_in_one_line(relay, words):
    (refused := relay.cli(*words.split())).ends(1)
    assert re.fullmatch(r"Error: .* needs .*Linux.*\n", refused.stderr)


def test_the_bridge_is_refused_by_name(machine):
    machine.configure(owner=OWNER.number, bot=BOT.number, bridge_enabled=True)
    said = json.loads(machine.hook(recorded("SessionStart.startup")).ends())
    assert "the chat bridge needs Linux or macOS" in said["systemMessage"]
