"""The files that a bot's signal-cli downloads, of which only the owner's are kept.

signal-cli downloads everyone's or nobody's, into a folder that all its accounts share. So the
relay's daemon gets a folder of its own, which links to the accounts. Whatever arrives there is the
relay's to delete.
"""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from relay_fsm.adapters import fetching
from relay_fsm.core.chat import LARGEST_FILE, File
from relay_fsm.home import Home

KEPT_TIME = 3600  # seconds for a desk to fetch the owner's file
UNCLAIMED_TIME = 600  # for the rest of a file's message to arrive, and say whose it is
UNCLAIMED_BYTES = 256 * 2**20

_SHARED = ("data", "avatars", "stickers")


class Downloads:
    def __init__(self, home: Home, accounts: Path | None) -> None:
        """`accounts` is signal-cli's own folder. Without it, nothing is to be downloaded."""
        self.is_wanted = accounts is not None
        self.folder = home.run / "signal-cli"
        self._accounts = accounts
        self._kept = self.folder / "kept"
        # A sender has a say in the file's name, and can reach one level up with it. That level must
        # not be the one that holds the accounts.
        self._fence = self.folder / "fence"
        self._arrivals = self._fence / "arrivals"

    def prepare(self) -> None:
        """Before a daemon starts."""
        if self._accounts is None:
            return
        for folder in (self.folder, self._kept, self._fence, self._arrivals):
            folder.mkdir(mode=0o700, exist_ok=True)
        links = {name: self._accounts / name for name in _SHARED} | {"attachments": self._arrivals}
        for name, target in links.items():
            if (link := self.folder / name).is_symlink():
                link.unlink()
            elif link.exists():
                shutil.rmtree(link)
            if target.exists():
                link.symlink_to(target.absolute())

    def sort(self, named: set[str], owners: Iterable[File]) -> None:
        """Keep the owner's files among those that an event has named, and delete the rest.

        Any others may belong to the next event.
        """
        wanted = {file.id for file in owners if file.size <= LARGEST_FILE}
        for path in _inside(self._arrivals) if named else ():
            with suppress(OSError):
                if path.name in wanted:
                    path.replace(self._kept / path.name)
                elif {path.name, path.name.removesuffix(".preview")} & named:
                    path.unlink()

    def read(self, file: File) -> bytes:
        if file.size > LARGEST_FILE:
            raise fetching.too_large()
        data = b""
        for path in _inside(self._kept):
            if path.name == file.id:
                with suppress(OSError), path.open("rb") as stream:
                    data = stream.read(LARGEST_FILE + 1)
                    path.unlink()  # or it would outlast the erasing of the desk's own copy
        if len(data) > LARGEST_FILE:
            raise fetching.too_large()
        if not data or file.size not in (0, len(data)):  # as a failed download leaves it
            raise fetching.gone()
        return data

    def sweep(self, *, is_receiving: bool = True) -> None:
        """Delete what has waited too long, and what no event can still claim."""
        with suppress(OSError):
            _delete(_inside(self._kept), KEPT_TIME)
        with suppress(OSError):
            unclaimed = [path for path in self._fence.rglob("*") if path.is_file()]
            has_room = sum(path.stat().st_size for path in unclaimed) <= UNCLAIMED_BYTES
            _delete(unclaimed, UNCLAIMED_TIME if is_receiving and has_room else 0)


def _inside(folder: Path) -> list[Path]:
    """Names from the wire are only ever compared with these, and never made into paths."""
    return list(folder.glob("*"))


def _delete(paths: list[Path], age: float) -> None:
    for path in paths:
        with suppress(OSError):
            if abs(time.time() - path.stat().st_mtime) >= age:  # the clock may have been set back
                path.unlink()
