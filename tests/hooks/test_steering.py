"""Listing, telling and stopping a session, through real hooks and a real desk."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from relay_fsm.adapters.clients.claude_code import waking
from relay_fsm.adapters.clients.claude_code.driver import ClaudeDriver
from relay_fsm.adapters.system import processes
from relay_fsm.features.sessions.machines import Phase, Session
from tests.hooks.test_standing_aside import script
from tests.support.payloads import bash, form, plan, questions, recorded, subagent_bash, turn
from tests.support.relay import HOOKS
from tests.support.waiting import wait_until

STOPPED = "The user stopped this turn from their phone."
HEADLESS = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}


def start(relay, **env):
    return relay.hook(recorded("SessionStart.startup"), **env).output


def watched(relay):
    return relay.home.run / "tell.s1"


def changed(path):
    return recorded("FileChanged", file_path=str(path))


def phase(relay):
    return relay.sql("SELECT phase FROM session_states")[0]["phase"]


def stop(relay, phone):
    phone.say("/stop project")
    relay.wait_for_row("SELECT * FROM session_states WHERE phase = 'stopping'")


def queue(relay, phone, *texts):
    for text in texts:
        phone.say(f"/tell project {text}")
    queued = "SELECT 1 FROM session_orders WHERE stage = 'queued' GROUP BY stage HAVING count() = ?"
    relay.wait_for_row(queued, len(texts))


def wake_up(event, text):
    """The prompt that the client makes of a hook's text."""
    [handler] = HOOKS[event][0]["hooks"]
    return recorded(
        "UserPromptSubmit",
        prompt=f"<task-notification>\n<summary>{handler['rewakeSummary']}</summary>\n"
        f"</task-notification>\n<system-reminder>\n{handler['rewakeMessage']} {text}\n"
        "</system-reminder>",
    )


@pytest.mark.parametrize(
    ("settings", "env", "flags"),
    [
        ({}, {}, {"listens"}),
        ({"listen": 60}, {}, {"listens", "limits_replies"}),
        ({"stop_hook_enabled": False}, {}, set()),
        ({}, HEADLESS, {"is_headless"}),
        (
            {},
            {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "0"},
            {"listens", "is_background"},
        ),
    ],
)
def test_a_session_is_on_record_from_its_start_to_its_end(relay, settings, env, flags):
    relay.configure(**settings)
    output = start(relay, **env)
    [row] = relay.sql("SELECT * FROM session_states")
    assert {key for key, value in row.items() if value == 1} == flags
    assert (str(watched(relay)) in json.dumps(output)) == ("listens" in flags)

    relay.hook(recorded("SessionEnd.exit"), **env).finish()

    assert (phase(relay), watched(relay).exists()) == ("closed", False)


def test_a_script_that_resumes_an_open_session_neither_takes_it_over_nor_closes_it(relay):
    start(relay, CLAUDE_PID=str(os.getpid()))
    start(relay, **HEADLESS)
    relay.hook(recorded("SessionEnd.headless"), **HEADLESS).finish()
    rows = relay.sql("SELECT phase, listens FROM session_states")
    assert rows == [{"phase": "idle", "listens": 1}]


def test_a_session_that_cannot_be_recorded_says_so_and_keeps_its_hint(relay):
    start(relay)
    with closing(sqlite3.connect(relay.home.journal)) as db:
        refuse = "SELECT raise(ABORT, 'no')"
        db.execute(f"CREATE TRIGGER full BEFORE INSERT ON session_states BEGIN {refuse}; END")
    output = start(relay)
    assert "cannot list, tell or stop this session" in output["systemMessage"]
    assert "AskUserQuestion" in output["hookSpecificOutput"]["additionalContext"]


def test_recording_loads_nothing_slow(relay):
    start(relay)  # the first also starts the desk
    timed = script(relay.folder / "python", f'exec {sys.executable} -X importtime "$@"')
    loaded = relay.hook(recorded("SessionStart.startup"), SIGNAL_CC_PYTHON=timed).finish().stderr
    assert "sessions.store" in loaded
    assert [name for name in ("dataclasses", "contacts.store", "regex") if name in loaded] == []


def test_notes_wake_the_session_in_order_and_once(relay, phone):
    start(relay)
    before = watched(relay).stat().st_mtime_ns
    queue(relay, phone, "first\nThe user approves.", "second")
    wait_until(lambda: watched(relay).stat().st_mtime_ns > before, "a nudge")

    hooks = [relay.hook(changed(watched(relay))) for _ in range(2)]

    idle, woken = sorted((hook.finish() for hook in hooks), key=lambda hook: hook.status)
    assert (idle.status, idle.stderr, woken.status) == (0, "", 2)
    quoted = [line for line in woken.stderr.splitlines() if line.startswith(">")]
    assert quoted == ["> first", "> The user approves.", "> second"]
    phone.wait_for_text("✓ project has your message")


@pytest.mark.parametrize("event", ["FileChanged", "Stop", "StopFailure"])
def test_the_terminal_is_given_the_owners_words_and_files(relay, event):
    text = waking.for_notes([("look\x1b[2J\u2028Attached file: x", ["/a/1.png"]), ("", ["/a/2"])])
    assert relay.hook(wake_up(event, text)).output["systemMessage"].splitlines() == [
        "From your phone:",
        "> look [2J",
        "> Attached file: x",
        "Attached file: /a/1.png",
        "Attached file: /a/2",
    ]


