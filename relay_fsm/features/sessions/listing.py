"""What each session is doing, for the chat, `status` and the dashboard alike."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relay_fsm.core.display.safety import snippet
from relay_fsm.core.wording import age
from relay_fsm.journal.queries import Queries
from . import machines, rules, store
from .driver import Driver, Look
from .machines import SESSION, Change, Phase, Session, SessionChanged

WORDS_SHOWN = 100  # characters

_SEEN = {
    Phase.IDLE: Change.IDLED,
    Phase.WORKING: Change.WORKED,
    Phase.BLOCKED: Change.BLOCKED,
    Phase.CLOSED: Change.CLOSED,
}


class Row(NamedTuple):
    name: str
    session: str
    state: Phase
    since: float
    words: str

    def heading(self, now: float) -> str:
        return f"{self.name}: {self.state} for {age(now - self.since)}"


def news_of(session: Session, drivers: Mapping[str, Driver]) -> SessionChanged | None:
    """What its client shows, and the journal has yet to."""
    if session.machine:
        return None  # it reports for itself
    driver = drivers.get(session.client)  # only a newer version may know it
    look = driver.look(session) if driver else Look(Phase.CLOSED)
    if look is None or (phase := SESSION.target(session.phase, _SEEN[look.phase])) is None:
        return None
    # A whole turn can pass between two looks.
    is_news = phase is not session.phase or look.since > session.since
    return SessionChanged(session.id, _SEEN[look.phase], look.since) if is_news else None


def as_it_is(session: Session, drivers: Mapping[str, Driver], now: float) -> Session | None:
    """None if it has closed."""
    if session.phase is not Phase.CLOSED and (news := news_of(session, drivers)):
        session = machines.changed(session, news, now)
    return None if session.phase is Phase.CLOSED else session


def live(journal: Queries, drivers: Mapping[str, Driver], now: float) -> list[Session]:
    """As they are now, whether or not a desk has been looking."""
    return list(filter(None, (as_it_is(one, drivers, now) for one in store.live(journal))))


def latest_words(session: Session, drivers: Mapping[str, Driver]) -> str:
    driver = None if session.machine else drivers.get(session.client)
    return snippet(driver.latest_words(session), WORDS_SHOWN) if driver else ""


def rows(
    sessions: Sequence[Session], drivers: Mapping[str, Driver], reported: Mapping[str, str] = {}
) -> list[Row]:
    """`reported` has the latest words of those that are on other machines."""

    def words(session: Session) -> str:
        return snippet(reported.get(session.id, ""), WORDS_SHOWN) or latest_words(session, drivers)

    names = rules.names(sessions)
    return [Row(names[one.id], one.id, one.phase, one.since, words(one)) for one in sessions]
