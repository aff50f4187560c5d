"""What a session's transcript says. It can be huge, so only its two ends are ever read."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from relay_fsm.adapters import system

if TYPE_CHECKING:
    from relay_fsm.core.compose import Turn

HEAD, TAIL = 256 * 1024, 512 * 1024
BLOCK = 32 * 1024  # no more is read than is needed, since a waiting hook keeps the memory
LAG = 0.5  # the client writes in batches, about a tenth of a second after it starts a hook
TASK_KEPT = 4000  # characters: far more than is shown, since half a secret would not be masked
CLAUDE, OWNER = "Claude", "You"

Entry = dict[str, Any]
Block = dict[str, Any]


class Call(NamedTuple):
    """What a hook knows of its call, whose id it is not told."""

    tool: str  # for a form, the server whose tool brought it up
    arguments: dict[str, Any]


class Recap(NamedTuple):
    turns: list[Any]  # of Turn, oldest first; a quoted type would start Python's compiler
    branch: str


def recap(path: str, count: int) -> Recap:
    turns: list[Turn] = []
    branch = ""
    for entry in _latest_first(path):
        branch = branch or str(entry.get("gitBranch") or "")
        if text := _speech(entry):
            speaker = CLAUDE if entry["type"] == "assistant" else OWNER
            turns.append({"speaker": speaker, "text": text})
        if len(turns) >= count:
            break
    return Recap(turns[:count][::-1], branch.removesuffix("HEAD"))


def task(path: str) -> str:
    """The first thing that the user asked for."""
    said = (_speech(entry) for entry in _earliest_first(path) if entry["type"] == "user")
    return next(filter(None, said), "")[:TASK_KEPT]


def latest_words(path: str) -> str:
    """What Claude said last."""
    said = (_speech(entry) for entry in _latest_first(path) if entry["type"] == "assistant")
    return next(filter(None, said), "")


def wait_for_call(path: str, call: Call) -> None:
    """Give the transcript a moment to reach this call."""
    sizes = set()

    def has_come() -> bool:
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        has_grown = size not in sizes
        sizes.add(size)
        return has_grown and _before(path, call) is not None

    system.wait_for(has_come, LAG, every=0.002)


def words_before(path: str, call: Call) -> str:
    """What Claude said just before this call, with no other call or message in between."""
    for entry, block in _before(path, call) or ():
        # The result of a parallel call can be written at any point.
        if block.get("type") not in ("thinking", "redacted_thinking", "tool_result"):
            return str(block.get("text", "")).strip() if entry["type"] == "assistant" else ""
    return ""


def _before(path: str, call: Call) -> Iterator[tuple[Entry, Block]] | None:
    """The blocks before this call, latest first, or None if it has yet to be written."""
    blocks = ((entry, block) for entry in _latest_first(path) for block in _blocks(entry)[::-1])
    finished = []
    for entry, block in blocks:
        if block.get("type") == "tool_result":
            finished.append(block.get("tool_use_id"))
        elif _is_call(block, call) and block.get("id") not in finished:
            return blocks
        elif entry["type"] == "user" and _speech(entry):
            break  # what is older belongs to another turn
    return None


def _is_call(block: Block, call: Call) -> bool:
    name, arguments = str(block.get("name")), block.get("input")
    return (
        block.get("type") == "tool_use"
        and (name == call.tool or name.startswith(f"mcp__{call.tool}__"))
        and isinstance(arguments, dict)
        # The client adds arguments of its own for a hook, such as the text of a plan.
        and all(_is_same(call.arguments.get(key, value), value) for key, value in arguments.items())
    )


def _is_same(told: Any, written: Any) -> bool:
    """A hook is told a relative path in full."""
    if isinstance(told, str) and isinstance(written, str) and os.path.isabs(told):
        told, written = told.replace(os.sep, "/"), written.replace(os.sep, "/")
        return bool(told == written or told.endswith("/" + written.removeprefix("./")))
    return bool(told == written)


def _speech(entry: Entry) -> str:
    """What Claude or the user said in it, if anything."""
    if entry.get("isMeta") or entry.get("isCompactSummary"):
        return ""
    texts = (str(block.get("text", "")) for block in _blocks(entry) if block.get("type") == "text")
    text = "\n\n".join(texts).strip()
    # Notices, commands and teammates' messages are written down as the user's too.
    is_notice = text.startswith(("<", "[Request interrupted")) or "<teammate-message " in text
    return "" if is_notice and entry["type"] == "user" else text


def _latest_first(path: str) -> Iterator[Entry]:
    return _entries(_last_lines(path)) if os.path.isfile(path) else iter(())


def _earliest_first(path: str) -> Iterator[Entry]:
    return _entries(_first_lines(path)) if os.path.isfile(path) else iter(())


def _last_lines(path: str) -> Iterator[bytes]:
    with suppress(OSError), open(path, "rb") as file:
        size, rest = file.seek(0, os.SEEK_END), b""
        for end in range(size, max(0, size - TAIL), -BLOCK):
            start = file.seek(max(0, end - BLOCK))
            rest, *lines = (file.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
        yield rest


def _first_lines(path: str) -> Iterator[bytes]:
    with suppress(OSError), open(path, "rb") as file:
        while line := file.readline(HEAD - file.tell()):
            yield line


def _entries(lines: Iterable[bytes]) -> Iterator[Entry]:
    for line in lines:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):  # cut short, or still being written
            continue
        match entry:
            case {"type": "user" | "assistant", "message": dict()} if not entry.get("isSidechain"):
                yield entry


def _blocks(entry: Entry) -> list[Block]:
    content = entry["message"].get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    return [block for block in blocks if isinstance(block, dict)]
