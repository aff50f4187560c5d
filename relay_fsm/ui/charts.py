"""The figures behind the overview's two charts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import median

from relay_fsm.core.explain import span
from relay_fsm.core.machine import State
from relay_fsm.journal.queries import Queries

DAYS = 14
# From the bottom of a column up.
ENDINGS = {
    State.ANSWERED: "Answered on the phone",
    State.HANDED_BACK: "At the computer",
    State.TIMED_OUT: "Timed out",
    State.QUIETED: "Dropped",
    State.FAILED: "Failed",
}


@dataclass(frozen=True)
class Day:
    day: date
    counts: Counter[str]  # by end state


@dataclass(frozen=True)
class Wait:
    kind: str
    answered: int
    median: float

    @property
    def words(self) -> str:
        return span(self.median)


def outcomes(journal: Queries, today: date) -> list[Day]:
    rows = journal.db.execute(
        """SELECT date(ended, 'unixepoch', 'localtime'), state, count(*) FROM prompts
        WHERE ended >= ? GROUP BY 1, 2""",
        (_start(today),),
    ).fetchall()
    days = (today - timedelta(back) for back in reversed(range(DAYS)))
    return [Day(day, Counter({s: n for d, s, n in rows if d == day.isoformat()})) for day in days]


def waits(journal: Queries, today: date) -> list[Wait]:
    sql = "SELECT kind, waited FROM prompts WHERE ended >= ? AND state = 'answered' ORDER BY kind"
    by_kind = defaultdict(list)
    for kind, waited in journal.db.execute(sql, (_start(today),)).fetchall():
        by_kind[kind].append(waited)
    found = (Wait(kind, len(times), median(times)) for kind, times in by_kind.items())
    return sorted(found, key=lambda wait: -wait.answered)


def _start(today: date) -> float:
    return datetime.combine(today - timedelta(DAYS - 1), time()).timestamp()
