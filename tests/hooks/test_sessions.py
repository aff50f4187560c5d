"""Schedules, teammates, compaction and worktrees."""

import json
import os
import subprocess

import pytest

from relay_fsm.adapters.clients.claude_code import session, transcript
from relay_fsm.adapters.clients.shared.opening import project_at
from relay_fsm.core.prompt import LONGEST_WAIT
from tests.support.payloads import bash, form, plan, recorded, subagent_bash, turn

SCHEDULE = [{"id": "1", "schedule": "* * * * *", "prompt": "check the secret build"}]
FIRED = recorded("UserPromptSubmit", prompt="check the secret build")


def test_a_scheduled_prompt_leaves_away_on_and_prompts_open(world):
    world.say("away")
    hook = world.fire(turn(session_crons=SCHEDULE))
    world.fire(FIRED)
    assert (world.journal.flag("away"), hook.is_running) == (True, True)
    world.fire(recorded("UserPromptSubmit"))
    assert (world.journal.flag("away"), hook.is_running) == (False, False)


@pytest.mark.parametrize("last", [turn(), turn(session_id="s2", session_crons=SCHEDULE)])
def test_the_same_words_are_typing_once_unscheduled_or_in_another_session(world, last):
    world.say("away")
    world.fire(turn(session_id=last["session_id"], session_crons=SCHEDULE))
    world.fire(last)
    world.fire(FIRED)
    assert not world.journal.flag("away")


@pytest.mark.parametrize(
    ("listed", "prompt", "is_typing"),
    [
        ("<<autonomous-loop>>", "# Autonomous loop tick", False),
        ("<<autonomous-loop>>", "I am back", True),
        ("check the build", "# My notes", True),
    ],
)
def test_a_loop_with_no_prompt_of_its_own(world, listed, prompt, is_typing):
    world.say("away")
    world.fire(turn(session_crons=[{"prompt": listed}]))
    world.fire(recorded("UserPromptSubmit", prompt=prompt))
    assert world.journal.flag("away") is not is_typing


def test_a_schedule_is_kept_without_its_text_and_not_for_ever(world):
    world.fire(turn(session_id="old", session_crons=SCHEDULE))
    os.utime(world.home.run / "schedule.old", (0, 0))
    world.fire(turn(session_crons=SCHEDULE))
    [path] = world.home.run.glob("schedule.*")
    assert path.name == "schedule.s1"
    assert "secret" not in path.read_text()


@pytest.mark.parametrize(
    ("types", "status", "is_relayed"),
    [
        (["teammate"], "busy", False),
        (["teammate"], "waiting", False),
        (["teammate"], "idle", True),
        (["teammate"], None, True),
        (["teammate", "shell"], "busy", True),
        (["teammate", "subagent"], "idle", False),
    ],
)
def test_a_turn_with_teammates(world, tmp_path, monkeypatch, types, status, is_relayed):
    monkeypatch.setattr(session, "STATUS_LAG", 0)
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions/7.json").write_text(json.dumps({"status": status}))
    tasks = [{"type": name, "status": "running"} for name in types]
    hook = world.fire(turn(background_tasks=tasks), CLAUDE_PID="7", CLAUDE_CONFIG_DIR=str(tmp_path))
    assert bool(hook) is is_relayed


def test_summaries_and_teammates_are_not_quoted_as_the_owner(tmp_path):
    teammate = 'Another Claude session sent a message:\n<teammate-message teammate_id="helper">'
    lines = [
        {"type": "user", "message": {"content": "Go"}},
        {"type": "user", "message": {"content": teammate}},
        {"type": "user", "message": {"content": "[Request interrupted by user]"}},
        {"type": "assistant", "message": {"content": "Going."}},
        {"type": "user", "message": {"content": "This session is…"}, "isCompactSummary": True},
    ]
    path = tmp_path / "transcript.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    recap = transcript.recap(str(path), 5)
    assert [said["text"] for said in recap.turns] == ["Go", "Going."]


@pytest.mark.parametrize(
    ("commands", "folder", "name"),
    [
        ([], "shop", "shop"),
        (["-C shop worktree add ../feat"], "feat", "shop"),
        (["clone --bare shop till.git", "-C till.git worktree add ../feat"], "feat", "till"),
        (["clone --bare shop till/.bare", "-C till/.bare worktree add ../a"], "till/a", "till"),
        (["clone --separate-git-dir store shop till"], "till", "till"),
        ([], "missing/", "missing"),
    ],
)
def test_a_projects_name(tmp_path, commands, folder, name):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ["init shop", "-C shop commit --allow-empty -m Start", *commands]:
        git = ["git", "-c", "user.name=Test", "-c", "user.email=", *command.split()]
        subprocess.run(git, cwd=tmp_path, env=env, check=True, capture_output=True)
    assert project_at(f"{tmp_path}/{folder}") == name


@pytest.mark.parametrize(
    ("payload", "entry", "by_default", "once_set"),
    [
        (bash(), "cli", LONGEST_WAIT, 300),
        (plan(), "cli", LONGEST_WAIT, 300),
        (bash(), "sdk-cli", 300, 300),
        (subagent_bash(), "cli", 300, 300),
        (form(), "cli", 300, 300),
        (turn(), "cli", 3600, 3600),
        (recorded("Notification.permission_prompt"), "cli", 300, 300),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"wait": 300}])
def test_only_a_prompt_beside_its_dialog_waits_as_long_as_it_can(
    world, payload, entry, by_default, once_set, settings
):
    world.settings |= settings
    world.fire(payload, CLAUDE_CODE_ENTRYPOINT=entry)
    [prompt] = world.journal.live()
    assert prompt.wait == (once_set if settings else by_default)


def test_only_the_ends_of_a_huge_transcript_are_read(tmp_path):
    def asked(text):
        return f"\n{json.dumps({'type': 'user', 'message': {'content': text}})}\n".encode()

    path = tmp_path / "transcript.jsonl"
    with path.open("wb") as file:
        file.write(asked("<command-name>/clear</command-name>"))
        file.seek(50_000_000)
        file.write(asked("In the middle"))
        file.truncate(100_000_000)
    assert (transcript.task(str(path)), transcript.recap(str(path), 3).turns) == ("", [])
    with path.open("r+b") as file:
        file.seek(1000)
        file.write(asked("At the start"))
    assert transcript.task(str(path)) == "At the start"
