"""`signal-cli daemon --http`."""

import queue
import re
import socket
import time
from functools import partial
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote, urlsplit

from tests.support.signal import rpc
from tests.support.signal.service import Daemon, Service, Stream
from tests.support.signal.wire import Json, Stall, encode

_VERBS = {"/api/v1/check": "GET", "/api/v1/events": "GET", "/api/v1/rpc": "POST"}


class HttpClient(BaseHTTPRequestHandler):
    """Constructing it serves one connection to its end."""

    protocol_version = "HTTP/1.1"

    def __init__(self, service: Service, daemon: Daemon, sock: socket.socket) -> None:
        self.service = service
        self.daemon = daemon
        super().__init__(sock, ("127.0.0.1", 0), None)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the tests' output clean."""

    def _route(self) -> None:
        body = self._read_body()
        url = urlsplit(self.path)
        if url.path.startswith(("/api/v1/rpc", "/api/v1/events")) and not self._host_is_allowed():
            self._reply(421)
        elif url.path not in _VERBS:
            self._reply(404)
        elif self.command != _VERBS[url.path]:
            self._reply(405)
        elif url.path == "/api/v1/check":
            self._reply(200)
        elif url.path == "/api/v1/events":
            self._stream(url.query)
        elif not self.headers.get("Content-Type", "").startswith("application/json"):
            self._reply(415)
        else:
            self._answer(body)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_OPTIONS = do_PATCH = _route

    def _answer(self, body: bytes) -> None:
        try:
            answer = rpc.answer(
                self.service, partial(rpc.dispatch, self.service, self.daemon), body
            )
        except Stall:
            return
        time.sleep(self.service.response_delay)
        self._reply(201 if answer is None else 200, answer)

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline().split(b";")[0], 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _host_is_allowed(self) -> bool:
        pattern = rf"(localhost|127\.0\.0\.1|\[::1\])(:{self.daemon.port})?"
        return re.fullmatch(pattern, self.headers.get("Host", ""), re.IGNORECASE) is not None

    def _reply(self, status: int, answer: object = None) -> None:
        payload = b"" if answer is None else encode(answer)
        self.send_response_only(status)
        if payload:
            self.send_header("Content-type", "application/json")
        self.send_header("Content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def _stream(self, query: str) -> None:
        service = self.service
        pairs = dict(pair.partition("=")[::2] for pair in query.split("&"))
        account = unquote(pairs.get("account", ""))
        if self.daemon.multi_account and account and not service.is_account(account):
            self._reply(400)
            return
        self.close_connection = True
        stream = Stream(self.daemon, self.connection, _frame, service.registered, lingers=True)
        service.add_stream(stream)
        try:
            time.sleep(service.first_byte_delay)
            self.send_response_only(200)
            self.send_header("Transfer-encoding", "chunked")
            self.send_header("Content-type", "text/event-stream")
            self.end_headers()
            self._write_frames(stream)
        finally:
            service.remove_stream(stream)

    def _write_frames(self, stream: Stream) -> None:
        due = time.monotonic() + self.service.keepalive
        while True:
            try:
                frame = stream.frames.get(timeout=max(0.0, due - time.monotonic()))
            except queue.Empty:
                frame, due = b":\n", time.monotonic() + self.service.keepalive
            if frame is None:
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(frame), frame))


def _frame(event: Json) -> bytes:
    return b"event:receive\ndata:" + encode(event) + b"\n\n"
