"""What a session is called on the phone.

A label is kept for good, so it tells sessions apart only by a mark such as `#6c1`. A name is the
user's text: it is stored where it can be erased, and takes the mark's place when a label is shown.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypedDict
from zlib import crc32

import regex

from relay_fsm.core.display.masking import MASK
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.prompt import Prompt, on_machine

NAME_SHOWN = 32  # characters

# With no brackets, quotes or symbols, a name cannot close its own quotes or look like a receipt.
_NOT_IN_A_NAME = regex.compile(r"[^\p{L}\p{M}\p{N}'’_./+,…‹›-]+")
_MADE_ID = regex.compile(r"[0-9a-f]{8}\.(\w+)\.")
_MASK_OR_TAG = regex.compile(
    rf"{MASK[:-1]}[ \d]*›?|(?<!‹U\+)\b(?![a-f]+\b|\d+\b)[a-f\d]{{4}}\b", regex.IGNORECASE
)


class Title(TypedDict):
    """A session's name or task, as its client has it."""

    text: str
    is_chosen: bool  # by the user, as its name


class Naming(NamedTuple):
    """The name that a prompt was given, and the title that it came with."""

    name: str  # empty if its mark was shown
    title: Title | None


class Sighting(NamedTuple):
    """A session of the same project, with a label that it has had."""

    session: str
    label: str  # empty for a prompt that has not left the computer


def session_id(program: str, own_id: str) -> str:
    """For an agent whose own ids all begin alike, since marks and names go by the beginning."""
    return f"{crc32(own_id.encode()):08x}.{program}.{regex.sub(r'[^A-Za-z0-9_-]', '', own_id)}"[
        :100
    ]


def label(prompt: Prompt, seen: Sequence[Sighting] = ()) -> str:
    """The project, with what tells this session from the others that were seen there.

    A branch is no part of it: sessions in one folder share theirs, and any of them can change it.
    """
    alike = [one for one in seen if _program(one.session) == _program(prompt.session)]
    marks = [_mark(prompt.session)] if prompt.session and _needs_mark(prompt.session, alike) else []
    if prompt.program and len(alike) < len(seen):
        marks.append(snippet(prompt.program.replace("_", " "), 30))
    if prompt.agent:
        marks.append(f"{snippet(prompt.agent_type, 30)} subagent".strip())
    name = on_machine(prompt.machine, snippet(prompt.project, 40) or "The agent")
    return f"{name} ({', '.join(marks)})" if marks else name


def is_marked(label: str, session: str) -> bool:
    return f"({_mark(session)}" in label


def with_name(label: str, session: str, name: str) -> str:
    return label.replace(f"({_mark(session)}", f"(“{name}”", 1) if name else label


def name_for(title: Title | None, before: Naming | None, taken: Iterable[str]) -> str:
    """A session keeps its name until the user renames it. Empty if it has none of its own."""
    if before and not (title and title["is_chosen"] and title != before.title):
        name = before.name
    else:
        name = as_name(title["text"]) if title else ""
    return "" if _look(name) in {"", *map(_look, taken)} else name


@lru_cache(4096)
def _program(session: str) -> str:
    """Empty unless `session_id` made it."""
    made = _MADE_ID.match(session)
    return made[1] if made else ""


def as_name(text: str) -> str:
    line = _NOT_IN_A_NAME.sub(" ", snippet(text, 4 * NAME_SHOWN)).strip()
    if len(line) > NAME_SHOWN:
        line = f"{line[:NAME_SHOWN].rsplit(' ', 1)[0].rstrip('.,…')}…"
    return _MASK_OR_TAG.sub("…", line)


def _look(name: str) -> str:
    """What two names must differ in to be told apart at a glance."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _needs_mark(session: str, seen: Sequence[Sighting]) -> bool:
    """A session keeps the label that it first had, unless another has the same."""
    marked = {one.session for one in seen if is_marked(one.label, one.session)}
    unmarked = {one.session for one in seen if one.label} - marked
    rivals = unmarked if session in unmarked else {one.session for one in seen}
    return session in marked or bool(rivals - {session})


@lru_cache(4096)  # each label asks for that of every neighbour
def _mark(session: str) -> str:
    return f"#{snippet(session[:3], 30)}"  # three, so it is not taken for a tag
