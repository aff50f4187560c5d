"""A listening socket that serves each connection in a thread."""

import contextlib
import socket
import threading
from collections.abc import Callable

from tests.support.signal.wire import HangUp


class Listener:
    def __init__(self, serve: Callable[[socket.socket], object], path: str | None = None) -> None:
        """Listen at `path`, or on a free loopback port."""
        self._family = socket.AF_UNIX if path else socket.AF_INET
        self._socket = socket.create_server(path or ("127.0.0.1", 0), family=self._family)
        self.address = self._socket.getsockname()
        self._serve = serve
        self._clients: set[socket.socket] = set()
        self._closing = False
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        with socket.socket(self._family) as knock:  # nothing else wakes `accept` on every system
            knock.connect(self.address)
            self._thread.join()
        self._socket.close()
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._closing:
            client, _ = self._socket.accept()
            self._clients.add(client)
            threading.Thread(target=self._attend, args=(client,), daemon=True).start()

    def _attend(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError, HangUp):
            if self._family == socket.AF_INET:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._serve(client)
        self._clients.discard(client)
