"""Whatever breaks: one clear line on stderr, exit 0, and no decision."""

import json
import os
import resource
import sqlite3
import sys

import pytest

from relay_fsm.desk.process import DeskProcess, LinkState
from tests.support.payloads import bash, recorded, result_of, turn
from tests.support.relay import HOOKS, ROOT


def limit_memory_and_time():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    if sys.platform == "linux":  # macOS refuses so small a limit
        resource.setrlimit(resource.RLIMIT_DATA, (200_000_000,) * 2)


MEMORY_AND_TIME = {"preexec_fn": limit_memory_and_time}


def complaint(hook):
    assert hook.output is None
    [line] = hook.stderr.splitlines()
    return line


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("event", HOOKS)
def test_without_a_configuration_a_hook_does_nothing_and_creates_nothing(relay, event):
    relay.home.config.unlink()
    hook = relay.hook(bash(), event)
    assert (hook.output, hook.stderr, list(relay.home.root.iterdir())) == (None, "", [])


def test_under_git_bash_a_session_is_told_what_to_run_and_a_hook_does_nothing(relay):
    started = relay.hook(recorded("SessionStart.startup"), OS="Windows_NT")
    assert "relay-fsm setup --plugin" in started.output["systemMessage"]
    hook = relay.hook(bash(), OS="Windows_NT")
    assert (hook.output, hook.stderr, relay.home.journal.exists()) == (None, "", False)


def test_a_misspelled_key_is_named_and_shown_at_session_start(relay):
    relay.configure(wiat=5)
    expected = f'relay-fsm is off: {relay.home.config}: unknown key "wiat"; did you mean "wait"?'
    assert complaint(relay.hook(bash())) == expected
    assert relay.hook(recorded("SessionStart.startup")).output == {"systemMessage": expected}
    assert not relay.home.journal.exists()


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (b"[]", 'needs "hook_event_name"'),
        (json.dumps(bash(session_id="../../x")).encode(), "not a plain name"),
        (json.dumps(bash(["rm"])).encode(), 'needs "command" as text'),
        (json.dumps(bash() | {"tool_input": None}).encode(), 'needs "tool_input"'),
        (json.dumps(bash("x" * 2**24)).encode(), "over 16 MB"),
        (json.dumps(bash(extra=json.loads("[" * 100 + "]" * 100))).encode(), "100 levels deep"),
        (b"[" * 5_000_000, "100 levels deep"),
    ],
    ids=range(9),
)
def test_a_bad_payload_is_refused_within_a_cap_on_memory_and_time(relay, payload, cause):
    assert cause in complaint(relay.hook(payload, "PermissionRequest", MEMORY_AND_TIME))
    assert relay.log(1)[0]["error"] == "PayloadError"
    assert relay.sql("SELECT * FROM prompts") == []


def test_the_largest_payload_and_a_transcript_of_gigabytes_go_through(relay, phone):
    relay.hook(recorded("SessionStart.startup")).finish()
    transcript = relay.folder / "transcript.jsonl"
    with transcript.open("wb") as file:
        file.seek(4 * 2**30)
        file.write(b'\n{"type": "assistant", "message": {"content": "The tail."}}\n')
        call = {"type": "tool_use", "name": "Bash", "input": {}}
        file.write(json.dumps({"type": "assistant", "message": {"content": [call]}}).encode())
    deep = json.loads("[" * 99 + "]" * 99)
    request = bash("x " * 400_000 + "end", transcript_path=str(transcript), extra=deep)
    request["padding"] = "x" * 15_000_000
    hook = relay.hook(request, options=MEMORY_AND_TIME)
    last = phone.wait_for_text("(5/5)")
    assert "x end\n\nClaude: “The tail.”" in last.text
    phone.react(last.timestamp, "👍")
    assert hook.decision == {"behavior": "allow"}


def test_a_journal_that_cannot_be_opened(relay):
    relay.home.journal.mkdir()
    assert "journal.db cannot be used" in complaint(relay.hook(bash()))


def test_a_journal_from_a_newer_version_is_left_alone(relay):
    sqlite3.connect(relay.home.journal).execute("PRAGMA user_version = 999").connection.close()
    before = relay.home.journal.read_bytes()
    assert "newer relay-fsm" in complaint(relay.hook(bash()))
    assert relay.home.journal.read_bytes() == before


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_another_users_home_is_refused(relay):
    os.chown(relay.home.root, 1, 1)
    assert "belongs to another user" in complaint(relay.hook(bash()))
    assert list(relay.home.root.iterdir()) == [relay.home.config]


