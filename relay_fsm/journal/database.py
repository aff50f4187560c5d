"""Opening, locking and setting aside the SQLite file that many processes share."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.home import Home
from relay_fsm.migrations import VERSION, migrate

_SIDE_FILES = ("-wal", "-shm")
_SETTINGS = """
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = 1; -- on macOS, fsync goes no further than the disk's cache
    PRAGMA checkpoint_fullfsync = 1;
    PRAGMA secure_delete = 1;
    PRAGMA mmap_size = 0;
"""


class JournalError(Exception):
    """The journal cannot be used, for the reason given."""


JOURNAL_FAILURES = (JournalError, OSError, sqlite3.Error)


class JournalBusy(JournalError):
    pass


class JournalReplaced(JournalError):
    pass


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def inode_of(home: Home) -> int | None:
    with suppress(FileNotFoundError):
        return home.journal.stat().st_ino
    return None


class Database:
    def __init__(self, home: Home, timeout: float) -> None:
        self._home = home
        self._timeout = timeout
        self._lock = home.run / "journal.lock"
        self._inode: int | None = None
        self.connection: sqlite3.Connection

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only one to write or checkpoint.

        SQLite's own locks are not enough: most of its versions can corrupt a WAL when a checkpoint
        races a commit, and `busy_timeout` does not cover the switch to WAL.
        """
        descriptor = system.lock(self._lock, self._timeout)
        if descriptor is None:
            raise JournalBusy(f"another process has held {self._lock} for {self._timeout:g} s")
        try:
            self.check_in_place()
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Under the lock. A deferred transaction would fail when it turned from read to write.

        One that is not `durable` outlasts any kill, but reaches the disk with the next that is.
        """
        self.connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.connection.commit()
        except BaseException:
            self.connection.rollback()
            raise

    def connect(self) -> None:
        path = self._home.journal
        with self.locked():
            self._prepare(path)
            self._inode = path.stat().st_ino
            self.connection = sqlite3.connect(path, timeout=self._timeout, isolation_level=None)
            self.connection.executescript(_SETTINGS)
            [(version,)] = self.connection.execute("PRAGMA user_version").fetchall()
            if version > VERSION:
                raise JournalError(f"{path} was written by a newer relay-fsm; update this one")
            if version < VERSION:
                self.connection.execute("PRAGMA journal_mode = WAL").fetchall()
                with self.transaction():
                    migrate(self.connection)

    def is_replaced(self) -> bool:
        """A connection goes on reading a file that has been set aside or deleted."""
        return self._inode is not None and self._inode != inode_of(self._home)

    def check_in_place(self) -> None:
        if self.is_replaced():
            raise JournalReplaced(f"{self._home.journal} was moved or removed while in use")

    def close(self) -> None:
        """The last connection checkpoints as it closes, so that too needs the lock."""
        if hasattr(self, "connection"):
            with suppress(JournalError, OSError), self.locked():
                self.connection.close()

    def set_aside(self) -> Path:
        """Move a damaged journal, whole, into a folder of its own."""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        folder = self._home.root / f"damaged-{stamp}-{os.urandom(2).hex()}"
        with self.locked():
            if not system.MOVES_OPEN_FILES:
                self.connection.close()
            folder.mkdir(mode=0o700)
            for suffix in (*_SIDE_FILES, ""):
                path = Path(f"{self._home.journal}{suffix}")
                with suppress(FileNotFoundError):
                    path.rename(folder / path.name)
        return folder

    @staticmethod
    def _prepare(path: Path) -> None:
        # Never opened once it exists: closing it would drop every SQLite lock of this process.
        if not path.exists():
            for suffix in _SIDE_FILES:
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            path.touch(mode=0o600)
        elif system.is_open_to_others(path):
            system.close_to_others(path)
