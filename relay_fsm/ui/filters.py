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
    "not": f"not {_WITHIN}",
    "gt": "{seconds} >= {end}",
    "gte": "{seconds} >= {start}",
    "lt": "{seconds} < {start}",
    "lte": "{seconds} < {end}",
}
_SEARCHES = ("contains", "startswith", "endswith", "like", "notlike", "glob")


class JournalFilters(Filters):  # type: ignore[misc]
    mistake = ""  # for the page to show

    def build_where_clauses(self, table: str) -> tuple[list[str], dict[str, Any]]:
        clauses, params = [], dict[str, Any]()
        for column, lookup, text in self.selections():
            if lookup not in self._filters_by_key:
                continue
            clause, value = self._clause(table, column, lookup, text.strip(), len(params))
            clauses.append(clause)
            for one in value if isinstance(value, list) else [] if value is None else [value]:
                params[f"p{len(params)}"] = one
        return clauses, params

    def _clause(
        self, table: str, column: str, lookup: str, text: str, number: int
    ) -> tuple[str, Any]:
        """With the values of its parameters, which are numbered from `number`."""
        clause, values = self._filters_by_key[lookup].where_clause(table, column, text, number)
        seconds = _SECONDS.get((table, column))
        if seconds and lookup in _SEARCHES:
            shown = "day" if column == "day" else f"datetime({seconds}, 'unixepoch', 'localtime')"
            return clause.replace(f'"{column}"', shown, 1), values
        is_stored_form = re.fullmatch(r"\d{9,}(\.\d*)?", text)
        if not seconds or lookup not in _COMPARISONS or is_stored_form:
            return clause, values
        try:
            start, end = _period(text)
        except ValueError as error:
            self.mistake = f"For {column}, {error}."
            return "0", None
        return _COMPARISONS[lookup].format(seconds=seconds, start=start, end=end), None


def _period(text: str) -> tuple[float, float]:
    now = time.time()
    start, end = dates.start_of(text, now), dates.end_of(text, now)
    return start, max(end, start + (60 if text.count(":") == 1 else 1))
