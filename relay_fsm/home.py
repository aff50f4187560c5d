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
        if self.root.stat().st_uid != os.getuid():
            raise HomeError(f"{self.root} belongs to another user")
        self.run.mkdir(mode=0o700, exist_ok=True)
        folders = (self.root, self.run)
        for path in (*folders, self.config, self.relay_log, self.daemon_log):
            if self.is_loose(path):
                path.chmod(0o700 if path in folders else 0o600)

    def is_loose(self, path: Path) -> bool:
        """Whether it is open to other users, and ours to close."""
        is_open = path.exists() and bool(path.stat().st_mode & 0o077)
        return is_open and not (path == self.config and _is_read_only(path))


def _is_read_only(path: Path) -> bool:
    """As in Nix's store: not meant to be changed, and no other user but root could change it."""
    status = path.stat()
    is_trusted = status.st_uid in (0, os.getuid()) and not status.st_mode & 0o022
    return is_trusted and not (status.st_mode & 0o200 and os.access(path, os.W_OK))
