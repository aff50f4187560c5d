"""Where a tool's paths really lead. The client's dialog says this, and its payload does not."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from relay_fsm.adapters.system import is_safe_to_follow

if TYPE_CHECKING:
    from relay_fsm.core.kinds.places import Place

SHELLS = ("Bash", "PowerShell")  # the tools that run a command
MOST_PATHS = 200
LONGEST_PATH = 4096

_NAMES_A_PATH = r"(?i)(?:path|file|filename|dir|directory|folder|cwd|source|destination)s?\Z"
_IS_A_PATH = ("file_path", "notebook_path", "path")  # for certain, in the client's own tools


def places_in(tool: str, tool_input: dict[str, Any], cwd: str, project: str) -> "list[Place]":
    """The file or folder that a tool works on, and each other path that is not what it seems."""
    project = project or cwd
    if tool in SHELLS:
        return _places_of_command(str(tool_input.get("command")), cwd, project)
    paths = list(islice(_named_paths(tool_input), MOST_PATHS))
    if tool.startswith("mcp__"):
        # A server's path may be on another machine, or no file's at all.
        return _surprises([path for path in paths if _could_be_here(path, cwd)], cwd, project)
    places: list[Place] = [
        {**_place(path, cwd, project, tidied=True), "argument": name}
        for name in _IS_A_PATH
        if isinstance(path := tool_input.get(name), str)
        and path
        and _is_possible(_absolute(path, cwd))
    ]
    others = [path for path in paths if all(path != place["given"] for place in places)]
    return places + _surprises(others, cwd, project, tidied=True)


def root_of(project: str) -> str:
    """The folder that paths are shown from, if any.

    Not one that holds the home folder, or `.ssh/config` would pass for some project's own file.
    """
    if not project:
        return ""
    root = os.path.realpath(project)
    return "" if _is_within(os.path.realpath(os.path.expanduser("~")), root) else root


def worktree_at(root: str) -> str:
    """Git's name for it, if it is a worktree. Its files have the same paths as its repository's."""
    return os.path.basename(_worktree_record(root))


def repository_of(folder: str) -> str:
    """If the folder is a worktree."""
    store = os.path.dirname(os.path.dirname(_worktree_record(folder)))
    is_hidden = os.path.basename(store).startswith(".")
    return os.path.dirname(store) if is_hidden else store.removesuffix(".git")


def _worktree_record(folder: str) -> str:
    """A worktree's `.git` is a file that says `gitdir: REPOSITORY/.git/worktrees/NAME`."""
    pointer = os.path.join(folder, ".git")
    if not (os.path.isfile(pointer) and os.access(pointer, os.R_OK)):
        return ""
    with open(pointer, encoding="utf-8", errors="replace") as file:
        target = file.readline(LONGEST_PATH).removeprefix("gitdir:").strip()
    record = os.path.normpath(os.path.join(folder, target))
    # A submodule's points elsewhere.
    return record if os.path.basename(os.path.dirname(record)) == "worktrees" else ""


def file_at(path: str, cwd: str) -> str:
    """The file that the client's own tools mean. They drop `..` before they follow any link."""
    return os.path.realpath(_absolute(path, cwd))


def _places_of_command(command: str, cwd: str, project: str) -> "list[Place]":
    folder = [_place(cwd, cwd, project)] if cwd != project and _is_possible(cwd) else []
    # Any word may be a path. Only one that seems to stay in the project, and leaves, is news.
    words = re.findall(r"""[^\s;&|<>()="'`]+""", command[:20_000])
    paths = [word for word in words[1:] if _is_within(_absolute(word, cwd), project)]
    return folder + [place for place in _surprises(paths, cwd, project) if place["outside"]]


def _surprises(paths: list[str], cwd: str, project: str, tidied: bool = False) -> "list[Place]":
    possible = islice(dict.fromkeys(filter(_is_possible, paths)), MOST_PATHS)
    places = (_place(path, cwd, project, tidied) for path in possible)
    return [p for p in places if p["linked"] or p["outside"] or ".." in _names(p["given"])]


def _place(given: str, cwd: str, project: str, tidied: bool = False) -> "Place":
    if not is_safe_to_follow(given, cwd):
        return {"given": given, "seeming": given, "real": given, "linked": False, "outside": True}
    root, seeming = os.path.realpath(project), _absolute(given, cwd)
    real = os.path.realpath(seeming if tidied else _joined(given, cwd))
    if _is_within(seeming, project):  # a link above the project is the owner's own
        seeming = os.path.normpath(os.path.join(root, os.path.relpath(seeming, project)))
    linked, outside = _names(real) != _names(seeming), not _is_within(real, root)
    return {"given": given, "seeming": seeming, "real": real, "linked": linked, "outside": outside}


def _named_paths(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_paths(item, key)
    elif isinstance(value, list):
        for item in value[:MOST_PATHS]:
            yield from _named_paths(item, name)
    elif isinstance(value, str) and name != "new_source" and re.search(_NAMES_A_PATH, name):
        yield value


def _is_possible(path: str) -> bool:
    return 0 < len(path) <= LONGEST_PATH and not re.search("[\0\ud800-\udfff]", path)


def _could_be_here(path: str, cwd: str) -> bool:
    if not is_safe_to_follow(path, cwd):
        return False
    drive, rest = os.path.splitdrive(_absolute(path, cwd))
    top = drive + os.sep.join(rest.split(os.sep)[:2])
    return _is_possible(path) and os.path.lexists(top)


def _joined(path: str, cwd: str) -> str:
    is_at_home = path == "~" or path.startswith(("~/", f"~{os.sep}"))
    return os.path.join(cwd, os.path.expanduser("~") + path[1:] if is_at_home else path)


def _absolute(path: str, cwd: str) -> str:
    return os.path.normpath(_joined(path, cwd))


def _is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _names(path: str) -> list[str]:
    """As the system compares them."""
    return os.path.normcase(path).split(os.sep)
