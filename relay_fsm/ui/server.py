"""Serving the dashboard: the gate in front of every route, and its own pages."""

# mypy: disable-error-code="import-untyped"

# mypy: disable-error-code="import-untyped"
import asyncio
import secrets

# mypy: disable-error-code="import-untyped"
import socket
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import uvicorn
from datasette import hookimpl
from datasette.app import Datasette
from datasette.plugins import DEFAULT_PLUGINS, pm
from datasette.utils.asgi import Request, Response

from relay_fsm.config import ConfigError
from relay_fsm.home import Home, HomeError
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.store import open_journal
from relay_fsm.journal.switches import set_away
from relay_fsm.ui import overview, settings
from relay_fsm.ui.explorer import VIEWS, explorer, script_hashes

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

LARGEST_FORM = 10_000  # bytes
SIGN_IN = (
    "Open the link that `relay-fsm ui` printed. It works once, so if it has been used, "
    "end that command and run it again."
)

_TROUBLES = (ConfigError, HomeError, JournalError, OSError)


class Gate:
    def __init__(self, app: App, port: int, script_hashes: Sequence[str]) -> None:
        self._app = app
        self._hosts = [
            name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")
        ]
        self._token: str | None = secrets.token_urlsafe(32)
        self._session = secrets.token_urlsafe(32)
        self._cookie = f"relay_fsm_{port}"  # a host's ports share its cookies
        self.link = f"http://{self._hosts[0]}/?token={self._token}"
        scripts = " ".join(("'self'", *(f"'sha256-{digest}'" for digest in script_hashes)))
        self._headers = {
            b"content-security-policy": (
                f"default-src 'none'; script-src {scripts}; style-src 'self' 'unsafe-inline'; "
                "img-src 'self' data:; connect-src 'self'; form-action 'self'; "
                "base-uri 'none'; frame-ancestors 'none'"
            ).encode(),
            b"cache-control": b"no-store",
            b"cross-origin-opener-policy": b"same-origin",
            b"cross-origin-resource-policy": b"same-origin",
            b"referrer-policy": b"same-origin",
            b"x-content-type-options": b"nosniff",
        }

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                kept = [(k, v) for k, v in message["headers"] if k.lower() not in self._headers]
                message = message | {"headers": [*kept, *self._headers.items()]}
            await send(message)

        scope = self._without_other_cookies(scope)
        if response := self._intercept(Request(scope, receive)):
            await response.asgi_send(send_guarded)
        else:
            await self._app(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        """The gate's own response, or None to let the request through."""
        host = request.headers.get("host")
        if host not in self._hosts:  # another site's name, pointed at this address
            return Response.text(f"The dashboard answers only as {self._hosts[0]}.", 403)
        is_signed_in = _same(request.cookies.get(self._cookie, ""), self._session)
        if request.method == "GET" and request.path == "/" and "token" in request.args:
            return Response.redirect("/") if is_signed_in else self._sign_in(request.args["token"])
        if not is_signed_in:
            return Response.text(SIGN_IN, 403)
        if request.method not in ("GET", "HEAD"):
            # Datasette checks the form's token too. This stops a page on another local port.
            if request.headers.get("origin") != f"http://{host}":
                return Response.text("Changes come only from the dashboard's own page.", 403)
            if not 0 < int(request.headers.get("content-length", 0)) <= LARGEST_FORM:
                return Response.text("That form is empty or too large.", 400)
        if request.path.endswith(".csv"):  # Datasette's could hold formulas
            return Response.text("For CSV that is safe to open, use `relay-fsm sql --csv`.", 404)
        return None

    def _sign_in(self, token: str) -> Response:
        if self._token is None or not _same(token, self._token):
            return Response.text(SIGN_IN, 403)
        self._token = None
        response = Response.redirect("/")
        response.set_cookie(self._cookie, self._session, httponly=True, samesite="strict")
        return response

    def _without_other_cookies(self, scope: Message) -> Message:
        """Another local server's oddly written cookie would make Datasette drop them all."""
        ours = (f"{self._cookie}=".encode(), b"ds_csrftoken=")
        cookies = map(bytes.strip, dict(scope["headers"]).get(b"cookie", b"").split(b";"))
        kept = b"; ".join(cookie for cookie in cookies if cookie.startswith(ours))
        others = [header for header in scope["headers"] if header[0] != b"cookie"]
        return scope | {"headers": [*others, (b"cookie", kept)]}


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Pages:
    __name__ = "relay-fsm"  # Datasette lists its plugins by this

    def __init__(self, home: Home, datasette: Datasette) -> None:
        self._home = home
        self._datasette = datasette

    @hookimpl  # type: ignore[untyped-decorator]
    def register_routes(self) -> list[tuple[str, Callable[..., Any]]]:
        return [
            (r"^/$", self.overview),
            (r"^/now$", self.now),
            (r"^/away$", self.away),
            (r"^/timing$", self.timing),
        ]

    async def overview(self, request: Request) -> Response:
        is_saved = "saved" in request.args
        return await self._render(request, "overview.html", overview.whole, is_saved=is_saved)

    async def now(self, request: Request) -> Response:
        """The part of the overview that keeps itself current."""
        return await self._render(request, "_now.html", overview.present)

    async def away(self, request: Request) -> Response:
        if request.method != "POST":
            return Response.redirect("/")
        form = await request.post_vars()
        if form.get("away") not in ("on", "off"):
            return Response.text('"away" must be on or off.', 400)
        try:
            await asyncio.to_thread(self._switch, form["away"] == "on")
        except _TROUBLES as error:
            return Response.text(f"The switch was not changed: {error}", 503)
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
        except _TROUBLES as error:
            refusal = {"refusal": str(error), "edits": edits}
            return await self._render(request, "overview.html", overview.whole, 400, **refusal)
        return Response.redirect("/?saved#settings", 303)

    def _switch(self, on: bool) -> None:
        with open_journal(self._home) as journal, journal.write() as writer:
            set_away(writer, journal, on)

    async def _render(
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
            return Response.text(f"{error}. Run `relay-fsm doctor`.", 503)
        context = {"views": VIEWS, "edits": {}} | context | extras
        return Response.html(
            await self._datasette.render_template(template, context, request), status
        )


def serve(home: Home, listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Serve on a socket that is listening already, so the link works as soon as it is announced."""
    # A Datasette plugin that happens to be installed could write, or load from the network.
    for name, plugin in pm.list_name_plugin():
        if name not in DEFAULT_PLUGINS:
            pm.unregister(plugin)
    # With rich, Datasette would print every local variable for each error, even a mistyped query.
    pm.get_plugin("datasette.handle_exception").rich = None
    datasette = explorer(home)
    pm.register(Pages(home, datasette))
    gate = Gate(datasette.app(), listener.getsockname()[1], script_hashes(datasette))
    config = uvicorn.Config(
        gate,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_level="warning",  # an access log would hold the token
        timeout_graceful_shutdown=2,
    )
    announce(gate.link)
    uvicorn.Server(config).run([listener])
