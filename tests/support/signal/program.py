"""The test process's side of the `signal-cli` program. `front.py` is the other side."""

import contextlib
import json
import os
import shlex
import signal
import socket
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.support.signal.http_server import HttpClient
from tests.support.signal.listener import Listener
from tests.support.signal.methods import linking
from tests.support.signal.service import Daemon, Service, is_open
from tests.support.signal.socket_server import SocketClient
from tests.support.signal.wire import Json, RpcError, encode

_FRONT = Path(__file__).with_name("front.py")


@dataclass(eq=False)
class Start:
    """One run of the program."""

    argv: list[str]  # without the program's name
    pid: int
    environment: dict[str, str]
    _control: socket.socket = field(repr=False)
    _ended: threading.Event = field(default_factory=threading.Event, repr=False)

    @property
    def running(self) -> bool:
        return not self._ended.is_set() and is_open(self._control)

    def wait_for_exit(self, timeout: float = 20.0) -> None:
        if not self._ended.wait(timeout):
            raise TimeoutError(f"signal-cli still runs after {timeout}s")

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        self.wait_for_exit()

    def freeze(self) -> None:
        """Leave it running with its sockets open, answering nothing."""
        self._signal(signal.SIGSTOP)

    def log(self, line: str) -> None:
        """Have it write a line to stderr."""
        self.tell(stderr=line)

    def tell(self, **order: object) -> None:
        with contextlib.suppress(OSError):
            self._control.sendall(encode(order) + b"\n")

    def _signal(self, number: int) -> None:
        if self.running:  # so the pid is still its own
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)


class Program:
    """Gives each run of the program a daemon in this process, to pass its clients on to."""

    def __init__(self, service: Service) -> None:
        self.starts: list[Start] = []
        self._service = service
        # Not pytest's folder, whose paths are too long for a socket.
        self._sockets = tempfile.TemporaryDirectory(prefix="standin-", dir="/tmp")
        self._control = Listener(self._attend, f"{self._sockets.name}/control")
        self._runs: list[threading.Thread] = []

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-I", "-S", str(_FRONT), self._control.address]
        path = folder / "signal-cli"
        path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        path.chmod(0o755)
        return path

    def close(self) -> None:
        for start in self.starts:
            start.kill()
        self._control.close()
        for run in self._runs:
            run.join()
        self._sockets.cleanup()

    def _attend(self, control: socket.socket) -> None:
        service = self._service
        with control.makefile("rb") as lines:
            if not (hello := lines.readline()):
                return
            start = Start(**json.loads(hello), _control=control)
            start.tell(version=service.version, spare_data=f"{self._sockets.name}/data")
            with service.changed:
                self._runs.append(threading.current_thread())
                self.starts.append(start)
                service.changed.notify_all()
            with contextlib.ExitStack() as stack:
                stack.callback(start._ended.set)
                for question in map(json.loads, lines):
                    if (step := question.pop("step")) == "serve":
                        self._serve(start, stack, **question)
                    else:
                        with service.changed:
                            start.tell(**getattr(self, f"_{step}")(start, **question))

    def _open(self, start: Start, link: Json | None) -> Json:
        service = self._service
        if link and link["device"] in service.devices:
            service.registered = True
            if not link["has_synced"]:  # it takes the records that it never read for deleted
                service.records = 0
        account = vars(service.account) if service.registered else None
        return {"account": account, "is_outdated": service.is_outdated}

    def _start_link(self, start: Start) -> Json:
        link = linking.start_link(self._service, None)
        self._service.changed.notify_all()
        return link

    def _wait_for_scan(self, start: Start, device: str) -> Json:
        try:
            linking.wait_for_scan(self._service, device, lambda: not start.running)
        except RpcError as error:
            return {"error": str(error)}
        self._service.devices.add(device)
        return {"account": vars(self._service.account)}

    def _first_sync(self, start: Start) -> Json:
        self._service.changed.wait_for(lambda: False, self._service.storage_seconds)
        return {"fails": self._service.storage_fails}

    def _serve(
        self, start: Start, stack: contextlib.ExitStack, *, prints: bool, **settings: object
    ) -> None:
        daemon = Daemon(**settings, alive=lambda: start.running)
        if prints:
            daemon.on_receive = lambda event: start.tell(stdout=_describe(event))
        paths = {}
        for kind, client in (("socket", SocketClient), ("http", HttpClient)):
            paths[kind] = f"{self._sockets.name}/{start.pid}.{kind}"
            listener = Listener(partial(client, self._service, daemon), paths[kind])
            stack.callback(listener.close)
        start.tell(**paths)
        self._service.daemons.append(daemon)
        self._service.flush()


def _describe(event: Json) -> str:
    envelope = event.get("envelope", {})
    content = envelope.get("dataMessage") or envelope.get("syncMessage", {}).get("sentMessage", {})
    return f"Envelope from: {envelope.get('source')}\nBody: {content.get('message')}"
