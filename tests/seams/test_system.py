"""Only adapters/system knows which system this is."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SEAM = ROOT / "adapters/system"
ASKS = re.compile(
    r"sys\.platform|os\.name\b|os\.uname|hasattr\((?:os|signal|socket)\b|(?:==|in) platform\."
    r"|platform\.system\(\) (?:[=!]=|in|not)|psutil\.(?:WINDOWS|LINUX|MACOS|POSIX)"
)


def public_names(module):
    names = set()
    for node in ast.parse((SEAM / module).read_text("utf-8")).body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names |= {getattr(node, "name", "_"), *(getattr(t, "id", "_") for t in targets)}
    return {name for name in names if not name.startswith("_")}


def test_windows_has_every_name_that_posix_has():
    assert public_names("posix.py") - public_names("windows.py") == set()


def test_nothing_else_asks_which_system_this_is():
    sources = [p for top in ("adapters", "hooks", "relay_fsm") for p in (ROOT / top).rglob("*.py")]
    outside = (path for path in sources if path.parent != SEAM)
    assert [path for path in outside if ASKS.search(path.read_text("utf-8"))] == []
