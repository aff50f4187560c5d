"""Codex's part in `connect`, `setup` and `doctor`."""

import os
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager

import click

from relay_fsm.adapters import system
from relay_fsm.adapters.clients.interpreter import lasting_python
from relay_fsm.cli.setup.connection import Connection
from relay_fsm.home import Home
from . import NAME, TITLE, hooks_file
from .folder import HOOK, CodexFolder

TESTED = "0.177.4"

_TRUST = (
    "When Codex next starts, it says “Hooks need review”. Trust the one that runs relay_fsm, which "
    "only starts the relay. Until then, nothing of Codex's reaches your phone."
)


class HookSetup(Connection):
    def __init__(self) -> None:
        super().__init__(NAME, TITLE, TESTED)

    def is_connected(self, home: Home) -> bool:
        return CodexFolder().has_our_hook()

    def connect(self, home: Home) -> str:
        codex = CodexFolder()
        command = shlex.join([lasting_python(), "-I", "-m", HOOK, str(home.root)])
        with _reading(codex) as before:
            after = hooks_file.with_ours(before, command)
        if after == before:
            return f"{TITLE} is connected already. {self.fault(home)}".strip()
        _save(codex, after)
        return f"Added one hook to {codex.hooks}.\n{_TRUST}"

    def disconnect(self, home: Home) -> str:
        codex = CodexFolder()
        with _reading(codex) as before:
            after = hooks_file.without_ours(before)
        if after == hooks_file.EMPTY and not codex.hooks.is_symlink():
            codex.hooks.unlink()
        else:
            _save(codex, after)
        return f"Removed the relay's hook from {codex.hooks}. Codex asks only at the computer now."

    def fault(self, home: Home) -> str:
        codex = CodexFolder()
        with _reading(codex) as text:
            ours = hooks_file.ours(text)
            for (group, place), command in ours.items():
                python, *_, root = shlex.split(command)
                is_sound = os.access(python, os.X_OK) and root == str(home.root)
                if is_sound and hooks_file.with_ours(text, command) == text:
                    return "" if _is_trusted(codex, group, place) else _TRUST
        return f"Its hook is out of date. Run `relay-fsm connect {NAME}`."


@contextmanager
def _reading(codex: CodexFolder) -> Iterator[str]:
    try:
        text = codex.hooks.read_bytes().decode() if codex.hooks.exists() else ""
        yield text if text.strip() else hooks_file.EMPTY
    except (OSError, ValueError) as error:
        why = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
        raise click.ClickException(f"{codex.hooks} was left as it is: {why}.") from None


def _save(codex: CodexFolder, text: str) -> None:
    path = codex.hooks.resolve()  # it may be a link into someone's dotfiles
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = path.stat().st_mode if path.exists() else 0o600
    system.replace_file(path, text.encode(), durable=True)
    path.chmod(mode)


def _is_trusted(codex: CodexFolder, group: int, place: int) -> bool:
    """Whether the user has agreed to a hook in that place. Only Codex can tell that it is ours."""
    try:
        states = tomllib.loads(codex.config.read_text("utf-8-sig"))["hooks"]["state"]
    except (OSError, ValueError, KeyError):
        return False
    return any(
        key.endswith(f"{codex.root.name}/hooks.json:user_prompt_submit:{group}:{place}")
        and "trusted_hash" in state
        and state.get("enabled", True)
        for key, state in states.items()
    )