def test_a_missing_signal_cli_is_named_at_session_start_and_fails_prompts_at_once(relay):
    relay.configure(signal_cli=str(relay.folder / "missing"))
    trouble = complaint(relay.hook(bash()))
    assert relay.outcomes(2) == ["error", "error"]
    shown = relay.hook(recorded("SessionStart.startup")).output["systemMessage"]
    assert shown.startswith("relay-fsm cannot reach your phone. ")
    assert "signal-cli" in shown
    assert trouble.endswith(shown.partition("phone. ")[2])


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PostToolBatch"])
@pytest.mark.parametrize("fate", ["fails", "dies"])
def test_a_session_that_starts_before_the_desk_is_warned_once_it_can_be(relay, event, fate):
    relay.configure(signal_cli=str(relay.folder / "missing"))
    relay.home.secure()
    starting = DeskProcess(relay.home).claim()  # as a desk that has yet to report
    assert "systemMessage" not in relay.hook(recorded("SessionStart.startup")).output
    assert relay.hook(recorded(event)).output is None
    if fate == "fails":
        DeskProcess(relay.home).publish(LinkState.CONNECTING, "")
        assert relay.hook(recorded(event)).output is None
    os.close(starting)
    if fate == "fails":
        relay.hook(bash(session_id="another")).finish()

    shown = relay.hook(recorded(event)).output["systemMessage"]

    assert ("signal-cli" if fate == "fails" else "does not start") in shown
    assert not relay.starts_python(recorded(event))


@pytest.mark.parametrize("status", [1, 2, 127])
@pytest.mark.parametrize("payload", [turn(), recorded("Elicitation.form")], ids=["turn", "form"])
def test_a_broken_interpreter_blocks_nothing(relay, payload, status):
    python = script(relay.folder / "python", f"exit {status}")
    assert relay.hook(payload, SIGNAL_CC_PYTHON=python).output is None


def test_a_missing_interpreter_is_named_at_session_start(relay):
    hook = relay.hook(recorded("SessionStart.startup"), SIGNAL_CC_PYTHON="/no/such/python")
    assert "SIGNAL_CC_PYTHON" in hook.output["systemMessage"]


def test_events_that_concern_no_prompt_never_start_python(relay, phone):
    relay.hook(bash(session_id="busy"))
    phone.wait_for_text("rm -rf")
    names = ["PostToolUse", "PostToolBatch", "Interrupt", "UserPromptSubmit", "SessionEnd.exit"]
    for name in names:
        assert not relay.starts_python(recorded(name))
    assert not relay.starts_python(turn(), CLAUDE_CODE_SESSION_ATTENDED="0")
    assert relay.starts_python(result_of(bash(session_id="busy")))


CLI, SDK = ({"CLAUDE_CODE_ENTRYPOINT": name} for name in ("cli", "sdk-cli"))


@pytest.mark.parametrize(
    ("environ", "starts"),
    [
        pytest.param(CLI | {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, True, id="background"),
        pytest.param(SDK | {"CLAUDE_CODE_SESSION_ATTENDED": "1"}, False, id="nested headless"),
        pytest.param(CLI | {"PLUGIN_ROOT": "/elsewhere"}, True, id="stray variable"),
        pytest.param(CLI | {"PLUGIN_ROOT": str(ROOT)}, False, id="another agent in its shell"),
        pytest.param({"CLAUDE_PID": ""}, False, id="an unknown agent"),
    ],
)
def test_whose_finished_turn_starts_python(relay, environ, starts):
    assert relay.starts_python(turn(), **environ) == starts


@pytest.mark.parametrize("event", HOOKS)
def test_a_plugin_that_has_lost_its_launcher_blocks_nothing(relay, event):
    hook = relay.hook(bash(), event, CLAUDE_PLUGIN_ROOT=str(relay.folder))
    assert (hook.output, hook.stderr) == (None, "")


@pytest.mark.parametrize("event", HOOKS)
def test_no_hook_runs_its_payload_where_args_are_dropped(relay, event):
    relay.home.config.unlink()
    payload = turn(f"Try `touch {relay.folder}/ran`")
    assert relay.hook(payload, event).output is None
    assert not (relay.folder / "ran").exists()
