"""Requests to a JSON API: bounded in size and time, and ended at will from another thread."""

import contextlib
import functools
import ipaddress
import json
import logging
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

import httpx

from relay_fsm.ports import ChannelError

LARGEST_BODY = 16_000_000  # bytes; a hundred of the longest messages, each quoting one, take 5 MB

_certificates = functools.cache(httpx.create_ssl_context)
_in_request = threading.local()

# httpx logs each URL, and ours hold a token or a number.
logging.getLogger("httpx").addFilter(lambda _: not getattr(_in_request, "now", False))


@dataclass(frozen=True)
class Response:
    status: int
    body: object  # None if it was not JSON, or too large


class Web:
    def __init__(self, url: str, advice: str) -> None:
        """`advice` is for when the server cannot be reached."""
        self._url = url
        self._advice = advice
        self._lock = threading.Lock()  # for what follows
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._closed = False

    def request(self, verb: str, path: str, timeout: float, **options: Any) -> Response:
        if self._closed:
            raise ChannelError(self._advice, name="NotConnected")
        deadline = time.monotonic() + timeout
        options |= {"timeout": timeout, "extensions": {"trace": self._note_socket}}
        try:
            with self._client() as client, client.stream(verb, self._url + path, **options) as got:
                return Response(got.status_code, _read(got, deadline))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self.lost(error) from None
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise self.lost(error, unsure=True) from None

    def lost(self, error: BaseException, *, unsure: bool = False) -> ChannelError:
        return ChannelError(self._advice, name=root_cause(error), unsure=unsure)

    def close(self) -> None:
        # Only shutting its socket down wakes a thread that waits inside httpx.
        with self._lock:
            self._closed = True
            for sock in self._sockets:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(sock, socket.SHUT_RDWR)  # beneath any TLS

    @contextlib.contextmanager
    def _client(self) -> Iterator[httpx.Client]:
        # A new one each time: on a reused connection, a server that had gone could not be told
        # from one that lost its response.
        try:
            client = httpx.Client(
                headers={"Accept-Encoding": "identity"},
                verify=self._url.lower().startswith("https:") and _certificates(),
                trust_env=may_use_proxy(self._url),
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            advice = "The proxy or certificate variables cannot be used. SOCKS needs `socksio`."
            raise ChannelError(advice, name="BadEnvironment", final=True) from None
        _in_request.now = True
        try:
            with client:
                yield client
        finally:
            _in_request.now = False

    def _note_socket(self, step: str, info: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            with self._lock:
                self._sockets.add(info["return_value"].get_extra_info("socket"))
            if self._closed:
                self.close()


def may_use_proxy(url: str) -> bool:
    """Only where the proxy could reach the server, and could not read what passes."""
    return urlsplit(url).scheme == "https" and not _is_local(url)


def is_exposed(url: str) -> bool:
    """Whether what passes crosses a network in the clear."""
    return urlsplit(url).scheme == "http" and not _is_local(url)


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def root_cause(error: BaseException) -> str:
    """The name of the OS error beneath `error`, which libraries wrap in their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    return type(cause or error).__name__


def _read(response: httpx.Response, deadline: float) -> object:
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > LARGEST_BODY:
            return None
        if time.monotonic() > deadline:
            raise TimeoutError
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None
