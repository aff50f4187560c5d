"""hooks/launcher.py, for systems with no shell, makes the choices that hooks/launch does."""

import io
import json
import subprocess
import sys

import pytest

from relay_fsm.adapters.clients.claude_code import hook
from relay_fsm.hooks import launcher
from tests.support.relay import HOOKS

MARKERS = ("", "session.s1", "session.s2", "stop.s1", "warn.s1", "tell.s1", "away")
SESSIONS = (
    {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "0"},
    {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"},
    {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_CODE_SESSION_ID": ""},
)


@pytest.fixture
def starts_the_hook(relay, monkeypatch):
    def starts_the_hook(payload, **env):
        given, read = json.dumps(payload).encode(), []
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", {**relay.env, "CLAUDE_CODE_SESSION_ID": "s1", **env})
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
            patch.setattr(hook, "main", lambda _: read.append(sys.stdin.buffer.read()))
            assert launcher.launch(payload["hook_event_name"]) == 0
        return read == [given]

    relay.home.run.mkdir()
    return starts_the_hook


@pytest.mark.parametrize("event", HOOKS)
def test_both_start_the_hook_for_the_same_events(relay, starts_the_hook, event):
    payload = {"hook_event_name": event, "session_id": "s1"}
    for marker in MARKERS:
        (path := relay.home.run / (marker or "other")).touch()
        for env in SESSIONS:
            expected = relay.starts_python(payload, **env)
            assert starts_the_hook(payload, **env) == expected, (marker, env)
        path.unlink()


@pytest.mark.parametrize(
    ("event", "words"),
    [("UserPromptSubmit", "<summary>From your phone</summary>"), ("FileChanged", "/run/tell.s1")],
)
def test_both_go_by_the_same_words_in_a_payload(relay, starts_the_hook, event, words):
    payload = {"hook_event_name": event, "session_id": "s1", "text": words}
    assert relay.starts_python(payload)
    assert starts_the_hook(payload)


def test_both_keep_a_session_watching_its_file(relay, starts_the_hook, capsys):
    (relay.home.run / "tell.s1").touch()
    starts_the_hook(payload := {"hook_event_name": "CwdChanged", "session_id": "s1"})
    assert json.loads(capsys.readouterr().out) == relay.hook(payload).output


def test_an_event_of_no_use_loads_nothing_of_the_relay(relay):
    command = [sys.executable, "-I", "-X", "importtime", "-m", launcher.__name__, "PostToolUse"]
    result = subprocess.run(command, env=relay.env, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in result.stderr.splitlines()}
    assert {name for name in loaded if name.startswith("relay_fsm.")} == {"relay_fsm.hooks"}
