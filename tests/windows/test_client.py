"""From `uv tool install` to an allowed tool, in the real Claude Code for Windows."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.offline import is_offline
from tests.support.rig import tool
from tests.support.rig.api import ScriptedApi
from tests.support.telegram import TOKEN

CLIENT, WHEELS = os.environ.get("WINDOWS_CLIENT"), os.environ.get("WINDOWS_WHEELS")
pytestmark = pytest.mark.skipif(
    not (CLIENT and is_offline()), reason="the client runs only offline: `make test-windows`"
)


@pytest.fixture
def api(machine):
    api = ScriptedApi()
    machine.callback(api.close)
    machine.env |= {
        "PATH": f"{Path(CLIENT).parent};{machine.env['PATH']}",
        "ANTHROPIC_API_KEY": "dummy-key-for-the-scripted-api",
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return api


def install_with_uv(machine):
    [uv] = Path(sys.prefix, "Lib/site-packages").glob("**/uv.exe")
    offline = ("--offline", "--no-index", "--find-links", WHEELS, "--python", sys.executable)
    machine.start([uv, "tool", "install", *offline, "relay-fsm"]).ends()
    machine.command = [machine.profile / ".local/bin/relay-fsm.exe"]


def set_up(machine, telegram):
    flags = ("--api-url", telegram.url, "--token-file", "-", "--plugin")
    setup = machine.cli("setup", *flags, given=f"{TOKEN}\r\n")
    setup.wait_for("Waiting for it")
    telegram.say("/start " + re.search(r"\?start=(\w+)", setup.stdout)[1])
    telegram.press(telegram.wait_for_text("A test;"), "Allow")
    assert "Installed the plugin" in setup.ends()


def test_a_newcomer_installs_sets_up_and_allows_one_tool_and_denies_another(telegram, machine, api):
    install_with_uv(machine)
    set_up(machine, telegram)
    checks = json.loads(machine.cli("doctor", "--json").ends())["checks"]
    assert {c["check"] for c in checks if c["status"] == "ok"} >= {"files", "plugin", "sleep"}
    machine.cli("stop").ends()
    machine.start([CLIENT, "-p", "Hello"]).ends()
    machine.wait_for_desk()  # which that session's hook started
    machine.cli("away").ends()
    allowed, denied = machine.project / "src/made.txt", machine.project / "denied.txt"
    for path in (allowed, denied):
        api.reply(tool("Write", file_path=str(path), content="é\n"))

    client = machine.start([CLIENT, "-p", "Make the files"])
    telegram.press(telegram.wait_for_text("wants to create a file", "src\\made.txt"), "Allow")
    telegram.press(telegram.wait_for_text("wants to create a file", "denied.txt"), "Deny")

    assert client.ends().strip().endswith("Done.")
    assert (allowed.read_text("utf-8"), denied.exists()) == ("é\n", False)


def test_setup_replaces_a_plugin_from_the_marketplace(telegram, machine, api):
    market = Path(__file__).parents[2]
    machine.start([CLIENT, "plugin", "marketplace", "add", market]).ends()
    machine.start([CLIENT, "plugin", "install", "relay-fsm@relay-fsm"]).ends()
    set_up(machine, telegram)
    listed = json.loads(machine.start([CLIENT, "plugin", "marketplace", "list", "--json"]).ends())
    assert [Path(entry["path"]) for entry in listed] == [machine.home.root / "plugin"]
