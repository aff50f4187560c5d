"""Sessions as the computer shows them: in `status`, on the dashboard and in `log --events`."""

from relay_fsm import registry
from relay_fsm.cli.status import Section
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.events import Entry
from relay_fsm.core.wording import age
from relay_fsm.journal.queries import Queries
from . import listing, rules, store
from . import machines as m
from .listing import Row
from .machines import Change, Step

_CHANGES = {
    Change.IDLED: "idle",
    Change.WORKED: "working",
    Change.BLOCKED: "blocked at a dialog",
    Change.STOP_ASKED: "asked to stop",
    Change.WOKEN: "took your words from the phone",
    Change.TYPED: "typed to, which lifts the stop",
}
_STEPS = {
    Step.FETCHED: "queued",
    Step.TAKEN: "taken by the session",
    Step.TOLD: "you were told how it ended",
}


def status(journal: Queries, now: float) -> Section:
    rows = _rows(journal, now)
    lines = [f"Sessions: {len(rows)}"] if rows else []
    for row in rows:
        lines.append(f"  {row.heading(now)}")
        if row.words:
            lines.append(f"    “{row.words}”")
    return Section(lines, {"sessions": [row._asdict() for row in rows]})


def card(journal: Queries, now: float) -> str:
    from relay_fsm.ui import cards  # it needs the dashboard's extra

    return cards.render(__package__, rows=_rows(journal, now), now=now, age=age)


def step(journal: Queries, entry: Entry) -> str:
    match event := entry.event:
        case m.SessionOpened(session):
            how = " by a script" if event.is_headless else ""
            where = " in the background" if event.is_background else ""
            return f"{_subject(journal, session)}: opened{how}{where}"
        case m.SessionChanged(session, change):
            return f"{_subject(journal, session)}: {_CHANGES.get(change, change)}"
        case m.Ordered(verb, session):
            about = f", for {_subject(journal, session)}" if session else ""
            return f"order {entry.seq}: /{verb} from the phone{about}"
        case m.OrderMoved(order, moved):
            return f"order {order}: {_STEPS.get(moved, moved)}"
    return ""


def _rows(journal: Queries, now: float) -> list[Row]:
    drivers = registry.drivers()
    return listing.rows(listing.live(journal, drivers, now), drivers)


def _subject(journal: Queries, session_id: str) -> str:
    """With the start of its id, since its name of the moment may since have gone to another."""
    session = store.session(journal, session_id)
    where = f" in {rules.one_word(session.project)}" if session and session.project else ""
    return f"session {snippet(session_id[:8], 80)}{where}"
