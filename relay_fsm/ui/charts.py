"""The figures behind the overview's two charts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Any

from relay_fsm.core.prompt import State
from relay_fsm.journal.queries import Queries

DAYS = 14
UNCOUNTED = "uncounted"
# From the bottom of a column up.
ENDINGS = {
    State.ANSWERED: "Answered on the phone",
    UNCOUNTED: "Answer did not count",
    State.HANDED_BACK: "At the computer",
    State.TIMED_OUT: "Timed out",
    State.QUIETED: "Dropped",
    State.FAILED: "Failed",
}

_COUNTED = "taken AND NOT overruled"


@dataclass(frozen=True)
class Day:
    day: date
    counts: Counter[str]  # by key of ENDINGS


@dataclass(frozen=True)
class Wait:
    kind: str
    answered: int
    median: float


def figures(journal: Queries, today: date) -> dict[str, Any]:
    days = [_day(journal, today - timedelta(back)) for back in reversed(range(DAYS))]
    tallest = max(day.counts.total() for day in days)
    waits = _waits(journal, days[0].day)
    return {"days": days, "tallest": tallest, "endings": ENDINGS, "waits": waits}


def _day(journal: Queries, day: date) -> Day:
    rows = journal.db.execute(
        f"""SELECT CASE WHEN state = 'answered' AND NOT ({_COUNTED}) THEN ? ELSE state END, count(*)
        FROM prompts WHERE ended >= ? AND ended < ? GROUP BY 1""",
        (UNCOUNTED, _midnight(day), _midnight(day + timedelta(1))),
    ).fetchall()
    return Day(day, Counter(dict(rows)))


def _waits(journal: Queries, since: date) -> list[Wait]:
    sql = f"SELECT kind, waited FROM prompts WHERE ended >= ? AND {_COUNTED}"
    by_kind = defaultdict(list)
    for kind, waited in journal.db.execute(sql, (_midnight(since),)).fetchall():
        by_kind[kind].append(waited)
    found = (Wait(kind, len(times), median(times)) for kind, times in by_kind.items())
    return sorted(found, key=lambda wait: (-wait.answered, wait.kind))


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
