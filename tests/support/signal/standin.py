"""The stand-in as tests hold it: the phone, plus ways to watch and steer the daemon."""

import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self

from tests.support.signal import front
from tests.support.signal.http_server import HttpClient
from tests.support.signal.listener import Listener
from tests.support.signal.methods.delivery import FAILED
from tests.support.signal.people import Person
from tests.support.signal.phone import Phone
from tests.support.signal.program import Program, Start
from tests.support.signal.service import RECEIVE_MODES, Daemon
from tests.support.signal.wire import Call
from tests.support.waiting import PATIENCE


class SignalStandin(Phone):
    """The Signal service, the owner's phone, and signal-cli in two forms.

    `program` writes a signal-cli for the code under test to start. `port` is a daemon that
    someone else runs, with `multi_account` and `receive_mode` for its flags.

    mode            "bot": the account is BOT and the owner writes to it. "own": the account is
                    OWNER and the owner writes in Note to Self.
    multi_account   True is `signal-cli daemon`; False is `signal-cli -a NUMBER daemon`.
    receive_mode    With no stream open, "on-start" loses events and the others queue them.
    registered      False starts with no account, for startLink/finishLink and register/verify.
    hide_number     The owner appears by UUID only, until the bot has written to their number.
    keepalive       Seconds between ":" lines on an HTTP stream.
    """

    def __init__(
        self,
        mode: str = "bot",
        *,
        multi_account: bool = True,
        receive_mode: str = "on-connection",
        registered: bool = True,
        hide_number: bool = False,
        keepalive: float = 15.0,
        version: str = "0.14.6",
    ) -> None:
        if receive_mode not in RECEIVE_MODES:
            raise ValueError(f"unknown receive mode {receive_mode!r}")
        if not (registered or multi_account):
            raise ValueError("a single-account daemon does not start without its account")
        super().__init__(
            mode,
            registered=registered,
            hide_number=hide_number,
            keepalive=keepalive,
            version=version,
        )
        daemon = Daemon(multi_account, receive_mode)
        self.daemons.append(daemon)
        self._http = Listener(partial(HttpClient, self, daemon))
        self.port = daemon.port = self._http.address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._program = Program(self) if hasattr(socket, "AF_UNIX") else None
        self.starts = self._program.starts if self._program else []
        self._claimed: set[int] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exc_type: type[BaseException] | None, *_: object) -> None:
        self.close()
        if exc_type is None and self.problems:
            raise AssertionError("accepted, but wrong: " + "; ".join(self.problems))

    def close(self) -> None:
        """Stop serving, and end every run of the program."""
        if not self._closed:
            self._closed = True
            if self._program:
                self._program.close()
            self._http.close()
            self.drop_streams()

    def program(self, folder: Path) -> Path:
        """Write an executable `signal-cli`. Each run of it is added to `starts`."""
        return self._program.write(folder)

    def store_account(self, share: Path) -> None:
        """Put the whole account in that XDG_DATA_HOME, as a relay needs before it takes files.

        Otherwise the program makes do with a file to lock.
        """
        data = share / "signal-cli/data"
        front.store(vars(self.account), data)
        Path(f"{front.account_file(data)}.d", "account.db").touch()

    def wait_for_start(self, count: int = 1, timeout: float = PATIENCE) -> Start:
        """Return the program's run of that number, from 1."""
        with self.changed:
            if not self.changed.wait_for(lambda: len(self.starts) >= count, timeout):
                raise TimeoutError(f"{len(self.starts)} of {count} starts in {timeout}s")
            return self.starts[count - 1]

    def wait_for_call(
        self,
        method: str,
        predicate: Callable[[Call], bool] | None = None,
        timeout: float = PATIENCE,
    ) -> Call:
        """Return the oldest matching call that no earlier wait has returned."""

        def claim() -> Call | None:
            for index, call in enumerate(self.calls):
                if index in self._claimed or call.method != method:
                    continue
                if predicate is None or predicate(call):
                    self._claimed.add(index)
                    return call
            return None

        with self.changed:
            call = self.changed.wait_for(claim, timeout)
            if call is None:
                seen = [(c.method, c.text[:40]) for c in self.calls]
                raise TimeoutError(f"no new matching {method} call in {timeout}s; saw {seen}")
            return call

    def wait_for_text(self, *needles: str) -> Call:
        """Return the oldest unclaimed message that has all of these, or edit that brings one."""

        def is_news(call: Call) -> bool:
            before = self.sent.get(call.params.get("editTimestamp", 0))
            was_there = before is not None and all(n in before for n in needles)
            return all(n in call.text for n in needles) and not was_there

        return self.wait_for_call("send", is_news)

    def wait_for_subscriber(self, count: int = 1, timeout: float = PATIENCE) -> None:
        """Wait until `count` clients that are still connected receive the account's events."""
        with self.changed:
            if not self.changed.wait_for(lambda: self.listening() >= count, timeout):
                raise TimeoutError(f"{self.listening()} of {count} subscribers in {timeout}s")

    def wait_for_no_subscriber(self, timeout: float = PATIENCE) -> None:
        """Wait until replies queue. A closed HTTP stream lasts until a keep-alive fails."""
        with self.changed:
            if not self.changed.wait_for(lambda: not self.receivers(), timeout):
                raise TimeoutError(f"still subscribed after {timeout}s")

    def drop_streams(self, *, clean: bool = False) -> None:
        """End every socket and event stream: cut short, or with the closing chunk when `clean`."""
        with self.changed:
            streams, self.streams = self.streams, []
            for stream in streams:
                if clean:
                    stream.frames.put(b"")
                stream.frames.put(None)

    def push_bytes(self, raw: bytes) -> None:
        """Write to every subscriber without framing."""
        with self.changed:
            for stream in self.receivers():
                stream.frames.put(raw)

    def fail_next_send(
        self, kind: str, *, method: str = "send", only: Person | None = None
    ) -> None:
        """Fail the next valid `method` call, for every recipient or for `only` one.

        "internal" is error -32603 with nothing sent. "hang_up" sends the message and then closes
        the connection with no response; "stall" sends it and leaves the connection waiting.
        "network", "unregistered", "identity", "prekey", "rate_limit" and "captcha" are
        per-recipient results. getUserStatus fails with -5, whatever the kind.
        """
        if kind not in (*FAILED, "internal", "hang_up", "stall"):
            raise ValueError(f"unknown failure {kind!r}")
        with self.changed:
            self.failures.append((method, kind, only))

    def unlink(self) -> None:
        """The account is gone: a daemon started for it exits, and any other carries on without."""
        with self.changed:
            self.registered = False
            self.devices.clear()
            for stream in self.streams:
                stream.attached = False
            for start in self.starts:
                if {"-a", "--account"} & set(start.argv):
                    start.tell(exit=1)

    def take_problems(self) -> list[str]:
        with self.changed:
            problems, self.problems[:] = self.problems[:], []
            return problems
