"""Real hook processes, a real desk and a signal-cli that the desk starts."""

import json
import random
import stat
import subprocess
import sys

import psutil
import pytest

from tests.support.payloads import bash, recorded, result_of, subagent_bash, turn
from tests.support.relay import tag_of
from tests.support.signal import STRANGER

ALLOW = {"behavior": "allow"}
GROUP = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="


@pytest.mark.parametrize("mode", ["bot", "own"])
@pytest.mark.parametrize("by_port", [False, True])
def test_a_thumbs_up_allows(relay, phone, by_port):
    relay.configure(port=phone.port if by_port else None)
    hook = relay.hook(bash("git push"))
    prompt = phone.wait_for_text("git push")

    phone.react(prompt.timestamp, "👍🏽")

    assert (hook.decision, hook.stderr) == (ALLOW, "")
    phone.wait_for_text("✓ Allowed")
    [line] = relay.log(1)
    assert list(line) == ["time", "kind", "tag", "session", "outcome", "waited"]
    assert list(line.values())[1:5] == ["permission", tag_of(prompt.text), "s1", "answered"]
    assert len(phone.starts) == (0 if by_port else 1)


def test_twelve_hooks_on_an_empty_home_each_get_their_own_answer(relay, phone):
    hooks = [relay.hook(bash(f"job {n};", session_id=f"s{n % 4}")) for n in range(12)]
    prompts = [phone.wait_for_text(f"job {n};") for n in range(12)]

    for n in random.Random(1).sample(range(12), 12):
        phone.say("y" if n % 3 == 0 else f"reason {n}", quote=prompts[n].timestamp)

    for n, hook in enumerate(hooks):
        denial = f"The user denied this from their phone. Their reason: reason {n}"
        assert hook.decision == (ALLOW if n % 3 == 0 else {"behavior": "deny", "message": denial})
    tags = sorted(tag_of(prompt.text) for prompt in prompts)
    assert sorted(line["tag"] for line in relay.log(12)) == tags
    assert relay.home.desk_log.read_text().count("started as process") == 1


def test_a_plain_yes_allows(relay, phone):
    hook = relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting WHERE sent + 2.1 < (julianday() - 2440587.5) * 86400")
    phone.say("y")
    assert hook.decision == ALLOW


@pytest.mark.parametrize("mode", ["bot", "own"])
def test_other_peoples_messages_decide_nothing_and_are_in_no_file(relay, phone, mode):
    hook = relay.hook(bash())
    prompt = phone.wait_for_text("rm -rf build")
    places = [{"sender": STRANGER}, {"sender": STRANGER, "group": GROUP}, {"group": GROUP}]
    stamps = []
    for where in places + ([{"to": STRANGER}] if mode == "own" else []):
        for text in ("status", "y", f"{tag_of(prompt.text)} y", "meet at the lighthouse"):
            stamps += [phone.say(text, **where), phone.say(text, quote=prompt.timestamp, **where)]
        stamps.append(phone.react(prompt.timestamp, "👍", **where))

    phone.say("n", quote=prompt.timestamp)

    assert hook.decision["behavior"] == "deny"
    phone.wait_for_text("🚫 Denied")
    assert len([call for call in phone.calls if call.method == "send"]) == 2
    assert len(relay.sql("SELECT * FROM heard")) == 1
    on_disk = relay.bytes_on_disk()
    assert b"rm -rf build" in on_disk
    for secret in ("lighthouse", STRANGER.number, STRANGER.uuid, GROUP):
        assert secret.encode() not in on_disk


def test_the_home_is_private_whatever_the_umask(relay, phone):
    relay.home.root.chmod(0o755)
    hook = relay.hook(bash(), options={"umask": 0})
    phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
    hook.finish()
    relay.log(1)
    paths = [relay.home.root, *relay.home.root.rglob("*")]
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in paths if not path.is_socket()}
    assert {"journal.db-wal", "relay.log", "desk.log", "config.json"} <= set(modes)
    assert {name for name, mode in modes.items() if mode & 0o077} == set()


def test_a_reply_wakes_with_status_two_and_the_text_on_stderr(relay, phone):
    hook = relay.hook(turn())
    phone.say("weiter so: größer 🚀", quote=phone.wait_for_text("has finished").timestamp)
    assert (hook.finish().status, hook.stdout) == (2, "")
    assert "> weiter so: größer 🚀" in hook.stderr


