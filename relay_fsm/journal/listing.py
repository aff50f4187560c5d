"""The events that `log` lists, found without reading through a long journal."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple, get_args

from relay_fsm.core import events as e
from relay_fsm.core.events import Entry
from relay_fsm.core.prompt import Prompt
from relay_fsm.journal import history, search
from relay_fsm.journal.codec import NAMES, decode
from relay_fsm.journal.history import Filter
from relay_fsm.journal.queries import Queries
from relay_fsm.journal.texts import subject_of

_HEADLINES = ", ".join(f"'{NAMES[kind]}'" for kind in get_args(e.Ending | e.Faulted))
_OF_PROMPTS = "SELECT seq FROM events WHERE prompt IN (SELECT value FROM json_each(:ids))"
# It repeats the condition of the index `events_that_failed`.
_FAULTS = """SELECT seq FROM events WHERE type IN ('failed', 'faulted') AND type = 'faulted'
    AND time >= :since AND time < :until ORDER BY time DESC LIMIT :most"""
_FEW = 500  # prompts


class Line(NamedTuple):
    entry: Entry
    prompt: Prompt | None
    subject: str


class Listing(NamedTuple):
    """Its times are those of the events. Lines come oldest first, and no read is left open."""

    journal: Queries
    wanted: Filter
    every_event: bool  # otherwise only endings and faults

    def last(self, most: int, upto: int) -> Iterator[Line]:
        """The last lines up to that seq."""
        ids = self._prompts_with_last(most)
        after, upto = self._seqs_of_period(upto) if ids is None else (0, upto)
        return self._lines(after, upto, most, ids)

    def news(self, after: int, upto: int) -> Iterator[Line]:
        """The lines that the events between those seqs add."""
        if self.every_event or not self.wanted.verdict:
            return self._lines(after, upto, upto, None)
        # An answer counts only once it is taken, which is later than its line.
        sql = "SELECT prompt FROM events WHERE seq > ? AND seq <= ? AND type = 'taken'"
        taken = [id for (id,) in self.journal.db.execute(sql, (after, upto)).fetchall()]
        return self._lines(0, upto, upto, taken)

    def _prompts_with_last(self, most: int) -> list[str] | None:
        """None where matches are so common that reading back through the events is quicker."""
        journal, wanted = self.journal, self.wanted
        if not self.every_event:
            return history.latest_ended(journal, wanted, most) if any(wanted) else None
        # A prompt's steps come before and after its ending, so that may have been at any time.
        wanted = wanted._replace(since=None, until=None)
        if not any(wanted):
            return None
        if wanted.search:
            return list(history.searched(journal, wanted.search, "1", {}))
        ended = history.latest_ended(journal, wanted, _FEW)
        return [*ended, *(p.id for p in journal.open_prompts())] if len(ended) < _FEW else None

    def _seqs_of_period(self, upto: int) -> tuple[int, int]:
        """Times have no index, but they rise with the seq unless the clock was set back."""

        def time_of(seq: int) -> float:
            sql = "SELECT time FROM events WHERE seq <= ? ORDER BY seq DESC LIMIT 1"
            return float(self.journal.db.execute(sql, (seq,)).fetchall()[0][0])

        values, seqs = history.values_of(self.wanted), range(1, upto + 1)
        first, last = (bisect_left(seqs, values[end], key=time_of) for end in ("since", "until"))
        return first, last

    def _lines(self, after: int, upto: int, most: int, ids: list[str] | None) -> Iterator[Line]:
        sql = "SELECT seq, time, prompt, type, data FROM events WHERE seq = ?"
        for seq in self._seqs(after, upto, most, ids):
            if entry := decode(*self.journal.db.execute(sql, (seq,)).fetchall()[0]):
                prompt = self.journal.prompt(entry.prompt)
                subject = subject_of(self.journal, prompt) if prompt else ""
                if search.is_in(self.wanted.search or "", subject):
                    yield Line(entry, prompt, subject)

    def _seqs(self, after: int, upto: int, most: int, ids: list[str] | None) -> list[int]:
        wanted = self.wanted
        matches = " AND ".join(history.conditions(wanted).values()) or "1"
        sources = _OF_PROMPTS
        if _takes_faults(wanted):
            matches = f"{matches} OR type = 'faulted'"
            sources += f" UNION ALL SELECT seq FROM ({_FAULTS})"
        sql = f"""SELECT seq FROM events NOT INDEXED LEFT JOIN prompts ON prompts.id = events.prompt
            WHERE seq > :after AND seq <= :upto {"" if ids is None else f"AND seq IN ({sources})"}
            AND time >= :since AND time < :until
            AND (:every_event OR type IN ({_HEADLINES})) AND ({matches})
            ORDER BY seq DESC LIMIT :most"""
        values = history.values_of(wanted) | {
            "after": after,
            "upto": upto,
            "most": most,
            "ids": json.dumps(ids),
            "every_event": self.every_event,
        }
        return [seq for (seq,) in reversed(self.journal.db.execute(sql, values).fetchall())]


def _takes_faults(wanted: Filter) -> bool:
    """A fault belongs to no prompt, so it has only a time and the outcome `error`."""
    rest = wanted._replace(since=None, until=None, outcome=None)
    return wanted.outcome in (None, "error") and not any(rest)
