"""One connection to Codex's server: JSON-RPC over a WebSocket on a Unix socket.

It can send no error in reply to a request, since the server would take that for a denial.
"""

import itertools
import json
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import unix_connect

from relay_fsm import __version__

Json = dict[str, Any]

REPLY_TIME = 8.0  # less than the desk waits for word of an answer

# What comes word by word, and again whole.
_UNWANTED = [
    "item/agentMessage/delta",
    "item/plan/delta",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
]


class Refused(Exception):
    """The server did not do it."""


class Server:
    def __init__(self, path: Path) -> None:
        self.inbox: SimpleQueue[Json | None] = SimpleQueue()  # what it sends unasked, then None
        self._calls: dict[str, Future[Json]] = {}
        self._numbers = itertools.count()
        self._stack = ExitStack()
        # The link's own path may be too long for a socket's address.
        opening = unix_connect(
            str(path.resolve()), compression=None, max_size=None, ping_interval=None
        )
        self._socket = self._stack.enter_context(opening)
        threading.Thread(target=self._listen, daemon=True).start()

    def greet(self) -> None:
        client = {"name": "relay-fsm", "version": __version__}
        wishes = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
        self.call("initialize", clientInfo=client, capabilities=wishes)
        self._send({"method": "initialized"})

    def call(self, method: str, /, **params: Any) -> Json:
        """After a TimeoutError, the server may or may not have done it."""
        call_id = f"relay-{next(self._numbers)}"
        future = self._calls[call_id] = Future()
        try:
            self._send({"id": call_id, "method": method, "params": params})
            reply = future.result(REPLY_TIME)
        finally:
            del self._calls[call_id]
        if "result" not in reply:
            raise Refused(method)
        return dict(reply["result"])

    def answer(self, request_id: int | str, result: Json) -> None:
        self._send({"id": request_id, "result": result})

    def close(self) -> None:
        self._stack.close()

    def _send(self, message: Json) -> None:
        try:
            self._socket.send(json.dumps(message))
        except (WebSocketException, OSError) as error:
            raise Refused("the connection has closed") from error

    def _listen(self) -> None:
        with suppress(WebSocketException, OSError):
            for text in self._socket:
                with suppress(ValueError, TypeError, KeyError, RecursionError):
                    message = json.loads(text)
                    if "method" in message:
                        self.inbox.put(message)
                    else:
                        self._calls[message["id"]].set_result(message)
        self.inbox.put(None)


def connect(path: Path) -> Server | None:
    try:
        return Server(path)
    except (WebSocketException, OSError):
        return None
