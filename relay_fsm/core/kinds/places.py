"""How a path is shown: as the file that it really is, and from the project's root if inside."""

from typing import NotRequired, TypedDict

from relay_fsm.core.display.paths import separator_of
from relay_fsm.core.display.safety import exact_name
from relay_fsm.core.display.text import Text, code, join, lines

OUTSIDE = "⚠ Outside the project"


class Place(TypedDict):
    """Where a path leads."""

    given: str
    real: str
    linked: bool
    outside: bool
    seeming: NotRequired[str]  # where it would lead if there were no links
    argument: NotRequired[str]  # the argument that is shown as this place


def _short(path: str, root: str) -> str:
    """From the root, if there is one and the path is inside it. Both are absolute and tidy."""
    slash = separator_of(root)
    if not (root and (path + slash).startswith(root + slash)):
        return path
    rest = path[len(root) + 1 :] or "."
    # Or `~/.ssh` in the project could pass for the one at home, and `+ x` for a line of a diff.
    is_plain = rest[0] in "._" or (rest[0].isascii() and rest[0].isalnum())
    is_like_a_drive = slash == "\\" and ":" in rest
    return rest if is_plain and not is_like_a_drive else f".{slash}{rest}"


def name(path: str, root: str) -> Text:
    return code(exact_name(_short(path, root)))


def remarks(place: Place, root: str) -> Text:
    """What follows a place that has been shown by its real path."""
    link = place.get("seeming", place["given"])
    return lines(
        OUTSIDE if place["outside"] else "",
        join("Through a link, as ", name(link, root)) if place["linked"] else "",
    )


def whereabouts(place: Place, root: str) -> Text:
    """For a path that has been shown as it was given, such as one in a command."""
    where = name(place["real"], root)
    if place["linked"]:
        where = join(code(exact_name(place["given"])), " leads through a link to ", where)
    return join(f"{OUTSIDE}: " if place["outside"] else "Real path: ", where)
