"""The folder that holds one relay's configuration, journal and logs."""

import os
from pathlib import Path

from relay_fsm.adapters import system

DEFAULT = "~/.config/signal-plugin-cc"


class HomeError(Exception):
    """The home cannot be trusted."""


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = root / "config.json"
        self.journal = root / "journal.db"
        self.relay_log = root / "relay.log"
        self.desk_log = root / "desk.log"
        self.daemon_log = root / "daemon.log"
        self.files = root / "files"  # each is named for the event whose text it goes with
        # Locks, doorbells and markers. Nothing in here needs to outlive a restart.
        self.run = root / "run"
        self.desk_bell = self.bell("desk")

    def bell(self, name: str) -> Path:
        """The doorbell of whoever waits under that name, such as a prompt's id."""
        return self.run / f"{name}.bell"

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(os.environ.get("SIGNAL_CC_HOME") or DEFAULT).expanduser().absolute())

    def secure(self) -> None:
        """Refuse another user's home, and close ours to everyone else."""
        if not system.is_ours(self.root):
            raise HomeError(f"{self.root} belongs to another user")
        self.run.mkdir(mode=0o700, exist_ok=True)
        for path in (self.root, self.run, self.config, self.relay_log, self.daemon_log):
            if self.is_loose(path):
                system.close_to_others(path)

    def is_loose(self, path: Path) -> bool:
        """Whether it is open to other users, and ours to close."""
        is_open = path.exists() and system.is_open_to_others(path)
        return is_open and not (path == self.config and system.is_read_only(path))
