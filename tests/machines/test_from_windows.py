"""A Windows machine, under Wine, joined to a hub on Linux."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import wine
from tests.support.nats import end_brokers_of, free_address, nats_server
from tests.support.payloads import permission
from tests.support.relay import Relay
from tests.support.waiting import PATIENCE

pytestmark = pytest.mark.skipif("WINE_RUNS" not in os.environ, reason="`make test-windows` runs it")


@pytest.fixture
def hub(tmp_path, telegram):
    nats_server()
    hub = Relay(tmp_path)
    hub.configure(**telegram.settings, idle=0)
    yield hub
    hub.close()
    end_brokers_of(hub.home)


@pytest.fixture
def windows():
    """Starts Python there, with a home of its own."""
    with tempfile.TemporaryDirectory(dir=wine.TOOLS / "prefix/drive_c") as folder:
        env = {"SIGNAL_CC_HOME": rf"C:\{Path(folder).name}", "SIGNAL_CC_IDLE": 0}
        env |= {"CLAUDE_PID": 0, "CLAUDE_PROJECT_DIR": r"C:\shop"}

        def start(module, *arguments):
            command = wine.python("-I", "-m", module, *arguments, **env)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return subprocess.Popen(command, **pipes, encoding="utf-8")

        yield start
        start("relay_fsm", "stop").communicate(timeout=PATIENCE)


def test_it_joins_and_its_prompt_is_answered_in_the_hubs_chat(hub, telegram, windows):
    line = hub.cli("machines", "add", "pc", "--address", free_address()).stdout
    hub.desk()
    with windows(*line.replace("relay-fsm", "relay_fsm", 1).split(), "--no-plugin") as joining:
        assert "The hub has answered" in joining.stdout.readline()

    request = permission("Write", {"file_path": r"C:\shop\src\é.py", "content": "a\r\n"})
    with windows("relay_fsm.hooks.launcher", "PermissionRequest") as hook:
        hook.stdin.write(json.dumps(request | {"cwd": r"C:\shop"}))
        hook.stdin.close()
        prompt = telegram.wait_for_text("pc:shop wants to create a file")
        assert "src\\é.py\n+ a\n⋯ lines end in CRLF" in prompt["text"]
        telegram.press(prompt, "Allow")
        decision = json.loads(hook.stdout.readline())["hookSpecificOutput"]["decision"]
    assert decision == {"behavior": "allow"}
