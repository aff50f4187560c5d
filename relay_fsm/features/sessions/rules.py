"""What the owner's words ask of a session, and which session they name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from relay_fsm.core import commands
from relay_fsm.core.commands import ABOUT_A_PROMPT
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.events import Standing
from relay_fsm.core.prompt import State, on_machine
from relay_fsm.core.routing import Remark
from relay_fsm.core.routing.doubts import picks
from relay_fsm.core.wording import about
from relay_fsm.core.words import gist
from .machines import Phase, Session, Verb

_COMMAND = re.compile(
    r"/(sessions|tell|stop|new|resume)(?:\??\s*\Z|\s+(\S+)\s*(.*))", re.IGNORECASE | re.DOTALL
)


MOVED_ON = "Not used: you have told it something since, or stopped it. Say what you mean in full."


class Refusal(Exception):
    """Its message is for the owner."""


class Call(NamedTuple):
    verb: Verb | None  # None asks for the list
    name: str = ""
    text: str = ""


class History(NamedTuple):
    """What bears on a reply to one of a session's turns."""

    has_notes: bool  # earlier words are still on their way to it
    has_moved_on: bool  # it has raised a prompt since that turn


def call_in(text: str) -> Call | None:
    if (match := _COMMAND.match(text.strip())) is None:
        return None
    verb, name, rest = match.groups("")
    if verb.lower() == "sessions":
        return Call(None)
    return Call(Verb(verb.lower()), name.rstrip(":,."), rest)


def verb_for(remark: Remark, session: Session, history: History, now: float) -> Verb | None:
    """What a reply to one of its prompts asks of the session. None leaves it to the prompt."""
    prompt, reply = remark.prompt, remark.reply
    if prompt is None:
        return None
    if remark.named and gist(remark.text) == "stop" and not remark.is_an_option:
        return Verb.STOP
    is_a_turn = prompt.standing is Standing.AFTER_TURN
    is_past_listen = is_a_turn and session.limits_replies and now >= prompt.deadline
    if is_past_listen or not session.listens:
        return None
    if reply.has_attachment:
        return Verb.TELL if reply.files else None
    if not is_a_turn or commands.read(remark.text, ABOUT_A_PROMPT):
        return None
    # The turn's own hook would neither lift a stop nor wait for earlier words.
    must_queue = session.is_held or history.has_notes
    if not picks(remark.text):
        return Verb.TELL if must_queue or not prompt.is_open else None
    # A yes, no or number means something only while the session still has that question in mind.
    is_overtaken = must_queue or session.woken >= prompt.opened
    if prompt.is_open and is_overtaken:
        raise Refusal(about(prompt, MOVED_ON))
    is_unanswered = prompt.state is State.TIMED_OUT and session.phase is Phase.IDLE
    return Verb.TELL if is_unanswered and not (is_overtaken or history.has_moved_on) else None


def names(sessions: Sequence[Session]) -> dict[str, str]:
    """By id: its project while that is unique, and otherwise with the start of its id."""

    def shortest(session: Session) -> str:
        base = _base(session)
        marked = (f"{base}-{session.id[:length]}" for length in range(3, len(session.id[:9])))
        unique = (name for name in (base, *marked) if named(name, sessions) == session)
        return next(unique, f"{base}-{session.id}")

    return {session.id: shortest(session) for session in sessions}


def named(name: str, sessions: Sequence[Session]) -> Session | None:
    """A name with the start of an id stays good when its project is unique again."""
    wanted = name.casefold()
    found = [
        session
        for session in sessions
        if wanted in (base := _base(session).casefold(), whole := f"{base}-{session.id.casefold()}")
        or (len(wanted) >= len(base) + 4 and whole.startswith(wanted))
    ]
    return found[0] if len(found) == 1 else None


def marked_name(session: Session) -> str:
    return f"{_base(session)}-{session.id[:3]}"


@lru_cache(256)
def one_word(name: str) -> str:
    return "-".join(snippet(name, 60).split())


def _base(session: Session) -> str:
    return on_machine(session.machine, one_word(session.project) or "session")
