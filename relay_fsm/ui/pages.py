"""The dashboard's own routes, and what it shows when any route fails."""

# mypy: disable-error-code="import-untyped, untyped-decorator"

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from datasette import hookimpl
from datasette.app import Datasette
from datasette.utils.asgi import NotFound, Request, Response
from datasette.views.base import DatasetteError
from datasette.views.database import DatabaseView

from relay_fsm.config import ConfigError
from relay_fsm.home import Home, HomeError
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.store import open_journal
from relay_fsm.journal.switches import set_away
from relay_fsm.ui import history, overview, settings
from relay_fsm.ui.explorer import LONGEST_QUERY, schema
from relay_fsm.ui.gate import Send

_TROUBLES = (ConfigError, HomeError, JournalError, OSError)
_ADVICE = "Run `relay-fsm doctor`."
_TOO_SLOW = f"That took over {LONGEST_QUERY} seconds. `relay-fsm sql` has no such limit."


class Pages:
    __name__ = "relay-fsm"  # Datasette lists its plugins by this

    def __init__(self, home: Home, datasette: Datasette) -> None:
        self._home = home
        self._datasette = datasette

    @hookimpl
    def register_routes(self) -> list[tuple[str, Callable[..., Any]]]:
        return [
            (r"^/$", self.overview),
            (r"^/now$", self.now),
            (r"^/away$", self.away),
            (r"^/timing$", self.timing),
            (r"^/history$", self.history),
            (r"^/prompt/(?P<id>[^/]+)$", self.prompt),
            (r"^/(?P<database>journal)(?P<format>)$", self.journal),  # as DatabaseView needs
        ]

    @hookimpl
    def handle_exception(
        self, request: Request, exception: Exception
    ) -> Awaitable[Response] | None:
        """A query that is refused comes back in the editor. Datasette's own would be a dead end."""
        if request.path.endswith(".json"):
            return None
        match exception:
            case DatasetteError(title="SQL Interrupted"):
                status, error = 400, _TOO_SLOW
            case DatasetteError():
                status, error = 400, exception.message
            case sqlite3.DatabaseError():
                status, error = 503, f"The journal cannot be read: {exception}. {_ADVICE}"
            case _:
                return None
        if request.path == "/journal" and (sql := request.args.get("sql")):
            names = (name for name in request.args if name != "sql" and not name.startswith("_"))
            typed = {
                "query": {"sql": sql},
                "named_parameter_values": {name: request.args[name] for name in names},
            }
            return self._render(request, "query.html", status, error=error, **typed)
        return self._render(
            request, "error.html", status, title="That cannot be shown", error=error
        )

    async def overview(self, request: Request) -> Response:
        return await self._overview(request, is_saved="saved" in request.args)

    async def now(self, request: Request) -> Response:
        """The part of the overview that keeps itself current."""
        return await self._show(request, "_now.html", overview.present)

    async def history(self, request: Request) -> Response:
        typed = {name: request.args[name] for name in request.args}
        return await self._show(request, "history.html", partial(history.listing, typed))

    async def prompt(self, request: Request) -> Response:
        def gather(home: Home) -> dict[str, Any]:
            if (found := history.one_prompt(unquote(request.url_vars["id"]), home)) is None:
                raise NotFound("There is no such prompt")
            return found

        return await self._show(request, "prompt.html", gather)

    async def journal(self, request: Request, send: Send) -> Response:
        """Datasette runs the queries. Its own front page would take sixty to list the tables."""
        if request.args.get("sql"):
            return await DatabaseView.as_view(self._datasette)(request, send)
        return await self._show(request, "editor.html", schema)

    async def away(self, request: Request) -> Response:
        if request.method != "POST":
            return Response.redirect("/")
        form = await request.post_vars()
        if form.get("away") not in ("on", "off"):
            return Response.text('"away" must be on or off.', 400)
        try:
            await asyncio.to_thread(self._switch, form["away"] == "on")
        except _TROUBLES as error:
            return await self._trouble(request, error)
        return Response.redirect("/", 303)

    async def timing(self, request: Request) -> Response:
        if request.method != "POST":
            return Response.redirect("/")
        form = await request.post_vars()
        # Only what was edited, so that a page left open undoes no change made elsewhere.
        edits = {
            key: text
            for key, text in form.items()
            if key != "csrftoken" and not key.startswith("was.") and text != form.get(f"was.{key}")
        }
        try:
            settings.change(self._home, edits)
        except settings.Refused as error:
            return await self._overview(request, 400, edits=edits, mistakes=error.mistakes)
        except _TROUBLES as error:
            return await self._overview(request, 400, edits=edits, refusal=str(error))
        return Response.redirect("/?saved#settings", 303)

    def _switch(self, on: bool) -> None:
        with open_journal(self._home) as journal, journal.write() as writer:
            set_away(writer, journal, on)

    async def _overview(self, request: Request, status: int = 200, **form: Any) -> Response:
        form = {"edits": {}, "mistakes": {}} | form
        return await self._show(request, "overview.html", overview.whole, status, **form)

    async def _show(
        self,
        request: Request,
        template: str,
        gather: Callable[[Home], dict[str, Any]],
        status: int = 200,
        **extras: Any,
    ) -> Response:
        try:
            context = await asyncio.to_thread(gather, self._home)
        except _TROUBLES as error:
            return await self._trouble(request, error)
        return await self._render(request, template, status, **context | extras)

    async def _trouble(self, request: Request, error: Exception) -> Response:
        title, advice = "The relay's files cannot be used", f"{error}. {_ADVICE}"
        return await self._render(request, "error.html", 503, title=title, error=advice)

    async def _render(
        self, request: Request, template: str, status: int, **context: Any
    ) -> Response:
        html = await self._datasette.render_template(template, context, request)
        return Response.html(html, status)
