"""What asking and reading share."""

import os
from pathlib import Path

from relay_fsm.home import Home

BEAT = 0.25  # seconds between looks at a caller's `cancel`, or for new events

Folder = str | os.PathLike[str]


def home_at(folder: Folder | None) -> Home:
    return Home.find() if folder is None else Home(Path(folder).expanduser().absolute())
