"""From a contact's phone to the real client and back."""

import json
import shutil
import sys

import psutil
import pytest

from tests.client.helpers import model_got
from tests.support.bridge import script_all, wrap
from tests.support.relay import ROOT
from tests.support.rig import mcp_config, text, tool
from tests.support.signal import FRIEND
from tests.support.waiting import wait_until


@pytest.fixture
def client(bare_client, relay):
    """The owner is at the computer, and has the client approve things by itself."""
    bare_client.configure(permissions={"defaultMode": "acceptEdits"})
    bare_client.env["SIGNAL_CC_PYTHON"] = relay.env["SIGNAL_CC_PYTHON"]
    bare_client.env["SIGNAL_CC_HOME"] = relay.env["SIGNAL_CC_HOME"]
    script_all(bare_client)
    relay.env["PATH"] = wrap(bare_client)
    relay.set_idle(0)
    relay.configure(
        allowed_contacts=[FRIEND.number],
        bridge_enabled=True,
        allow_elevated=True,
        bridge_cwd=str(bare_client.project),
    )
    return bare_client


@pytest.fixture
def key(client, relay):
    key = relay.cli("bridge", "key").stdout.strip()
    assert relay.cli("bridge", "start").returncode == 0
    relay.desk()
    return key


def elevate(phone, key):
    phone.say(f"!auth {key}", sender=FRIEND)
    phone.wait_for_text("Elevated for 5 minutes")


def install_plugin(client):
    for folder in ("hooks", ".claude-plugin"):
        shutil.copytree(ROOT / folder, client.root / "plugin" / folder)
    assert client.run("plugin", "marketplace", "add", str(client.root / "plugin")).returncode == 0
    name = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["name"]
    assert client.run("plugin", "install", f"relay-fsm@{name}").returncode == 0


@pytest.mark.parametrize(("mode", "has_plugin"), [("bot", True), ("own", False)])
def test_a_conversation_in_both_modes(client, relay, phone, key, has_plugin):
    if has_plugin:
        install_plugin(client)
        client.configure(env={"SIGNAL_CC_HOME": str(relay.home.root)})
    client.api.reply(text("Hello, Friend."))
    phone.say("I am Friend", sender=FRIEND)
    assert phone.wait_for_text("Hello, Friend.").text == "[agent] 🤖 Hello, Friend."
    phone.wait_for_call("sendTyping")

    elevate(phone, key)
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.api.reply(text("I made the plum file."))
    phone.say("Make a file", sender=FRIEND)
    prompt = phone.wait_for_text(f"Chat bridge, for {FRIEND.number} wants to run a command")
    assert not (client.project / "made.txt").exists()
    phone.react(prompt.timestamp, "👍")
    phone.wait_for_text("I made the plum file.")
    assert (client.project / "made.txt").exists()
    assert relay.sql("SELECT project, outcome FROM prompts") == [
        {"project": "Chat bridge", "outcome": "answered"}
    ]

    phone.say("!deauth", sender=FRIEND)
    phone.wait_for_text("Restricted, and the history is cleared.")
    phone.say("Who am I?", sender=FRIEND)
    phone.wait_for_text("Done.")
    last = json.dumps(model_got(client, "Who am I?").body)
    assert "plum" not in last
    assert "I am Friend" not in last
    assert [bool(r.body["tools"]) for r in client.api.requests] == [False, True, True, False]
    assert key.encode() not in relay.bytes_on_disk()
    assert not list(client.config.rglob("*.jsonl"))
    assert FRIEND.number not in str(relay.sql("SELECT * FROM events"))


@pytest.mark.parametrize(
    "settings",
    [
        {"permissions": {"defaultMode": "bypassPermissions"}},
        {"permissions": {"defaultMode": "dontAsk"}, "disableAllHooks": True},
        {"permissions": {}},
    ],
)
def test_an_unanswered_prompt_denies_whatever_the_settings(client, relay, phone, key, settings):
    client.configure(**settings)
    relay.configure(wait=2)
    (client.home / "secret.txt").write_text("CANARY")
    elevate(phone, key)
    client.api.reply(tool("Bash", command='python3 -c \'open("made.txt", "w")\''))
    client.api.reply(text("I was not allowed."))

    phone.say(f"Make a file like @{client.home}/secret.txt", sender=FRIEND)

    assert "always" not in phone.wait_for_text("Chat bridge, for", "made.txt").text
    phone.wait_for_text("I was not allowed.")
    assert relay.outcomes(1) == ["timed out"]
    assert not (client.project / "made.txt").exists()
    assert "CANARY" not in json.dumps([request.body for request in client.api.requests])


def test_a_subagents_prompt_goes_to_the_owner_too(client, phone, key):
    elevate(phone, key)
    client.api.reply(tool("Agent", description="Make", prompt="Touch it"), when="Delegate")
    client.api.reply(tool("Bash", command="touch made.txt"), when="Touch it")

    phone.say("Delegate", sender=FRIEND)

    phone.react(phone.wait_for_text("subagent", FRIEND.number, "touch made.txt").timestamp, "👍")
    wait_until((client.project / "made.txt").exists, "the command to run")


def test_a_form_goes_to_the_owner_and_the_relays_own_tools_are_out_of_reach(client, phone, key):
    servers = mcp_config()["mcpServers"]
    servers["signal"] = {"command": sys.executable, "args": ["-I", "-m", "relay_fsm", "mcp"]}
    state = client.config / ".claude.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"mcpServers": servers}))
    client.configure(permissions={"allow": ["mcp__forms", "mcp__signal"]})
    elevate(phone, key)
    client.api.reply(tool("mcp__forms__ask"))
    client.api.reply(tool("mcp__signal__signal_read"))

    phone.say("Deploy", sender=FRIEND)

    form = phone.wait_for_text(f"Chat bridge, for {FRIEND.number}", "Where should this be deployed")
    phone.say("n", quote=form.timestamp)
    phone.wait_for_text("Done.")
    _, declined, refused = client.api.requests
    assert "decline" in declined.news_text
    assert refused.tool_results[0]["is_error"]
    assert "The relay is not working" in refused.news_text


def test_deauth_kills_the_client_and_closes_its_prompt(client, relay, phone, key):
    elevate(phone, key)
    client.api.reply(tool("Bash", command="touch made.txt"))
    phone.say("Make a file", sender=FRIEND)
    prompt = phone.wait_for_text("touch made.txt")
    pid = relay.wait_for_row("SELECT client FROM prompts")["client"]

    phone.say("!deauth", sender=FRIEND)

    phone.wait_for_text("The agent was stopped")
    wait_until(lambda: not psutil.pid_exists(pid), "the client to end")
    assert relay.outcomes(1) == ["session closed"]
    phone.wait_for_text(prompt.text[:6], "session")
    phone.react(prompt.timestamp, "👍")
    phone.wait_for_text(prompt.text[:6], "session")
    assert not (client.project / "made.txt").exists()
