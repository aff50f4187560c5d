"""Background sessions, with a stand-in for a `claude` that is in trouble."""

import json

import pytest

from relay_fsm.adapters.clients.claude_code import background, command_line
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.features.sessions.machines import Session
from relay_fsm.home import Home

JOB = "46265fab"
ID = f"{JOB}-fb39-440b-8b02-2905aea64dbe"
STOPPED = {"id": JOB, "sessionId": ID, "state": "stopped"}


class Standin:
    def __init__(self, folder):
        self.folder, self.home = folder, Home(folder / "relay")
        (transcript := folder / "transcript").touch()
        paths = (str(folder / "sessions/1.json"), str(transcript))
        self.session = Session(ID, "", "", str(folder), 0, *paths, True, False, True, False, 0)

    def install(self, listed=(), on_start="exit 1", on_message=":"):
        (program := self.folder / "claude").write_text(f"""#!/bin/sh
            echo "$@" >> calls
            case $1 in
            plugin) echo '[{{"id": "relay-fsm@relay-fsm", "enabled": true}}]' ;;
            agents) echo '{json.dumps(listed)}' ;;
            --print) {on_message} ;;
            --bg) {on_start} ;;
            esac""")
        program.chmod(0o700)

    def refusal(self):
        with pytest.raises(SessionError) as refusal:
            background.resume(self.home, self.session, Note("zebra"))
        return str(refusal.value)

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def claude(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return Standin(tmp_path)


def test_a_missing_client(claude):
    assert "not on the relay's PATH" in claude.refusal()


def test_a_client_that_hangs(claude, monkeypatch):
    claude.install(on_start="exec /bin/sleep 600")
    monkeypatch.setattr(command_line, "TIMEOUT", 2)
    assert "`claude --bg` did not answer" in claude.refusal()


def test_a_failure_does_not_quote_the_text(claude):
    claude.install(on_message="/bin/cat >&2; exit 1")
    assert claude.refusal() == command_line.FAILS.format("--print")
    assert not [call for call in claude.calls if call.startswith("--bg") or "zebra" in call]


def test_a_start_that_fails(claude):
    claude.install()
    assert claude.refusal() == command_line.FAILS.format("--bg")


def test_a_conversation_that_is_gone(claude):
    (claude.folder / "transcript").unlink()
    assert "no conversation saved" in claude.refusal()


def test_a_session_that_still_runs(claude, monkeypatch):
    claude.install([STOPPED, {"sessionId": ID, "pid": 1}])
    monkeypatch.setattr(background, "EXIT_TIME", 0)
    assert "still running" in claude.refusal()


def test_a_copy_is_stopped(claude):
    claude.install(on_start="echo backgrounded · 3b804bb7")
    assert "started a copy" in claude.refusal()
    assert claude.calls[-1] == "stop 3b804bb7"


@pytest.mark.parametrize("saved", ['{"respawnFlags": [], "worktreePath": "/w"}', "{}", "[", "[]"])
def test_a_session_that_may_have_a_worktree_is_not_removed(claude, saved):
    claude.install([STOPPED])
    (job := claude.folder / "jobs" / JOB).mkdir(parents=True)
    (job / "state.json").write_text(saved)
    assert f"claude attach {JOB}" in claude.refusal()
    assert not [call for call in claude.calls if call.startswith(("rm", "--print", "--bg"))]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("@a and\n@b", "\\@a and\n\\@b"),
        ("見て。@a", "見て。\\@a"),
        ("ask me@example.com for react@19", "ask me@example.com for react@19"),
    ],
)
def test_only_a_mention_is_escaped(typed, sent):
    assert background.prompt_for(Note(typed)) == f"From my phone: {sent}"


def test_nor_is_a_session_with_scratch_files(claude):
    claude.install([STOPPED])
    (scratch := claude.folder / "jobs" / JOB / "tmp").mkdir(parents=True)
    (scratch / "results.csv").touch()
    scratch.with_name("state.json").write_text('{"respawnFlags": []}')
    assert f"claude attach {JOB}" in claude.refusal()
    assert not [call for call in claude.calls if call.startswith(("rm", "--print", "--bg"))]
