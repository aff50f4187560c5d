"""A table's filters, which take a time as the page shows it and not as the journal stores it."""

# mypy: disable-error-code="import-untyped"

import re
import time
from typing import Any

from datasette.filters import Filters

from relay_fsm.journal import dates

_TIMES = {
    "prompts": ("opened", "dispatched", "completed", "sent", "settles", "ended"),
    "waiting": ("opened", "sent", "deadline"),
    "events": ("time",),
    "failures": ("time",),
    "requests": ("time",),
    "posts": ("submitted", "posted"),
    "sessions": ("since", "opened"),
    "session_states": ("opened", "since", "woken"),
    "session_orders": ("time",),
    "bridge_senders": ("elevated_until", "switched", "locked_until"),
    "bridge_turns": ("asked", "deadline", "ended"),
}
# The SQL that gives each of those columns, and those that hold text, in seconds since 1970.
_SECONDS = {
    **{(table, name): f'"{name}"' for table, names in _TIMES.items() for name in names},
    ("history", "ended"): "strftime('%s', ended, 'utc') + 0",
    ("history", "day"): "strftime('%s', day, 'utc') + 0",
    ("outcomes_by_day", "day"): "strftime('%s', day, 'utc') + 0",
    ("relay_log", "time"): "strftime('%s', time) + 0",
}
# What is typed names a period: a day, a minute or a second.
_WITHIN = "({seconds} >= {start} and {seconds} < {end})"
_COMPARISONS = {
    "exact": _WITHIN,
    "date": _WITHIN,
    "in": _WITHIN,
    "not": f"not {_WITHIN}",
    "notin": f"not {_WITHIN}",
    "gt": "{seconds} >= {end}",
    "gte": "{seconds} >= {start}",
    "lt": "{seconds} < {start}",
    "lte": "{seconds} < {end}",
}
_SEARCHES = ("contains", "startswith", "endswith", "like", "notlike", "glob")
_UNUSABLE = "give a number of up to 18 digits, or a list such as 1, 2, 3"


class JournalFilters(Filters):  # type: ignore[misc]
    mistake = ""  # for the page to show

    def build_where_clauses(self, table: str) -> tuple[list[str], dict[str, Any]]:
        clauses, params = [], dict[str, Any]()
        for column, lookup, text in self.selections():
            try:
                clause, values = self._clause(table, column, lookup, text.strip(), len(params))
            except ValueError as error:
                self.mistake = f"For {column}, {error}."
                return ["0"], {}
            clauses.append(clause)
            for value in values:
                params[f"p{len(params)}"] = value
        return clauses, params

    def human_description_en(self, extra: list[str] | None = None) -> str:
        """What JSON says of the filters."""
        return self.mistake or str(super().human_description_en(extra))

    def _clause(
        self, table: str, column: str, lookup: str, text: str, number: int
    ) -> tuple[str, list[Any]]:
        """With the values of its parameters, which are numbered from `number`."""
        clause, values = self._plain_clause(table, column, lookup, text, number)
        seconds = _SECONDS.get((table, column))
        if seconds and lookup in _SEARCHES:
            shown = "day" if column == "day" else f"datetime({seconds}, 'unixepoch', 'localtime')"
            return clause.replace(f'"{column}"', shown, 1), values
        is_stored_form = all(re.fullmatch(r"\d{9,}(\.\d*)?", str(value)) for value in values)
        if not seconds or lookup not in _COMPARISONS or is_stored_form:
            return clause, values
        periods = (_period(str(value)) for value in values)
        terms = (_COMPARISONS[lookup].format(seconds=seconds, start=a, end=b) for a, b in periods)
        return f"({(' or ' if lookup == 'in' else ' and ').join(terms)})", []

    def _plain_clause(
        self, table: str, column: str, lookup: str, text: str, number: int
    ) -> tuple[str, list[Any]]:
        """Datasette's own, which trusts the text to be a number or a list if it looks like one."""
        if lookup not in self._filters_by_key:
            raise ValueError("choose a comparison from the list")
        try:
            clause, value = self._filters_by_key[lookup].where_clause(table, column, text, number)
        except ValueError:
            raise ValueError(_UNUSABLE) from None
        values = value if isinstance(value, list) else [] if value is None else [value]
        if not all(map(_fits_sqlite, values)):
            raise ValueError(_UNUSABLE)
        return clause, values


def _fits_sqlite(value: object) -> bool:
    return abs(value) < 2**63 if isinstance(value, int) else not isinstance(value, list | dict)


def _period(text: str) -> tuple[float, float]:
    now = time.time()
    start, end = dates.start_of(text, now), dates.end_of(text, now)
    return start, max(end, start + (60 if text.count(":") == 1 else 1))
