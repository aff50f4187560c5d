"""The demo: real hook processes, a real desk and a real journal, in a home that is thrown away."""

import json
import os
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

import click
from rich.console import Console

from relay_fsm.adapters import system
from relay_fsm.adapters.channels.terminal import TerminalChannel
from relay_fsm.core.events import Ending, Posted, Role
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk.process import DeskProcess
from relay_fsm.desk.server import Server
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import Ordered
from relay_fsm.home import Home
from relay_fsm.journal import switches
from relay_fsm.journal.codec import NAMES
from relay_fsm.journal.store import Journal, open_journal
from .demo_client import SESSION, DemoClient

TIMEOUT = 30.0
_ACTS = Ending | Ordered


class Scene(NamedTuple):
    suggestion: str
    payload: dict[str, Any]


def _tool(name: str, tool_input: dict[str, Any], **more: Any) -> dict[str, Any]:
    event = {"hook_event_name": "PermissionRequest"}
    return event | {"tool_name": name, "tool_input": tool_input, **more}


_PUSH_RULE = {
    "type": "addRules",
    "behavior": "allow",
    "destination": "localSettings",
    "rules": [{"toolName": "Bash", "ruleContent": "git push *"}],
}
_RETRIES = {"old_string": "RETRIES = 3", "new_string": "RETRIES = 30"}
_DATABASES = [
    {"label": "Postgres", "description": "As in production"},
    {"label": "SQLite", "description": "Faster, and needs no server"},
]
_DEPLOY = {
    "properties": {
        "target": {"type": "string", "enum": ["staging", "production"], "default": "staging"},
        "replicas": {"type": "integer", "minimum": 1, "maximum": 5, "default": 2},
    },
    "required": ["target"],
}

SCENES = (
    Scene(
        "y, n or always",
        _tool(
            "Bash",
            {"command": "git push origin main", "description": "Publish the checkout fix"},
            permission_suggestions=[_PUSH_RULE],
        ),
    ),
    Scene(
        "a reason to refuse, such as: too many",
        _tool("Edit", {"file_path": "shop/cart.py", **_RETRIES}),
    ),
    Scene(
        "2, or your own answer",
        _tool(
            "AskUserQuestion",
            {"questions": [{"question": "Which database for the tests?", "options": _DATABASES}]},
        ),
    ),
    Scene(
        "1, 2, 3 or feedback",
        _tool("ExitPlanMode", {"plan": "# Speed up checkout\n\n1. Cache `tax_rate()`\n2. Measure"}),
    ),
    Scene(
        "replicas: 9, then replicas: 3, then y",
        {
            "hook_event_name": "Elicitation",
            "mcp_server_name": "deploy",
            "message": "Where should this go?",
            "requested_schema": _DEPLOY,
        },
    ),
    Scene(
        "what to do next",
        {
            "hook_event_name": "Stop",
            "last_assistant_message": "Checkout is fixed, and **all tests pass**.",
        },
    ),
)
COMMANDS = ("/sessions", "/tell webshop also update the changelog")


