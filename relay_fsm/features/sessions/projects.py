"""The folders in which a session may be started from the phone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .rules import one_word


def allows(projects: Sequence[str], folder: str) -> bool:
    """By where it really is, so that no link or `..` leads out."""
    real = Path(os.path.realpath(folder))
    return os.path.isdir(real) and any(
        real.is_relative_to(os.path.realpath(root)) for root in projects
    )


def choices(projects: Sequence[str]) -> list[tuple[str, str]]:
    """The listed folders, and then those in them, each with its name."""
    folders = [Path(root) for root in projects]
    for root in projects:
        with suppress(OSError):
            folders += sorted(path for path in Path(root).iterdir() if path.name[0] != ".")
    real = {os.path.realpath(f): f.name for f in folders if allows(projects, str(f))}
    return [(one_word(name), folder) for folder, name in real.items()]


def find(name: str, projects: Sequence[str]) -> list[str]:
    """The folders that it could mean: by their name, or by their path from a listed folder."""
    if "/" not in name:
        found = [f for known, f in choices(projects) if known.casefold() == name.casefold()]
        listed = [folder for folder in found if folder in map(os.path.realpath, projects)]
        return listed or found
    starts = [start for root in projects for start in (root, os.path.dirname(root.rstrip("/")))]
    paths = (
        os.path.join(start, os.path.expanduser(name)) for start in starts if name.isprintable()
    )
    return sorted({os.path.realpath(path) for path in paths if allows(projects, path)})
