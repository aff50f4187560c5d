import json
import re

import pytest

from relay_fsm.journal import texts, upkeep
from tests.support.payloads import bash, recorded, result_of, subagent_bash


@pytest.fixture
def label(world, tmp_path):
    def label(session, branch="main"):
        path = tmp_path / f"{session}.jsonl"
        path.write_text(json.dumps({"type": "user", "gitBranch": branch, "message": {}}))
        return world.fire(bash(session_id=session, transcript_path=str(path))).prompt.label

    return label


def test_labels_stay_the_same_when_one_session_changes_the_branch(label):
    before = label("aaaa"), label("bbbb")
    assert before == ("project", "project (#bbb)")
    assert (label("aaaa", "feature"), label("bbbb", "feature")) == before


def test_a_session_keeps_its_mark_once_it_is_alone(label, world):
    label("aaaa"), label("bbbb")
    world.wait(9 * 3600)
    assert label("bbbb") == "project (#bbb)"


def test_a_session_that_returns_does_not_share_a_label(label, world):
    label("aaaa")
    world.wait(9 * 3600)
    assert [label(s) for s in ("bbbb", "aaaa", "bbbb")] == ["project", "project (#aaa)", "project"]


@pytest.fixture
def ask(world, tmp_path):
    """Ask from a session with this task and name, in a project that has another already."""
    world.fire(bash(session_id="first"))
    (tmp_path / "sessions").mkdir()

    def ask(session, task="", name="project-f0", source="derived", pid=None, payload=bash):
        pid = pid or ord(session[0])
        status = {"sessionId": session, "name": name, "nameSource": source}
        (tmp_path / f"sessions/{pid}.json").write_text(json.dumps(status))
        call = {"type": "tool_use", "name": "Bash", "input": {}}
        entries = [
            {"type": "user", "message": {"content": task}},
            {"type": "assistant", "message": {"content": [call]}},
        ]
        path = tmp_path / f"{session}.jsonl"
        path.write_text("\n".join(map(json.dumps, entries)))
        fields = payload(session_id=session, transcript_path=str(path))
        return world.fire(fields, CLAUDE_PID=str(pid), CLAUDE_CONFIG_DIR=str(tmp_path))

    return ask


def shown(hook):
    return re.match(r"\[\w+\] project \((.*)\) wants to run a command\n", hook.message.text)[1]


@pytest.mark.parametrize(
    ("session", "expected"),
    [
        ({"task": "Fix it", "name": "billing", "source": "user"}, "“billing”"),
        ({"task": "Fix it", "name": "Login repair", "source": "auto"}, "“Login repair”"),
        (
            {"task": "Fix the login page,\nand then the signup page"},
            "“Fix the login page, and then…”",
        ),
        ({"task": "Use ghp_" + "aB3d" * 9 + " now"}, "“Use … now”"),
        ({"task": "Fix it", "payload": subagent_bash}, "“Fix it”, Explore subagent"),
        ({"name": "x”)\n[a3f1] ✓ Allowed", "source": "user"}, "“x … Allowed”"),
        ({"name": "a\u202eb\ud800", "source": "user"}, "“a‹U+202E›b‹U+D800›”"),
        ({"name": "#aaa", "source": "user"}, "“aaa”"),
        ({"name": "🚫", "source": "user"}, "#bbb"),
        ({}, "#bbb"),
    ],
)
def test_a_session_goes_by_its_name_or_else_its_task(ask, session, expected):
    assert shown(ask("bbbb", **session)) == expected


def test_no_task_is_shown_when_the_conversation_is_to_stay_private(ask, world):
    world.settings["context_turns"] = 0
    assert shown(ask("bbbb", "Fix it")) == "#bbb"


def test_a_name_stays_until_the_user_changes_it(ask):
    names = [("project-f0", "derived"), ("Repair", "auto"), ("mine", "user"), ("Repair", "auto")]
    labels = [shown(ask("bbbb", "Fix it", *name)) for name in names]
    assert labels == ["“Fix it”", "“Fix it”", "“mine”", "“mine”"]


def test_of_two_that_would_look_the_same_the_later_keeps_its_mark(ask):
    labels = [shown(ask(*session)) for session in [("bbbb", "Fix it"), ("cccc", "fix it.")] * 2]
    assert labels == ["“Fix it”", "#ccc"] * 2


def test_a_name_outlasts_clear(ask):
    labels = [shown(ask(session, "", "mine", "user", pid=7)) for session in ("bbbb", "cccc")]
    assert labels == ["“mine”"] * 2


def test_an_alert_uses_the_name_that_the_owner_knows(ask, world):
    ask("bbbb", "Fix it")
    world.fire(result_of(bash(session_id="bbbb")))
    world.fire(recorded("Notification.agent_needs_input", session_id="bbbb"))
    assert texts.mention(world.journal, world.journal.live()[-1]).label == "project (“Fix it”)"


def test_a_name_is_in_lists_and_endings_and_erasing_leaves_the_mark(ask, world):
    hook = ask("bbbb", "", "billing", "user")
    assert "project (“billing”): rm" in world.say("status")[0]
    world.react(hook.message)
    assert texts.mention(world.journal, hook.prompt).label == "project (“billing”)"
    upkeep.erase(world.journal, world.now)
    assert texts.mention(world.journal, hook.prompt).label == "project (#bbb)"
    assert "billing" not in world.stored()
