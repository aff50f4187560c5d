"""`signal-cli daemon --socket`: one JSON value a line, with events among the responses."""

import contextlib
import socket
import threading
import time

from tests.support.signal import rpc
from tests.support.signal.service import Daemon, Service, Stream
from tests.support.signal.wire import HangUp, Json, RpcError, Stall, encode


class SocketClient:
    """Constructing it serves one connection to its end."""

    def __init__(self, service: Service, daemon: Daemon, sock: socket.socket) -> None:
        self._service = service
        self._daemon = daemon
        self._subscribed = False
        attached = service.registered and daemon.receive_mode != "manual"
        self._stream = Stream(daemon, sock, self._frame, attached)
        service.add_stream(self._stream)
        writer = threading.Thread(target=self._write, daemon=True)
        writer.start()
        try:
            with sock.makefile("rb") as lines:
                for line in lines:
                    threading.Thread(target=self._answer, args=(line,), daemon=True).start()
        finally:
            self._end()
            writer.join()

    def _end(self) -> None:
        self._service.remove_stream(self._stream)
        self._stream.frames.put(None)

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            for frame in iter(self._stream.frames.get, None):
                self._stream.sock.sendall(frame)
            self._stream.sock.shutdown(socket.SHUT_RDWR)

    def _answer(self, line: bytes) -> None:
        if not line.strip():
            answer = {"jsonrpc": "2.0", "error": RpcError(-32700, "No content").body, "id": None}
        else:
            try:
                answer = rpc.answer(self._service, self._dispatch, line)
            except Stall:
                return
            except HangUp:
                self._end()
                return
        time.sleep(self._service.response_delay)
        if answer is not None:
            self._stream.frames.put(encode(answer) + b"\n")

    def _dispatch(self, method: str, params: Json) -> object:
        if method != "subscribeReceive":
            return rpc.dispatch(self._service, self._daemon, method, params)
        if self._stream.attached:
            self._service.problems.append("a second subscription would get every event twice")
        self._subscribed = self._stream.attached = True
        self._service.flush()
        return 0

    def _frame(self, event: Json) -> bytes:
        params = {"subscription": 0, "result": event} if self._subscribed else event
        return encode({"jsonrpc": "2.0", "method": "receive", "params": params}) + b"\n"
