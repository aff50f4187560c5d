"""The door in front of every route: who may come in, and what their browser may then do."""

# mypy: disable-error-code="import-untyped"

import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from datasette.utils.asgi import Request, Response

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

LARGEST_FORM = 10_000  # bytes
SIGN_IN = (
    "Open the link that `relay-fsm ui` printed. It works once, so if it has been used, "
    "end that command and run it again."
)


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
