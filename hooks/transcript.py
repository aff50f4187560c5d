"""The last things said in a session, from the tail of its transcript."""

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from relay_fsm.core.compose import Turn

TAIL = 512 * 1024
CLAUDE, OWNER = "Claude", "You"


class Recap(NamedTuple):
    turns: "list[Turn]"  # oldest first
    latest: str  # Claude's last words, if nothing has been asked of it since
    branch: str


def recap(path: str, count: int) -> Recap:
    turns: list[Turn] = []
    latest, branch = None, ""
    for entry in _entries_backwards(path):
        branch = branch or str(entry.get("gitBranch") or "")
        text = _words(entry["message"].get("content"))
        if text and not entry.get("isMeta"):
            is_claude = entry["type"] == "assistant"
            latest = (text if is_claude else "") if latest is None else latest
            if is_claude or not text.startswith("<"):  # notices and commands are not speech
                turns.append({"speaker": CLAUDE if is_claude else OWNER, "text": text})
        if len(turns) >= count:
            break
    return Recap(turns[:count][::-1], (latest or "") if count else "", branch.removesuffix("HEAD"))


def _entries_backwards(path: str) -> Iterator[dict[str, Any]]:
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL))
            lines = file.read(TAIL).split(b"\n")
    except OSError:
        return
    for line in reversed(lines):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):  # cut by the tail, or still being written
            continue
        match entry:
            case {"type": "user" | "assistant", "message": dict()} if not entry.get("isSidechain"):
                yield entry


def _words(content: Any) -> str:
    if isinstance(content, list):
        blocks = (b for b in content if isinstance(b, dict) and b.get("type") == "text")
        content = "\n\n".join(str(block.get("text", "")) for block in blocks)
    return content.strip() if isinstance(content, str) else ""