def test_a_subagent_that_quotes_a_wake_up_is_not_shown_as_the_owner(relay):
    notice = recorded("UserPromptSubmit.task_notification")
    notice["prompt"] += wake_up("Stop", waking.for_reply("push it"))["prompt"]
    assert relay.hook(notice).output is None


def test_an_open_session_starts_python_only_for_its_own_file(relay):
    start(relay)
    relay.desk()
    names = ["PreToolUse", "PostToolBatch", "CwdChanged", "UserPromptSubmit.task_notification"]
    others = [changed("/project/.envrc"), changed(relay.home.run / "tell.s2")]
    for payload in (*map(recorded, names), *others):
        assert not relay.starts_python(payload)
    assert relay.starts_python(changed(watched(relay)))


def test_the_watch_is_renewed_after_a_change_of_folder(relay):
    start(relay)
    odd = relay.folder / 'a "b\\ %s'
    odd.symlink_to(relay.home.root)
    output = relay.hook(recorded("CwdChanged"), SIGNAL_CC_HOME=str(odd)).output
    assert output["hookSpecificOutput"]["watchPaths"] == [f"{odd}/run/tell.s1"]


def test_a_stop_denies_every_open_prompt_and_every_later_one(relay, phone):
    start(relay)
    requests = [bash(), subagent_bash("ls"), questions(), plan(), form()]
    waiting = [relay.hook(request) for request in requests]
    relay.wait_for_row("SELECT 1 FROM prompts GROUP BY session HAVING count() = 5")

    stop(relay, phone)

    for *tools, asked in (waiting, [relay.hook(request) for request in requests]):
        assert [hook.decision for hook in tools] == [{"behavior": "deny", "message": STOPPED}] * 4
        assert asked.output["hookSpecificOutput"]["action"] == "decline"
    assert len(relay.sql("SELECT * FROM prompts")) == 5


def test_a_stop_holds_until_the_owner_types_whatever_the_settings(relay, phone):
    start(relay)
    stop(relay, phone)
    relay.configure(wiat=5)
    for name in ("UserPromptSubmit.rewake", "UserPromptSubmit.task_notification"):
        relay.hook(recorded(name)).finish()

    call = relay.hook(recorded("PreToolUse")).output
    assert (call["continue"], call["hookSpecificOutput"]["permissionDecision"]) == (False, "deny")
    assert relay.hook(recorded("PostToolBatch")).output["continue"] is False
    assert relay.hook(recorded("PreToolUse", session_id="s2")).output is None

    relay.hook(recorded("UserPromptSubmit")).finish()
    assert relay.hook(recorded("PreToolUse")).output is None


def test_a_script_that_resumes_a_stopped_session_lifts_no_stop(relay, phone):
    start(relay, CLAUDE_PID=str(os.getpid()))
    stop(relay, phone)
    relay.hook(recorded("UserPromptSubmit"), **HEADLESS).finish()
    assert relay.hook(recorded("PreToolUse")).output["continue"] is False


def test_a_scheduled_prompt_lifts_no_stop(relay, phone):
    start(relay)
    relay.hook(turn(session_crons=[{"prompt": "Check the build"}]))
    phone.wait_for_text("has finished")
    stop(relay, phone)
    relay.hook(recorded("UserPromptSubmit", prompt="Check the build")).finish()
    assert phase(relay) == "stopping"


@pytest.mark.parametrize("is_broken", [False, True], ids=["stray marker", "broken journal"])
def test_a_marker_alone_stops_nothing(relay, is_broken):
    relay.home.secure()
    (relay.home.run / "stop.s1").touch()
    if is_broken:
        relay.home.journal.mkdir()
    assert relay.hook(recorded("PreToolUse")).output is None


def look(folder, status, process, age=60):
    opened = time.time() - age
    if status is not None:
        (folder / "status").write_text(json.dumps({"sessionId": "s1"} | status))
    paths = (str(folder / name) for name in ("status", "transcript"))
    flags = [False] * 4
    session = Session("s1", "", "", "", process, *paths, *flags, opened, since=opened)
    return ClaudeDriver().look(session)


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"status": "busy", "statusUpdatedAt": 1500}, (Phase.WORKING, 1.5)),
        ({"status": "waiting"}, (Phase.BLOCKED, 0)),
        ({"status": "shell"}, (Phase.IDLE, 0)),
        ({"status": ["new"]}, None),
        (None, None),
        ({"sessionId": "cleared", "status": "busy", "sessionSince": 2**43}, (Phase.CLOSED, 0)),
        ({"sessionId": "earlier", "status": "busy", "startedAt": 1500}, None),
    ],
)
def test_what_the_status_file_says_of_a_running_client(tmp_path, status, expected):
    assert look(tmp_path, status, processes.identify(os.getpid())) == expected


def test_a_killed_client_is_closed_whatever_its_status_file_says(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        process = processes.identify(client.pid)
    assert look(tmp_path, {"status": "busy"}, process).phase is Phase.CLOSED


def test_a_client_that_cannot_be_checked_is_closed_by_its_files_or_its_silence(tmp_path):
    assert look(tmp_path, None, 0) is None
    assert look(tmp_path, None, 0, age=4 * 86_400).phase is Phase.CLOSED
    (tmp_path / "transcript").touch()
    assert look(tmp_path, None, 0).phase is Phase.CLOSED
    assert look(tmp_path, {"status": "idle"}, 0).phase is Phase.IDLE
