"""Paths as text. One from Windows is known by its start, since a hub shows other machines' too."""

import re


def separator_of(path: str) -> str:
    """Anywhere else, a backslash is part of a name."""
    return "\\" if re.match(r"[A-Za-z]:[\\/]|\\\\", path) else "/"


def file_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition(separator_of(path))[2]
