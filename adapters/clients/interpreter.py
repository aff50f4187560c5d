"""The Python that an agent's settings should name."""

import sys
from pathlib import Path


def lasting_python() -> str:
    """One that an upgrade leaves in place.

    Claude Code's plugin builds each version in `versions/VERSION/N`, and later removes it. Its
    link `current` leads to the newest.
    """
    versions = Path(sys.prefix).parent.parent
    current = versions.parent / "current"
    is_built_by_plugin = versions.name == "versions" and current.is_symlink()
    return str(current / "bin" / "python") if is_built_by_plugin else sys.executable
