"""Finding past prompts, and all that is known of one. `log`, `show` and the dashboard share it."""

from collections.abc import Iterator
from itertools import islice, starmap
from typing import Any, NamedTuple

from relay_fsm.core.events import Entry
from relay_fsm.core.explain import ALLOWING
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.prompt import BARE_DIALOG, OUTCOMES, REFUSALS, Prompt, Verdict
from relay_fsm.journal.codec import decode
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.texts import Texts, subject_of, texts_of

# The values that a filter can have.
KIND_CHOICES = (*KINDS, BARE_DIALOG)
OUTCOME_CHOICES = tuple(dict.fromkeys(("answered", "timed out", *OUTCOMES.values())))
VERDICT_CHOICES = {
    "allow": ALLOWING,
    "always": (Verdict.ALWAYS,),
    "deny": REFUSALS,
    "answer": (Verdict.ANSWER,),
    "reply": (Verdict.REPLY,),
}

_BATCH = 200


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
    rows = list(islice(_newest_first(journal, wanted, before), size + 1))
    return Page(rows[:size], rows[size - 1].prompt.id if len(rows) > size else None)


def story_of(journal: Queries, prompt: Prompt, with_more: bool = False) -> Story:
    sql = "SELECT seq, time, prompt, type, data FROM events WHERE prompt = ? ORDER BY seq"
    timeline = filter(None, starmap(decode, journal.db.execute(sql, (prompt.id,)).fetchall()))
    texts = texts_of(journal, prompt, with_more)
    return Story(prompt, subject_of(journal, prompt), texts, list(timeline))


def _newest_first(journal: Queries, wanted: Filter, before: str | None) -> Iterator[Row]:
    word = (wanted.search or "").casefold()
    while True:
        clauses, values = ["ended IS NOT NULL"], list[Any]()
        for clause, value in (
            ("ended >= ?", wanted.since),
            ("ended < ?", wanted.until),
            ("kind = ?", wanted.kind),
            ("project = ? COLLATE NOCASE", wanted.project),
            ("instr(session, ?) = 1", wanted.session),
            ("outcome = ?", wanted.outcome),
            ("(ended, number) < (SELECT ended, number FROM prompts WHERE id = ?)", before),
        ):
            if value:
                clauses.append(clause)
                values.append(value)
        if wanted.verdict:
            verdicts = VERDICT_CHOICES[wanted.verdict]
            clauses.append(
                f"taken AND NOT overruled AND verdict IN ({','.join('?' * len(verdicts))})"
            )
            values += verdicts
        if word:
            clauses.append("id IN (SELECT prompt FROM texts)")
        where = f"WHERE {' AND '.join(clauses)} ORDER BY ended DESC, number DESC LIMIT {_BATCH}"
        prompts = journal._prompts(where, *values)
        for prompt in prompts:
            if word in (subject := subject_of(journal, prompt)).casefold():
                yield Row(prompt, subject)
        if len(prompts) < _BATCH:
            return
        before = prompts[-1].id
