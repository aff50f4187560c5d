"""What the overview page shows: how things stand, and the figures behind its two charts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Any

from relay_fsm import registry
from relay_fsm.config import ConfigError, load
from relay_fsm.core.explain import route, span
from relay_fsm.core.prompt import State
from relay_fsm.core.wording import Mention, age, mute_status
from relay_fsm.desk.snapshot import snapshot
from relay_fsm.home import Home
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.reading import read_journal
from relay_fsm.journal.texts import texts_of
from relay_fsm.ui import settings

DAYS = 14
# From the bottom of a column up.
ENDINGS = {
    State.ANSWERED: "Answered on the phone",
    State.HANDED_BACK: "At the computer",
    State.TIMED_OUT: "Timed out",
    State.QUIETED: "Dropped",
    State.FAILED: "Failed",
}

LISTED = 20  # open prompts
LONGEST_TEXT = 4000  # characters
DAY = 86_400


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


@dataclass(frozen=True)
class OpenPrompt:
    mention: Mention
    age: str
    route: str
    text: str
    left_out: int  # characters


def present(home: Home) -> dict[str, Any]:
    now = SteadyClock(home)()
    with read_journal(home) as journal:
        seen = snapshot(home, journal)
        listed = sorted(seen.mentions, key=lambda mention: not mention.prompt.is_waiting)[:LISTED]
        prompts = [_open_prompt(journal, mention, now) for mention in listed]
        blocked = [_open_prompt(journal, mention, now) for mention in seen.blocked[:LISTED]]
        sql = "SELECT count(*) FROM failures WHERE time >= ?"
        [(failures,)] = journal.db.execute(sql, (now - DAY,)).fetchall()
    muted = mute_status(seen.muted_for) if seen.muted_for else ""
    context = {
        "seen": seen,
        "prompts": prompts,
        "blocked": blocked,
        "muted": muted,
        "failures": failures,
    }
    try:
        config = load(home, {})
    except ConfigError as error:
        return context | {"mistake": str(error)}
    with read_journal(home) as journal:
        context["cards"] = [f.card(home, config, journal, now) for f in registry.features()]
    return context | {
        "idle": config.idle,
        "fields": settings.fields(config),
        "others": settings.others(config),
    }


def whole(home: Home) -> dict[str, Any]:
    today = date.today()
    with read_journal(home) as journal:
        days, waited = outcomes(journal, today), waits(journal, today)
    tallest = max(day.counts.total() for day in days)
    figures = {"days": days, "tallest": tallest, "endings": ENDINGS, "waits": waited}
    return present(home) | figures


def _open_prompt(journal: Queries, mention: Mention, now: float) -> OpenPrompt:
    prompt = mention.prompt
    text = texts_of(journal, prompt).request or ""
    left_out = max(0, len(text) - LONGEST_TEXT)
    waited = age(now - prompt.opened)
    return OpenPrompt(mention, waited, route(prompt), text[:LONGEST_TEXT], left_out)
