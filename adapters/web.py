"""Requests to a JSON API: bounded in size and time, and ended at will from another thread."""

import contextlib
import email.utils
import functools
import json
import logging
import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

import certifi
import httpx
import truststore
from socksio import SOCKSError

from relay_fsm.adapters import proxies, system
from relay_fsm.ports import ChannelError

LARGEST_BODY = 16_000_000  # bytes; a hundred of the longest messages, each quoting one, take 5 MB
CONNECTING_TIME = 10.0  # seconds, after which the next route is tried

_in_request = threading.local()

# httpx logs each URL, and ours hold a token or a number.
logging.getLogger("httpx").addFilter(lambda _: not getattr(_in_request, "now", False))


@dataclass(frozen=True)
class Response:
    status: int
    content: bytes | None  # None if it was too large
    date: float | None  # by the server's clock, if it says

    @functools.cached_property
    def body(self) -> object:
        """None unless the content is JSON."""
        try:
            return json.loads(self.content or b"")
        except (ValueError, RecursionError):
            return None


class Sockets:
    """The sockets of requests under way, so that another thread can end them all."""

    def __init__(self) -> None:
        self.is_closed = False
        self._lock = threading.Lock()
        self._sockets: WeakSet[socket.socket] = WeakSet()

    def follow(self, step: str, info: dict[str, Any]) -> None:
        """For httpx's `trace` extension."""
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            with self._lock:
                self._sockets.add(info["return_value"].get_extra_info("socket"))
            if self.is_closed:
                self.close()

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            for sock in self._sockets:
                shut(sock)


class Web:
    def __init__(self, url: str, advice: str) -> None:
        """`advice` is for when the server cannot be reached."""
        self._url = url
        self._advice = advice
        self._sockets = Sockets()

    def request(
        self, verb: str, path: str, timeout: float, largest: int = 0, **options: Any
    ) -> Response:
        """By the first route that connects. `largest` takes the place of LARGEST_BODY."""
        failures: list[ChannelError] = []
        for proxy, settings in proxies.routes(self._url).items():
            try:
                response = self._request_by(proxy, verb, path, timeout, largest, options)
            except ChannelError as error:
                if error.unsure:  # by another route it might arrive twice
                    raise
                failures.append(error)
            else:
                if failures:
                    proxies.prefer(settings)
                return response
        raise min(failures, key=lambda error: error.final)  # hopeless only if all of them are

    def lost(self, error: BaseException, *, unsure: bool = False) -> ChannelError:
        return ChannelError(self._advice, name=root_cause(error), unsure=unsure)

    def close(self) -> None:
        self._sockets.close()

    def _request_by(
        self,
        proxy: str | None,
        verb: str,
        path: str,
        timeout: float,
        largest: int,
        options: dict[str, Any],
    ) -> Response:
        if self._sockets.is_closed:
            raise ChannelError(self._advice, name="NotConnected")
        deadline = time.monotonic() + timeout
        connecting = min(timeout, CONNECTING_TIME)
        progress = _Progress(self._sockets, connecting)
        limits = httpx.Timeout(timeout, connect=connecting)
        options = options | {"timeout": limits, "extensions": {"trace": progress.follow}}
        try:
            with (
                contextlib.closing(progress),
                self._client(proxy) as client,
                client.stream(verb, self._url + path, **options) as got,
            ):
                return Response(got.status_code, _read(got, largest, deadline), _date(got))
        except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, TimeoutError) as error:
            raise self.lost(error, unsure=progress.has_sent) from None

    @contextlib.contextmanager
    def _client(self, proxy: str | None) -> Iterator[httpx.Client]:
        # A new one each time: on a reused connection, a server that had gone could not be told
        # from one that lost its response.
        try:
            client = httpx.Client(
                headers={"Accept-Encoding": "identity"},
                verify=_trust_for(self._url) or False,
                proxy=httpx.Proxy(proxy, ssl_context=_trust_for(proxy)) if proxy else None,
                trust_env=False,
            )
        except (OSError, ValueError, httpx.InvalidURL):
            advice = (
                "The proxy or certificate variables cannot be used. "
                "A proxy's address starts with http://, https:// or socks5://."
            )
            raise ChannelError(advice, name="BadEnvironment", final=True) from None
        _in_request.now = True
        try:
            with client:
                yield client
        finally:
            _in_request.now = False


class _Progress:
    """How far one try has come, from the steps that httpx traces."""

    def __init__(self, sockets: Sockets, timeout: float) -> None:
        self.has_sent = False
        self._sockets = sockets
        self._timeout = timeout
        self._timer: threading.Timer | None = None

    def follow(self, step: str, info: dict[str, Any]) -> None:
        self._sockets.follow(step, info)
        if step.endswith("setup_socks5_connection.started"):  # httpx would wait for ever
            sock = info["stream"].get_extra_info("socket")
            self._timer = threading.Timer(self._timeout, shut, [sock])
            self._timer.start()
        elif step.endswith("setup_socks5_connection.complete"):
            self.close()
        elif step.endswith("send_request_headers.started"):
            self.has_sent = info["request"].method != b"CONNECT"

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()


def certificates() -> ssl.SSLContext:
    """The system's roots count, since a company puts its own there."""
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if system.HAS_CERTIFICATE_STORE and not (file or folder):
        # Never shared, since truststore changes a context while it shakes hands.
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return _roots_in_files(file or None, folder or None)


@functools.cache  # they take a tenth of a second to read
def _roots_in_files(file: str | None, folder: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=file, capath=folder)
    if not (file or folder):
        context.load_verify_locations(certifi.where())  # a small container may have no others
    return context


def websocket_options(url: str) -> dict[str, Any]:
    """For `websockets` to reach a server by the way that requests to `url` last did."""
    proxy = next(iter(proxies.routes(url)))
    return {"proxy": proxy, "ssl": _trust_for(url), "proxy_ssl": _trust_for(proxy)}


def is_exposed(url: str) -> bool:
    """Whether what passes crosses a network in the clear."""
    return urlsplit(url).scheme == "http" and not proxies.is_local(url)


def _trust_for(url: str | None) -> ssl.SSLContext | None:
    return certificates() if url and urlsplit(url).scheme == "https" else None


def shut(sock: socket.socket) -> None:
    """Only this wakes a thread that waits on it, as inside httpx."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)  # beneath any TLS


def root_cause(error: BaseException) -> str:
    """The name of the OS error beneath `error`, which libraries wrap in their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    return type(cause or error).__name__


def _date(response: httpx.Response) -> float | None:
    try:
        parts = email.utils.parsedate_tz(response.headers.get("Date"))
        return email.utils.mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _read(response: httpx.Response, largest: int, deadline: float) -> bytes | None:
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > (largest or LARGEST_BODY):
            return None
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)
