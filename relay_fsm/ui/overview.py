"""What the overview page shows: how things stand."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from relay_fsm import registry
from relay_fsm.config import ConfigError, load
from relay_fsm.core.explain import route
from relay_fsm.core.wording import Mention, age, mute_status
from relay_fsm.desk.snapshot import snapshot
from relay_fsm.home import Home
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.reading import read_journal
from relay_fsm.journal.texts import texts_of
from relay_fsm.ui import charts, settings

LISTED = 20  # open prompts
LONGEST_TEXT = 4000  # characters
DAY = 86_400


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
        # With max(), SQLite takes `error` from the row that has the latest time.
        sql = "SELECT count(*), error, max(time) FROM failures WHERE time >= ?"
        [(failures, last_error, _)] = journal.db.execute(sql, (now - DAY,)).fetchall()
    muted = mute_status(seen.muted_for) if seen.muted_for else ""
    context = {
        "seen": seen,
        "prompts": prompts,
        "blocked": blocked,
        "muted": muted,
        "failures": failures,
        "last_error": last_error,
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
    with read_journal(home) as journal:
        figures = charts.figures(journal, date.today())
    return present(home) | figures


def _open_prompt(journal: Queries, mention: Mention, now: float) -> OpenPrompt:
    prompt = mention.prompt
    text = texts_of(journal, prompt).request or ""
    left_out = max(0, len(text) - LONGEST_TEXT)
    waited = age(now - prompt.opened)
    return OpenPrompt(mention, waited, route(prompt), text[:LONGEST_TEXT], left_out)