@click.command()
def demo() -> None:
    """Answer and steer a session, with this terminal as the phone. It needs no account."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.print("This terminal is your phone. Nothing is sent anywhere, and nothing is run.")
    console.print("Whatever you type counts as quoting the prompt above it.")
    with tempfile.TemporaryDirectory(prefix="relay-fsm-demo-") as folder:
        home = Home(Path(folder))
        # Should this desk die, the one that a hook starts must find no signal-cli.
        settings = {"owner": "+15555550101", "idle": 0, "signal_cli": f"{folder}/none"}
        home.config.write_text(json.dumps(settings | {"wait": 3600}))
        with open_journal(home) as journal:
            _Demo(journal, console).play()
            _show_journal(journal, console)


class _Demo:
    def __init__(self, journal: Journal, console: Console) -> None:
        self._journal = journal
        self._console = console
        self._phone = TerminalChannel(console)
        self._client = DemoClient(journal.home)
        self._has_input = True

    def play(self) -> None:
        home = self._journal.home
        lock = DeskProcess(home).claim()
        assert lock is not None
        server = Server(home, self._phone)
        desk = threading.Thread(target=server.serve, daemon=True)
        desk.start()
        try:
            self._client.open()
            for scene in SCENES:
                if self._goes_on():
                    self._play_scene(scene)
            self._client.show("busy", "I am on it, starting with the cart.")
            for command in COMMANDS:
                if self._goes_on() and (text := self._read(command)):
                    self._say(text)
        finally:
            server.leave()
            desk.join()
            os.close(lock)

    def _goes_on(self) -> bool:
        """No further prompt would come after /stop or /mute."""
        is_muted = switches.muted_for(self._journal, self._journal.clock())
        return self._has_input and not (is_muted or store.is_stopped(self._journal, SESSION))

    def _play_scene(self, scene: Scene) -> None:
        is_turn = scene.payload["hook_event_name"] == "Stop"
        self._client.show("idle" if is_turn else "waiting")
        with self._client.hook(scene.payload) as hook:
            try:
                system.wait_for(lambda: any(p.sent for p in self._journal.open_prompts()), TIMEOUT)
                [prompt] = self._journal.open_prompts()
                self._answer(prompt, scene.suggestion)
                decision = hook.communicate(timeout=TIMEOUT)[0]
            finally:
                hook.terminate()
        system.wait_for(lambda: self._now(prompt).told, TIMEOUT)
        self._show_given(decision or "no decision")

    def _answer(self, prompt: Prompt, suggestion: str) -> None:
        ref = next(p.ref for p in self._journal.posts_of(prompt.id) if p.role is Role.PART)
        while self._now(prompt).is_open:
            if text := self._read(suggestion, at_the_end="dismiss"):
                self._say(text, ref)

    def _read(self, suggestion: str, at_the_end: str = "") -> str:
        self._console.print(f"\nYou (try {suggestion}): ", end="", style="bold")
        line = sys.stdin.readline()
        self._has_input = bool(line)
        text = line.strip() if line else at_the_end
        if not (line and sys.stdin.isatty()):
            self._console.print(text)
        return text

    def _say(self, text: str, about: str | None = None) -> None:
        """Send it, and wait for what comes of it."""
        seq = self._journal.last_seq()
        self._phone.say(text, about)
        system.wait_for(lambda: self._has_responded(seq), timeout=2)
        given: list[str] = []
        system.wait_for(lambda: self._follow_orders(given), TIMEOUT)
        for words in filter(None, given):
            self._show_given(words)

    def _has_responded(self, seq: int) -> bool:
        return any(
            event.role is not Role.POLL if isinstance(event, Posted) else isinstance(event, _ACTS)
            for *_, event in self._journal.entries(seq)
        )

    def _follow_orders(self, given: list[str]) -> bool:
        """Do the client's part in /tell and /stop. True once the owner has heard how they ended."""
        given.append(self._client.wake())
        if store.is_stopped(self._journal, SESSION):
            self._client.show("idle")
        return not store.untold(self._journal)

    def _show_given(self, output: str) -> None:
        self._console.print(f"\nClaude Code gets: {output.strip()}", style="dim", soft_wrap=True)

    def _now(self, prompt: Prompt) -> Prompt:
        return self._journal.prompt(prompt.id) or prompt


def _show_journal(journal: Journal, console: Console) -> None:
    stories: dict[str, list[str]] = {}
    for entry in journal.entries():
        if prompt := journal.prompt(entry.prompt):
            stories.setdefault(prompt.tag, []).append(NAMES[type(entry.event)])
    console.print("\nEvents in journal.db", style="bold")
    for tag, names in stories.items():
        console.print(f"[{tag}] {' → '.join(names)}", soft_wrap=True)
    console.print("\nrelay.log", style="bold")
    console.print(journal.home.relay_log.read_text("utf-8"), end="", soft_wrap=True)
