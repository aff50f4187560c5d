"""Codex's own folder, as far as the hook needs to know it."""

import os
from pathlib import Path

HOOK = f"{__package__}.hook"  # the module that it runs, by which our entry is known


class CodexFolder:
    def __init__(self) -> None:
        self.root = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
        self.hooks = self.root / "hooks.json"
        self.config = self.root / "config.toml"
        self.socket = self.root / "app-server-control" / "app-server-control.sock"

    def has_our_hook(self) -> bool:
        try:
            return HOOK.encode() in self.hooks.read_bytes()
        except OSError:
            return False
