"""The JSON lines between the plugin and this process: events, and calls to OpenCode's server."""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

Json = dict[str, Any]

CALL_TIME = 8.0


class Event(NamedTuple):
    folder: str  # OpenCode serves each open folder separately
    type: str
    properties: Json


class Response(NamedTuple):
    status: int  # 0 if none came, so that the call may or may not have been made
    body: Any = None


class Link:
    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        self._source, self._sink = source, sink
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self._calls: dict[int, Future[Response]] = {}
        self._ids = count()
        self._writing = threading.Lock()
        self._is_closed = False

    def events(self) -> Iterator[Event]:
        """Until OpenCode has gone. Another thread reads, so calls can be made meanwhile."""
        threading.Thread(target=self._read, daemon=True).start()
        while (event := self._events.get()) and not self._is_closed:
            yield event

    def call(self, folder: str, method: str, url: str, body: Json | None = None) -> Response:
        request = {"method": method, "url": url} | ({} if body is None else {"body": body})
        number = next(self._ids)
        response = self._calls[number] = Future()
        line = json.dumps({"id": number, "folder": folder, "request": request})
        try:
            with self._writing:
                self._sink.write(f"{line}\n".encode())
                self._sink.flush()
            return response.result(CALL_TIME)
        except OSError:  # which a timeout is too
            return Response(0)
        finally:
            self._calls.pop(number, None)

    def _read(self) -> None:
        with suppress(OSError):
            for line in self._source:
                with suppress(ValueError, RecursionError):
                    self._route(json.loads(line))
        self._is_closed = True
        self._events.put(None)
        for number in list(self._calls):
            self._respond(number, Response(0))

    def _route(self, message: Any) -> None:
        match message:
            case {"folder": str(folder), "type": str(kind), "properties": dict(properties)}:
                self._events.put(Event(folder, kind, properties))
            case {"id": int(number), "status": int(status)}:
                self._respond(number, Response(status, message.get("body")))

    def _respond(self, number: int, response: Response) -> None:
        if waiting := self._calls.pop(number, None):
            waiting.set_result(response)
