"""Empty files that tell the shell launcher whether an event is worth starting Python for.

`run/session.ID` exists while that session has an unsettled prompt, and `run/away` while the switch
is on. They change only under the journal's lock.
"""

from collections.abc import Sequence
from pathlib import Path

from relay_fsm.core import events as e
from relay_fsm.core.prompt import Prompt
from relay_fsm.home import Home
from relay_fsm.journal.queries import Queries

Appended = Sequence[tuple[e.Event, Prompt | None]]


def add(home: Home, appended: Appended) -> None:
    for event, _ in appended:
        match event:
            case e.Opened(session=session) if session:
                _of_session(home, session).touch(mode=0o600)
            case e.Flagged(e.AWAY, True):
                (home.run / e.AWAY).touch(mode=0o600)


def remove(home: Home, journal: Queries, appended: Appended) -> None:
    for event, prompt in appended:
        if isinstance(event, e.Flagged) and not journal.flag(e.AWAY):
            (home.run / e.AWAY).unlink(missing_ok=True)
        may_be_the_last = isinstance(event, e.Ending | e.Settled) and prompt and prompt.settled
        if prompt and may_be_the_last and not journal.unsettled(prompt.session):
            _of_session(home, prompt.session).unlink(missing_ok=True)


def restore(home: Home, journal: Queries) -> None:
    wanted = {_of_session(home, p.session) for p in journal.live() if p.session and not p.settled}
    if journal.flag(e.AWAY):
        wanted.add(home.run / e.AWAY)
    present = {*home.run.glob("session.*"), *home.run.glob(e.AWAY)}
    for path in wanted - present:
        path.touch(mode=0o600)
    for path in present - wanted:
        path.unlink(missing_ok=True)


def _of_session(home: Home, session: str) -> Path:
    return home.run / f"session.{session}"
