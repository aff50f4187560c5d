"""How values look on a page: the templates' filters, and the cells of Datasette's tables."""

# mypy: disable-error-code="import-untyped, untyped-decorator"

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from datasette import hookimpl
from markupsafe import Markup, escape

from relay_fsm.core import explain
from relay_fsm.core.display.row import one_line
from relay_fsm.core.prompt import place_of
from relay_fsm.journal.dates import readable
from relay_fsm.ui.failures import advice

# A query can give a time any name, so it is known by its value: nothing else in the journal is a
# real number between these, which are in 2001 and 2096.
_EARLIEST, _LATEST = 1e9, 4e9
_TIME_IN_JSON = re.compile(r'(?<![\w."])[123]\d{9}\.\d+(?![\w."])')
_UTC = re.compile(r"[23]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ")  # as relay.log has it
_PROMPT_IDS = {
    *((table, "id") for table in ("prompts", "waiting", "history")),
    *((table, "prompt") for table in ("events", "posts")),
}


def local_time(moment: float) -> Markup:
    html = Markup('<time title="{}">{}</time>')
    return html.format(moment, readable(moment))


def with_code(text: str) -> Markup:
    """Escaped, with what is between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def cell(value: object) -> Markup | None:
    """A value with its times made local and readable, or None if it has none."""
    match value:
        case float() if _EARLIEST < value < _LATEST:
            return local_time(value)
        case str() if _UTC.fullmatch(value):
            with suppress(ValueError):
                return local_time(datetime.fromisoformat(value).timestamp())
        case str() if value.startswith(("{", "[")) and _TIME_IN_JSON.search(value):
            return escape(_TIME_IN_JSON.sub(lambda found: readable(float(found[0])), value))
    return None


@hookimpl
def render_cell(value: object, column: str, table: str | None) -> Markup | None:
    if isinstance(value, str) and (table, column) in _PROMPT_IDS:
        return Markup('<a href="/prompt/{}">{}</a>').format(quote(value), value)
    if isinstance(value, str) and (table, column) == ("failures", "error"):
        html = Markup('<p class="advice">{} <small>{}</small></p>')
        return html.format(with_code(advice(value)), value)
    return cell(value)


FILTERS: dict[str, Callable[..., Any]] = {
    "advice": advice,
    "cell": cell,
    "local_time": local_time,
    "with_code": with_code,
    "caveat": explain.caveat,
    "decision": explain.decision,
    "heading": explain.title,
    "place": place_of,
    "one_line": one_line,
    "result": explain.result,
    "route": explain.route,
    "span": explain.span,
    "step": explain.step,
}
