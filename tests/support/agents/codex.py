"""The real Codex."""

import json
from contextlib import contextmanager, suppress

import psutil

from tests.support.agents.agent import Agent
from tests.support.agents.model import tool
from tests.support.waiting import wait_until

DIALOG = "Would you like to run"
TRUST = "Trust all and continue"

_CONFIG = """\
model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""


def command(text, **arguments):
    """A call that needs approval."""
    return tool(
        "exec_command",
        cmd=text,
        sandbox_permissions="require_escalated",
        justification="May I?",
        **arguments,
    )


class Codex(Agent):
    program = "codex"
    ready = "scripted default"

    def __init__(self, env=None):
        super().__init__(env)
        self.config = self.home / ".codex"
        self.config.mkdir()
        self.socket = self.config / "app-server-control/app-server-control.sock"
        settings = _CONFIG.format(url=self.model.url, project=self.project)
        (self.config / "config.toml").write_text(settings)

    def start_trusting_hooks(self):
        self.start(ready=TRUST)
        self.press_until("Down", lambda: f"› 2. {TRUST}" in self.screen(), every=8)
        self.answer_dialog(TRUST, "Enter")
        self.wait_for(self.ready)

    def install(self, plugin):
        self.run("plugin", "marketplace", "add", str(plugin))
        self.run("plugin", "add", "relay-fsm@relay-fsm")

    def take_a_turn(self, prompt, reply):
        """With its hooks trusted, as after the user has agreed to them."""
        self.model.script(reply)
        return self.run("exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", prompt)

    def kill_server(self):
        """Not by `daemon stop`, which leaves the updater and waits a minute for a turn."""
        for name in ("daemon-updater.pid", "daemon.pid"):
            with suppress(OSError, ValueError, psutil.NoSuchProcess):
                record = json.loads((self.config / "app-server-daemon" / name).read_text())
                psutil.Process(record["pid"]).kill()

    def close(self):
        self.close_terminal()  # first, or it would start another server
        self.kill_server()
        if self.socket.is_symlink():  # the socket itself is outside the scratch folder
            self.socket.resolve().unlink(missing_ok=True)
        super().close()


def attendant_of(relay):
    """The process that the hook started for this relay, if it runs."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_one = process.cmdline()[-1:] == ["relay_fsm.adapters.clients.codex"]
            if is_one and process.environ().get("SIGNAL_CC_HOME") == str(relay.home.root):
                return process
    return None


def kill_attendant(relay):
    if process := attendant_of(relay):
        process.kill()
        wait_until(lambda: not attendant_of(relay), "the attendant to die")


@contextmanager
def connected(relay):
    """Codex as after `connect`, and not yet started."""
    with Codex() as codex:
        assert relay.cli("connect", "codex", HOME=str(codex.home)).returncode == 0
        try:
            yield codex
        finally:
            kill_attendant(relay)
