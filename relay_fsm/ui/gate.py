"""The gate in front of every route: signing in, and the headers that confine a page."""

# mypy: disable-error-code="import-untyped"

import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from datasette.app import Datasette
from datasette.utils.asgi import Request, Response

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

LARGEST_FORM = 10_000  # bytes

_HEADERS = {
    b"content-security-policy": (
        b"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        b"img-src 'self' data:; connect-src 'self'; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'"
    ),
    b"cache-control": b"no-store",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
}


class Gate:
    def __init__(self, datasette: Datasette, port: int, token: str) -> None:
        self._app = datasette.app()
        self._templates = datasette.jinja_env
        self._hosts = [
            name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")
        ]
        self._token: str | None = token
        self._session = secrets.token_urlsafe(32)
        self._cookie = f"relay_fsm_{port}"  # a host's ports share its cookies

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                kept = [(k, v) for k, v in message["headers"] if k.lower() not in _HEADERS]
                message = message | {"headers": [*kept, *_HEADERS.items()]}
            await send(message)

        scope = self._without_other_cookies(scope)
        if response := await self._intercept(Request(scope, receive)):
            await response.asgi_send(send_guarded)
        else:
            await self._app(scope, receive, send_guarded)

    async def _intercept(self, request: Request) -> Response | None:
        """The gate's own response, or None to let the request through."""
        host = request.headers.get("host")
        if host not in self._hosts:  # another site's name, pointed at this address
            return Response.text(f"The dashboard answers only as {self._hosts[0]}.", 403)
        is_signed_in = _same(request.cookies.get(self._cookie, ""), self._session)
        if request.method == "GET" and request.path == "/" and "token" in request.args:
            return Response.redirect("/") if is_signed_in else await self._sign_in(request)
        if not is_signed_in:
            return await self._page("signed_out.html", 403)
        if request.method not in ("GET", "HEAD"):
            # Datasette checks the form's token too. This stops a page on another local port.
            if request.headers.get("origin") != f"http://{host}":
                return await self._refusal("Changes come only from the dashboard's own page.", 403)
            if not 0 < int(request.headers.get("content-length", 0)) <= LARGEST_FORM:
                return await self._refusal("That form is empty or too large.", 400)
        if request.path.endswith(".csv"):  # Datasette's could hold formulas
            advice = "For CSV that is safe to open, use `relay-fsm sql --csv`."
            return await self._refusal(advice, 404)
        return None

    async def _sign_in(self, request: Request) -> Response:
        token = self._token
        is_accepted = token is not None and _same(request.args["token"], token)
        is_accepted = is_accepted and _is_a_visit(request)
        if is_accepted:
            self._token = None
        if request.headers.get("sec-fetch-site") == "cross-site":
            # The browser withholds a strict cookie from the whole of a visit that another site
            # began, redirects included. So a page of our own begins the next one.
            response = await self._page("signing_in.html", 200 if is_accepted else 403)
        elif is_accepted:
            response = Response.redirect("/")
        else:
            response = await self._page("signed_out.html", 403)
        if is_accepted:
            response.set_cookie(self._cookie, self._session, httponly=True, samesite="strict")
        return response

    async def _refusal(self, reason: str, status: int) -> Response:
        return await self._page("error.html", status, title="Refused", error=reason)

    async def _page(self, template: str, status: int, **context: str) -> Response:
        html = await self._templates.get_template(template).render_async(context)
        return Response.html(html, status)

    def _without_other_cookies(self, scope: Message) -> Message:
        """Another local server's oddly written cookie would make Datasette drop them all."""
        ours = (f"{self._cookie}=".encode(), b"ds_csrftoken=")
        cookies = map(bytes.strip, dict(scope["headers"]).get(b"cookie", b"").split(b";"))
        kept = b"; ".join(cookie for cookie in cookies if cookie.startswith(ours))
        others = [header for header in scope["headers"] if header[0] != b"cookie"]
        return scope | {"headers": [*others, (b"cookie", kept)]}


def _is_a_visit(request: Request) -> bool:
    """Not a preview, an image or a fetch ahead of time, which would use up the link for nothing."""
    is_page = request.headers.get("sec-fetch-dest", "document") == "document"
    return is_page and "sec-purpose" not in request.headers


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
