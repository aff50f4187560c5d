"""Requests for permission, from an agent's commands and unified diffs."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import effects, paths

if TYPE_CHECKING:
    from relay_fsm.core.kinds.change import Change, Passage
    from relay_fsm.core.kinds.permission import Request
    from relay_fsm.core.kinds.places import Place

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")


def for_command(tool: str, command: str, cwd: str, project: str) -> "Request":
    request = _placed(
        tool, {}, paths.places_in("Bash", {"command": command}, cwd, project), project
    )
    request["command"] = command
    if cwd != project:
        request["folder"] = cwd
    return request


def for_changes(tool: str, changes: "Sequence[Change]", project: str) -> "Request":
    named = [path for change in changes for path in (change["path"], change.get("to")) if path]
    places = [p for path in named for p in paths.places_in(tool, {"path": path}, project, project)]
    for place in places:
        place.pop("argument", None)
    request = _placed(tool, {}, places, project)
    request["changes"] = list(changes)
    return request


def for_tool(tool: str, arguments: dict[str, Any], project: str) -> "Request":
    return _placed(tool, arguments, paths.places_in(tool, arguments, project, project), project)


def change_by_writing(path: str, content: str) -> "Change":
    """An agent may call it a new file although one is there. The path is absolute."""
    return effects.write(path, content, os.path.dirname(path))


def change_by_diff(path: str, verb: str, diff: str) -> "Change":
    """From one file's unified diff. A ValueError says that it cannot be shown faithfully."""
    return {"path": path, "verb": verb, "old": "", "new": "", "passages": list(_hunks(diff))}


def _placed(tool: str, arguments: dict[str, Any], places: "list[Place]", project: str) -> "Request":
    request: Request = {"tool": tool, "arguments": arguments, "places": places}
    if places and (root := paths.root_of(project)):
        request["root"] = root
        if worktree := paths.worktree_at(root):
            request["worktree"] = worktree
    return request


def _hunks(diff: str) -> "Iterator[Passage]":
    _, *hunks = re.split(r"(?m)^(?=@@ )", diff)
    if not hunks:
        raise ValueError("the diff has no hunk")
    for hunk in hunks:
        header, *rows = hunk.removesuffix("\n").split("\n")
        if (found := _HUNK.match(header)) is None:
            raise ValueError("a hunk has no header")
        old, new = _side(rows, "-"), _side(rows, "+")
        is_sound = all(row[:1] in " +-\\" for row in rows)
        if not is_sound or [len(old), len(new)] != [int(found[n] or 1) for n in (2, 3)]:
            raise ValueError("a hunk does not match its header")
        yield {"line": int(found[1]), "old": "".join(old), "new": "".join(new)}


def _side(rows: list[str], sign: str) -> list[str]:
    """A row that starts with a backslash says that the one before has no line break."""
    return [
        row[1:] + ("" if following.startswith("\\") else "\n")
        for row, following in zip(rows, [*rows[1:], ""], strict=False)
        if row[:1] in ("", " ", sign)
    ]
