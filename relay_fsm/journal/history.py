"""Finding past prompts, and all that is known of one. `log`, `show` and the dashboard share it."""

import math
from collections.abc import Iterator
from itertools import islice, starmap
from typing import Any, NamedTuple

from relay_fsm.core.events import Entry
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.prompt import APPROVALS, BARE_DIALOG, OUTCOMES, REFUSALS, Prompt, Verdict
from relay_fsm.journal import search
from relay_fsm.journal.codec import decode
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.texts import Texts, subject_of, texts_of

# The values that a filter can have.
KIND_CHOICES = (*KINDS, BARE_DIALOG)
OUTCOME_CHOICES = tuple(dict.fromkeys(("answered", "timed out", *OUTCOMES.values())))
VERDICT_CHOICES = {
    "allow": APPROVALS,
    "always": (Verdict.ALWAYS,),
    "deny": REFUSALS,
    "answer": (Verdict.ANSWER,),
    "reply": (Verdict.REPLY,),
}

# For each filter but the search, its condition on `prompts`. Each has an index, `ended_by_NAME`.
_CONDITIONS = {
    "session": "session >= :session AND session < :session || char(0x10FFFF)",
    "project": "project = :project COLLATE NOCASE",
    "verdict": "verdict IN ('{verdicts}') AND taken AND NOT overruled",
    "outcome": "outcome = :outcome",
    "kind": "kind = :kind",
}
# A project as `log` shows that of a joined machine. The first half is for the index.
_PLACE = """project COLLATE NOCASE IN (:project, substr(:project, instr(:project, ':') + 1))
    AND :project COLLATE NOCASE IN (project, machine || ':' || project)"""
_LATEST_FIRST = "ORDER BY ended DESC, number DESC"
_SAMPLE = 100  # prompts


class Filter(NamedTuple):
    """Which prompts are wanted. What is None or empty leaves none out."""

    since: float | None = None  # it ended then or later; see `dates`
    until: float | None = None  # it ended before then
    kind: str | None = None
    project: str | None = None  # in any case
    session: str | None = None  # the start of its id
    outcome: str | None = None
    verdict: str | None = None  # a key of VERDICT_CHOICES; only an answer that counted matches
    search: str | None = None  # a part of its subject, in any case


class Row(NamedTuple):
    prompt: Prompt
    subject: str  # masked and on one line; empty once its text is erased


class Page(NamedTuple):
    rows: list[Row]
    older: str | None  # the `before` of the next page, if there is one


class Story(NamedTuple):
    """With `explain`, which has the words for the prompt and its steps, all that `show` says."""

    prompt: Prompt
    subject: str
    texts: Texts
    timeline: list[Entry]


def page(journal: Queries, wanted: Filter, size: int = 50, before: str | None = None) -> Page:
    """Ended prompts, the latest ending first. `before` is the id of the last one already seen."""
    ids = latest_ended(journal, wanted, size + 1, before)
    prompts = filter(None, map(journal.prompt, ids[:size]))
    rows = [Row(prompt, subject_of(journal, prompt)) for prompt in prompts]
    return Page(rows, ids[size - 1] if len(ids) > size else None)


def story_of(journal: Queries, prompt: Prompt, with_more: bool = False) -> Story:
    sql = "SELECT seq, time, prompt, type, data FROM events WHERE prompt = ? ORDER BY seq"
    timeline = filter(None, starmap(decode, journal.db.execute(sql, (prompt.id,)).fetchall()))
    texts = texts_of(journal, prompt, with_more)
    return Story(prompt, subject_of(journal, prompt), texts, list(timeline))


def latest_ended(
    journal: Queries, wanted: Filter, most: int, before: str | None = None
) -> list[str]:
    """The ids of a page."""
    values, period = values_of(wanted) | {"most": most}, "ended >= :since AND ended < :until"
    if before:
        sql = "SELECT ended, number FROM prompts WHERE id = ? AND ended IS NOT NULL"
        [(ended, number)] = journal.db.execute(sql, (before,)).fetchall() or [(0, 0)]
        # An index is read from one upper limit, so the two must become one.
        until = min(values["until"], math.nextafter(ended, math.inf))
        values |= {"until": until, "ended": ended, "number": number}
        period += " AND (ended != :ended OR number < :number)"
    terms = conditions(wanted)
    where = " AND ".join([period, *terms.values()])
    if wanted.search:
        return list(islice(searched(journal, wanted.search, where, values), most))
    index = _narrowest_index(journal, terms, period, values)
    sql = f"SELECT id FROM prompts INDEXED BY {index} WHERE {where} {_LATEST_FIRST} LIMIT :most"
    return [id for (id,) in journal.db.execute(sql, values).fetchall()]


def searched(journal: Queries, word: str, where: str, values: dict[str, Any]) -> Iterator[str]:
    """The ids of the prompts that meet the condition and have the word in their subject."""
    sql = f"""SELECT id FROM texts CROSS JOIN prompts ON id = texts.prompt
        WHERE {search.MAY_MATCH} AND {where} {_LATEST_FIRST}"""
    rows = journal.db.execute(sql, values | {"letters": search.letters_of(word)}).fetchall()
    prompts = filter(None, starmap(journal.prompt, rows))
    return (prompt.id for prompt in prompts if search.is_in(word, subject_of(journal, prompt)))


def conditions(wanted: Filter) -> dict[str, str]:
    """In SQL, by name, all that it asks of a prompt besides the time and the search."""
    verdicts = "', '".join(VERDICT_CHOICES.get(wanted.verdict or "", ()))
    asked = (name for name in _CONDITIONS if getattr(wanted, name))
    terms = {name: _CONDITIONS[name].format(verdicts=verdicts) for name in asked}
    return terms | {"project": _PLACE} if ":" in (wanted.project or "") else terms


def values_of(wanted: Filter) -> dict[str, Any]:
    until = math.inf if wanted.until is None else wanted.until
    return wanted._asdict() | {"since": wanted.since or 0, "until": until}


def _narrowest_index(
    journal: Queries, terms: dict[str, str], period: str, values: dict[str, Any]
) -> str:
    """SQLite cannot tell a rare value from a common one. The rarest reaches furthest back."""

    def reach(name: str) -> float:
        sql = f"""SELECT ended FROM prompts INDEXED BY ended_by_{name}
            WHERE {period} AND {terms[name]} ORDER BY ended DESC LIMIT 1 OFFSET {_SAMPLE}"""
        return max((ended for (ended,) in journal.db.execute(sql, values).fetchall()), default=0.0)

    names = sorted(terms, key=reach) if len(terms) > 1 else list(terms)
    return f"ended_by_{names[0]}" if names else "prompts_by_end"
