"""signal-cli on its standard input and output, for a system with no Unix sockets.

A port would let in every user of the computer. Pipes are private, but they serve one connection:
signal-cli ends when its input closes, so it never outlives a desk, and none is ever adopted.
"""

import contextlib
import os
import subprocess
import threading
from collections.abc import Iterator
from queue import SimpleQueue
from typing import IO

from relay_fsm.adapters import system
from . import account, rpc
from .backend import Timeouts
from .daemon import Daemon, Follower
from .program import command_of


class Pipes:
    """An `rpc.Stream`. Threads do the waiting, since a pipe has no timeout."""

    def __init__(self, requests: IO[bytes], responses: IO[bytes]) -> None:
        self.has_spoken = False
        self._outgoing = SimpleQueue[bytes]()  # in both, nothing marks the end
        self._incoming = SimpleQueue[bytes]()
        for work, pipe in ((self._write, requests), (self._read, responses)):
            threading.Thread(target=work, args=(pipe,), name="signal-pipe", daemon=True).start()

    def send(self, line: bytes) -> None:
        self._outgoing.put(line)

    def chunks(self) -> Iterator[bytes]:
        yield from iter(self._incoming.get, b"")
        raise ConnectionResetError

    def shut(self) -> None:
        self._outgoing.put(b"")

    def close(self) -> None:
        """Each thread closes its own pipe."""

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            for line in iter(self._outgoing.get, b""):
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            for chunk in iter(lambda: os.read(pipe.fileno(), 65536), b""):
                self.has_spoken = True
                self._incoming.put(chunk)
        self._incoming.put(b"")


class PipedDaemon(Daemon):
    _pipes: Pipes | None = None

    def stream(self) -> Pipes:
        """Raise OSError until it has started."""
        if (pipes := self._pipes) is None or not pipes.has_spoken:
            raise ConnectionRefusedError
        return pipes

    def adopt(self) -> bool:
        with self._turn:
            self._refuse_if_closed()
            self.stop()
            return False

    def start(self) -> None:
        with self._turn:
            self._refuse_if_closed()
            command = [*command_of(self.check()), *account.folder_flags(self._number)]
            self._child = child = system.start_apart(
                [*command, *self._arguments],
                None,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._home.run,
            )
            assert child.stdin
            assert child.stdout
            assert child.stderr
            with child.stderr:
                self._stderr = Follower(os.dup(child.stderr.fileno()), self._home.daemon_log)
            self._pipes = Pipes(child.stdin, child.stdout)
            self._pipes.send(rpc.encode(0, "version", {}) + b"\n")  # answered once it has started

    def _serving(self, address: tuple[str, ...], receives: bool) -> tuple[str, ...]:
        return "jsonRpc", "--receive-mode", "on-start" if receives else "manual"

    def _end(self, *, at_once: bool = False) -> None:
        if pipes := self._pipes:
            pipes.shut()
        self._pipes = None
        if at_once and self._child and self._child.poll() is None:
            system.end_group(self._child.pid, at_once=True)

    def _exits_within(self, seconds: float) -> bool:
        child = self._child
        return child is None or system.wait_for(lambda: child.poll() is not None, seconds)


class Stdio:
    """Where a `PipedDaemon` is reached, as `Socket` is for a `Daemon`."""

    def __init__(self, daemon: PipedDaemon) -> None:
        self._daemon = daemon

    def transport(self, account: str, inbox: rpc.Inbox, timeouts: Timeouts) -> rpc.Transport:
        return rpc.LineTransport(self._daemon.stream, inbox)

    def prepare(self) -> None:
        """Pipes need no place."""

    def clear(self) -> None:
        """And they leave nothing behind."""
