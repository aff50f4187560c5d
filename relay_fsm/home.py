"""The folder that holds one relay's configuration, journal and logs."""

import os
from pathlib import Path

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
        # Locks, doorbells and markers. Nothing in here needs to outlive a restart.
        self.run = root / "run"

    @classmethod
    def find(cls) -> "Home":
        return cls(Path(os.environ.get("SIGNAL_CC_HOME") or DEFAULT).expanduser().absolute())

    def secure(self) -> None:
        """Refuse another user's home, and close ours to everyone else."""
        if self.root.stat().st_uid != os.getuid():
            raise HomeError(f"{self.root} belongs to another user")
        self.run.mkdir(mode=0o700, exist_ok=True)
        folders = (self.root, self.run)
        for path in (*folders, self.config, self.relay_log, self.daemon_log):
            if path.exists() and path.stat().st_mode & 0o077:
                path.chmod(0o700 if path in folders else 0o600)


def private(path: str, flags: int) -> int:
    """An `opener` for `open()` that creates files only their owner can read."""
    return os.open(path, flags, 0o600)
