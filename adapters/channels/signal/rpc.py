"""JSON-RPC with a signal-cli daemon, by either of two transports.

On its Unix socket or its pipes, one stream carries requests, responses and events. On a loopback
port there is an HTTP request for each call, and one event stream.
"""

import contextlib
import itertools
import json
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol

import httpx
from httpx_sse import EventSource

from relay_fsm.adapters.web import Sockets, shut
from relay_fsm.adapters.wire import at, number_at
from relay_fsm.ports import ChannelError
from . import failures
from .backend import Event, Timeouts

LINE_LIMIT = 1_000_000  # bytes; an event with the longest reply takes a few thousand

HOST = "127.0.0.1"
_EVENT_STREAM = {"Content-Type": "text/event-stream"}


class Transport(Protocol):
    """Used once. It puts events in an inbox as they arrive, and `Ended` after the last."""

    def open(self) -> None:
        """Raise OSError if nothing listens."""

    def call(self, method: str, params: Mapping[str, object], timeout: float) -> object:
        """Return the whole response, or raise ChannelError if there is none."""

    def subscribe(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Ended:
    transport: Transport
    error: ChannelError


Inbox = SimpleQueue[Event | Ended]


def encode(number: int, method: str, params: Mapping[str, object]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()


def decode(data: str | bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each whole line, cut at LINE_LIMIT. A JSON object that has lost its end cannot be parsed."""
    line = bytearray()
    for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            yield bytes(line + ending)[:LINE_LIMIT]
            line.clear()
        line += rest[: LINE_LIMIT - len(line)]


class Stream(Protocol):
    def send(self, line: bytes) -> None: ...

    def chunks(self) -> Iterator[bytes]:
        """Ends only by raising OSError."""

    def shut(self) -> None:
        """Have `chunks` end, from any thread."""

    def close(self) -> None: ...


class SocketStream:
    def __init__(self, path: Path, timeouts: Timeouts) -> None:
        with contextlib.ExitStack() as on_failure:
            self._socket = sock = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            sock.settimeout(timeouts.call)  # a hung daemon must not hold a writer for ever
            sock.connect(str(path))
            on_failure.pop_all()

    def send(self, line: bytes) -> None:
        self._socket.sendall(line)

    def chunks(self) -> Iterator[bytes]:
        while True:
            try:
                chunk = self._socket.recv(65536)
            except TimeoutError:
                continue  # the socket has no keep-alive, so silence means nothing
            if not chunk:
                raise ConnectionResetError
            yield chunk

    def shut(self) -> None:
        shut(self._socket)

    def close(self) -> None:
        self._socket.close()


class LineTransport:
    def __init__(self, connect: Callable[[], Stream], inbox: Inbox) -> None:
        self._connect = connect
        self._inbox = inbox
        self._numbers = itertools.count(1)
        self._writing = threading.Lock()
        self._lock = threading.Lock()  # for what follows
        self._stream: Stream | None = None
        self._pending: dict[int | None, Future[object]] = {}
        self._closed = False

    def open(self) -> None:
        with self._lock:
            if self._closed:
                raise failures.not_connected()
            self._stream = stream = self._connect()
        threading.Thread(target=self._read, args=(stream,), name="signal-rpc", daemon=True).start()

    def subscribe(self) -> None:
        """Connecting has done it."""

    def call(self, method: str, params: Mapping[str, object], timeout: float) -> object:
        response: Future[object] = Future()
        with self._lock:
            if (stream := self._stream) is None:
                raise failures.not_connected()
            number = next(self._numbers)
            self._pending[number] = response
        try:
            self._write(stream, encode(number, method, params) + b"\n")
            return response.result(timeout)
        except OSError as error:
            raise failures.lost(error, unsure=True) from None
        finally:
            with self._lock:
                self._pending.pop(number, None)

    def close(self) -> None:
        with self._lock:
            stream, self._stream, self._closed = self._stream, None, True
            if stream:
                stream.shut()

    def _write(self, stream: Stream, line: bytes) -> None:
        with self._writing:
            try:
                stream.send(line)
            except OSError:
                self.close()  # half a line would spoil the next request
                raise

    def _read(self, stream: Stream) -> None:
        try:
            for line in lines(stream.chunks()):
                self._route(decode(line))
        except OSError as error:
            self.close()
            with self._lock:
                while self._pending:
                    self._pending.popitem()[1].set_exception(error)
            with self._writing:
                stream.close()
            self._inbox.put(Ended(self, failures.lost(error)))

    def _route(self, message: object) -> None:
        if message is None or at(message, "method") == "receive":
            self._inbox.put(Event(at(message, "params"), time.time()))
            return
        with self._lock:
            if response := self._pending.pop(number_at(message, "id"), None):
                response.set_result(message)


def knock(port: int) -> None:
    """Raise OSError if nothing listens."""
    socket.create_connection((HOST, port), timeout=1).close()


class HttpTransport:
    def __init__(self, port: int, account: str, inbox: Inbox, timeouts: Timeouts) -> None:
        self._port = port
        self._account = account
        self._inbox = inbox
        self._timeouts = timeouts
        # The pool keeps nothing idle, so the client has nothing to close. On a reused connection,
        # a daemon that had gone could not be told from one that lost its response.
        self._client = httpx.Client(
            base_url=f"http://{HOST}:{port}/api/v1",
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
        )
        self._sockets = Sockets()

    def open(self) -> None:
        knock(self._port)

    def call(self, method: str, params: Mapping[str, object], timeout: float) -> object:
        request = self._client.build_request(
            "POST",
            "rpc",
            content=encode(1, method, params),
            headers={"Content-Type": "application/json"},
            timeout=timeout,
        )
        response = self._send(request)
        if response.status_code != 200:
            raise _refusal(response)
        return decode(response.content)

    def subscribe(self) -> None:
        request = self._client.build_request(
            "GET", "events", params={"account": self._account}, timeout=self._timeouts.silence
        )
        response = self._send(request, stream=True)
        if response.status_code != 200:
            response.close()
            unknown = response.status_code == 400
            raise failures.final("UnknownAccount") if unknown else _refusal(response)
        threading.Thread(
            target=self._read, args=(response,), name="signal-http", daemon=True
        ).start()

    def close(self) -> None:
        self._sockets.close()

    def _send(self, request: httpx.Request, *, stream: bool = False) -> httpx.Response:
        if self._sockets.is_closed:
            raise failures.not_connected()
        request.extensions["trace"] = self._sockets.follow
        try:
            return self._client.send(request, stream=stream)
        except httpx.HTTPError as error:
            never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise failures.lost(error, unsure=not never_sent) from None

    def _read(self, response: httpx.Response) -> None:
        failure = failures.lost(ConnectionResetError())
        try:
            # httpx-sse would gather an event of any size, so it reads a bounded copy.
            bounded = httpx.Response(200, headers=_EVENT_STREAM, content=_bounded(response))
            for event in EventSource(bounded).iter_sse():
                if event.data:
                    self._inbox.put(Event(decode(event.data), time.time()))
        except httpx.HTTPError as error:
            failure = failures.lost(error)
        finally:
            response.close()
            self._inbox.put(Ended(self, failure))


def _bounded(response: httpx.Response) -> Iterator[bytes]:
    """The stream without keep-alives, and without the lines of an event that pass the limit."""
    size = 0
    for line in lines(response.iter_bytes()):
        if not line.strip():
            size = 0
            yield b"\n"
        elif size < LINE_LIMIT and not line.startswith(b":"):
            size += len(line)
            yield line + b"\n"


def _refusal(response: httpx.Response) -> ChannelError:
    return failures.unexpected() if response.is_server_error else failures.final("NotSignalCli")