def test_a_result_makes_the_waiting_hook_exit(relay, phone):
    hook = relay.hook(bash())
    phone.wait_for_text("rm -rf")
    assert relay.hook(result_of(bash())).output is None
    assert hook.output is None
    phone.wait_for_text("Answered at the computer")


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_python_does_not_outlive_its_launcher(relay, phone, how):
    hook = relay.hook(bash())
    phone.wait_for_text("rm -rf")
    getattr(hook.process, how)()
    assert hook.finish().stdout == ""  # which waits for everyone who holds the pipe
    phone.wait_for_text("The session stopped waiting")
    assert relay.outcomes(1) == ["quieted"]


@pytest.mark.parametrize(
    ("later", "outcome"),
    [({"status": "busy"}, "answered at the Mac"), ({"sessionId": "cleared"}, "session closed")],
)
def test_the_clients_status_file_is_evidence(relay, phone, later, outcome):
    path = relay.folder / f".claude/sessions/{psutil.Process().pid}.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"status": "waiting", "sessionId": "s1"}))
    hook = relay.hook(bash(), CLAUDE_PID=path.stem)
    phone.wait_for_text("rm -rf")
    path.write_text(json.dumps({"status": "waiting", "sessionId": "s1"} | later))
    assert hook.output is None
    assert relay.outcomes(1) == [outcome]


def test_an_orphaned_hook_exits(relay, phone):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        hook = relay.hook(turn(), CLAUDE_PID=str(client.pid))
        phone.wait_for_text("has finished")
        client.kill()
    assert hook.output is None
    assert relay.outcomes(1) == ["session closed"]


def test_the_owner_leaves_and_returns(relay, phone):
    relay.set_idle(0)
    hook = relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM prompts WHERE state = 'held'")
    relay.desk()
    relay.set_idle(61)
    prompt = phone.wait_for_text("rm -rf")
    hidden = relay.hook(subagent_bash("make deploy"))
    phone.wait_for_text("make deploy")
    relay.set_idle(0.5)
    assert hidden.output is None
    phone.react(prompt.timestamp, "👍")
    assert hook.decision == {"behavior": "allow"}
    assert relay.outcomes(2) == ["back at the Mac", "answered"]


def test_an_idle_session_alerts_when_turns_are_not_relayed(relay, phone):
    relay.configure(stop_hook_enabled=False)
    assert relay.hook(turn()).output is None
    assert relay.hook(recorded("Notification.idle_prompt")).output is None
    assert phone.wait_for_call("send").text == "project has finished, and waits at the keyboard."


def test_a_session_overrides_its_own_timing_but_not_who_approves(relay, phone):
    overrides = {"SIGNAL_CC_WAIT": "77", "SIGNAL_CC_OWNER": STRANGER.number, "API_KEY": "secret"}
    relay.hook(bash(), **overrides)
    assert phone.wait_for_text("rm -rf").params["recipient"] != [STRANGER.number]
    assert relay.sql("SELECT wait FROM prompts") == [{"wait": 77}]
    for environment in (relay.desk().environ(), phone.starts[0].environment):
        assert not set(overrides) & set(environment)


def test_the_context_is_previewed_and_more_sends_it(relay, phone):
    def entry(kind, content):
        return {"type": kind, "gitBranch": "fix", "message": {"content": content}}

    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "rm -rf build"}}
    entries = [
        entry("user", "too old"),
        entry("assistant", [{"type": "text", "text": "Earlier words."}]),
        entry("user", "Clean up"),
        entry("user", [{"type": "tool_result", "content": "private output"}]),
        entry("assistant", [{"type": "text", "text": "I will remove " + "the build " * 30}]),
        entry("assistant", [call]),
    ]
    path = relay.folder / "transcript.jsonl"
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries) + '{"type": "assi')
    relay.hook(bash("other", session_id="s2"))
    phone.wait_for_text("other")
    relay.hook(bash(transcript_path=str(path)))
    prompt = phone.wait_for_text("rm -rf")
    assert "project (“too old”) wants" in prompt.text
    assert f"Claude: “{('I will remove ' + 'the build ' * 30)[:199]}…”" in prompt.text

    phone.say("more", quote=prompt.timestamp)

    more = phone.wait_for_text("What led up to it").text
    assert "Claude:\nEarlier words.\n\nYou:\nClean up\n\nClaude:\nI will remove" in more
    assert more.count("the build") == 30
    assert "too old" not in more
    assert "private output" not in more
