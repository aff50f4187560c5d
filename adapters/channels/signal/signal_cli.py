"""The back end that is a signal-cli daemon: the relay's own, or one that runs on `port`."""

import contextlib
import hashlib
import os
import queue
import re
import stat
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.adapters.wire import at, list_at, number_at, text_at
from relay_fsm.core.chat import Message, Poll
from relay_fsm.features.contacts.actions import Action, Finding
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError
from . import contacts, failures, outgoing, rpc
from .backend import Backend, Event, Recipient, Timeouts
from .daemon import Daemon
from .downloads import Downloads
from .piped import PipedDaemon, Stdio
from .rpc import HOST, HttpTransport, knock

PATH_LIMIT = 103  # bytes in a socket's path, on macOS

_KNOCK_EVERY = 0.05  # seconds, and only while a daemon starts

_NO_SUCH_METHOD = -32601


@dataclass(frozen=True)
class Socket:
    path: Path
    borrowed: bool  # its folder is outside the home

    @classmethod
    def of(cls, home: Home) -> "Socket":
        path = home.run / "signal.sock"
        if len(bytes(path)) <= PATH_LIMIT:
            return cls(path, borrowed=False)
        # The same for every desk of this home, whatever its TMPDIR, so that the next can find it.
        name = hashlib.sha256(bytes(path)).hexdigest()[:16]
        return cls(Path(f"/tmp/relay-fsm-{name}", path.name), borrowed=True)

    @property
    def address(self) -> tuple[str, str]:
        return "--socket", str(self.path)

    def transport(self, account: str, inbox: rpc.Inbox, timeouts: Timeouts) -> rpc.Transport:
        return rpc.LineTransport(partial(rpc.SocketStream, self.path, timeouts), inbox)

    def prepare(self) -> None:
        """Whoever can replace the socket can speak as the owner."""
        if self.borrowed:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            if not self._folder_is_private():
                raise failures.final("UnsafeFolder")

    def clear(self) -> None:
        """signal-cli does not listen where a dead one left its socket."""
        with contextlib.suppress(OSError):
            if not self.borrowed:
                self.path.unlink()
            elif self._folder_is_private():
                self.path.unlink(missing_ok=True)
                self.path.parent.rmdir()

    def _folder_is_private(self) -> bool:
        folder = self.path.parent.lstat()
        closed = stat.S_ISDIR(folder.st_mode) and not folder.st_mode & 0o077
        return closed and folder.st_uid == os.getuid()


@dataclass(frozen=True)
class Port:
    number: int

    @property
    def address(self) -> tuple[str, str]:
        return "--http", f"{HOST}:{self.number}"

    def transport(self, account: str, inbox: rpc.Inbox, timeouts: Timeouts) -> rpc.Transport:
        return HttpTransport(self.number, account, inbox, timeouts)

    def is_served(self) -> bool:
        try:
            knock(self.number)
        except OSError:
            return False
        return True


def own_daemon(
    home: Home,
    program: str,
    number: str | None,
    port: int | None,
    timeouts: Timeouts,
    **options: Any,
) -> tuple[Daemon, Socket | Stdio]:
    """One that is yet to be started, and the private way to it, which serves if it has no port."""
    if not system.HAS_UNIX_SOCKETS:
        piped = PipedDaemon(home, program, number, (), timeouts, **options)
        return piped, Stdio(piped)
    socket = Socket.of(home)
    address = socket.address if port is None else Port(port).address
    return Daemon(home, program, number, address, timeouts, **options), socket


class SignalCli(Backend):
    def __init__(
        self,
        home: Home,
        account: str,
        program: str,
        port: int | None,
        timeouts: Timeouts,
        keeps_sent: bool,
        downloads: Downloads,
    ) -> None:
        self.downloads = downloads
        self._home = home
        self._account = account
        self._timeouts = timeouts
        folder = downloads.folder if downloads.is_wanted else None
        self._daemon, private = own_daemon(
            home, program, account, port, timeouts, keeps_sent=keeps_sent, folder=folder
        )
        self._endpoint = private if port is None else Port(port)
        # One for all connections, since the daemon hands each event over only once.
        self._inbox = rpc.Inbox()
        self._has_checked = self._closed = False

    def check(self) -> None:
        # At first, whatever lies unclaimed came with events that an earlier desk took with it.
        self.downloads.sweep(is_receiving=self._has_checked)
        self._has_checked = True
        with _as_channel_error():
            self._home.run.mkdir(mode=0o700, exist_ok=True)
            if not self._port_is_served():
                self._daemon.check()

    def connection(self) -> "RpcConnection":
        transport = self._endpoint.transport(self._account, self._inbox, self._timeouts)
        return RpcConnection(self, transport, self._inbox, self._account, self._timeouts)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._daemon.close()
            self.downloads.sweep(is_receiving=False)
            if not isinstance(self._endpoint, Port):
                self._endpoint.clear()

    def reach(self, transport: rpc.Transport, cancelled: threading.Event) -> bool:
        """Open the transport, first starting a daemon if need be. True if the daemon is ours."""
        with _as_channel_error():
            ours = self._provide()
        deadline = time.monotonic() + (self._timeouts.start if ours else 0)
        while not cancelled.is_set():
            try:
                transport.open()
            except OSError as error:
                trouble = self._daemon.trouble() if ours else None
                if trouble or time.monotonic() >= deadline:
                    self.give_up()
                    raise trouble or failures.lost(error) from None
                cancelled.wait(_KNOCK_EVERY)
            else:
                return ours
        raise failures.not_connected()

    def give_up(self) -> None:
        """Stop the daemon if it is ours, so that the next connection gets a new one."""
        with _as_channel_error():
            self._daemon.stop()

    def is_outdated(self) -> bool:
        """To its callers, a daemon that Signal has begun to refuse reports only network trouble."""
        return self._daemon.complaint == "Outdated"

    def _provide(self) -> bool:
        adopted = self._daemon.adopt()
        if not isinstance(self._endpoint, Port):
            if not adopted:
                self._endpoint.clear()
            self._endpoint.prepare()
        if not adopted:
            if self._port_is_served():
                return False
            if isinstance(self._endpoint, Port) and not system.HAS_UNIX_SOCKETS:
                raise failures.final("NothingOnPort")
            self.downloads.prepare()
            self._daemon.start()
        return True

    def _port_is_served(self) -> bool:
        return isinstance(self._endpoint, Port) and self._endpoint.is_served()


@contextlib.contextmanager
def _as_channel_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failures.cannot_run(error) from None


class RpcConnection:
    def __init__(
        self,
        backend: SignalCli,
        transport: rpc.Transport,
        inbox: rpc.Inbox,
        account: str,
        timeouts: Timeouts,
    ) -> None:
        self._backend = backend
        self._transport = transport
        self._inbox = inbox
        self._account = account
        self._timeouts = timeouts
        self._closed = threading.Event()
        self._account_is_certain = False

    def open(self) -> None:
        self._account_is_certain = self._backend.reach(self._transport, self._closed)
        version = text_at(_result(self._ask_daemon("version")), "version")
        if tuple(map(int, re.findall(r"[0-9]{1,9}", version)[:3])) < failures.OLDEST_VERSION:
            self._backend.give_up()  # or it would outlast the update
            raise failures.final("OldVersion")
        self._check_health()

    def find_uuid(self, number: str) -> str:
        # Not `getUserStatus`, which mostly gives the number's UUID and not the account's.
        for person in list_at(self._call("listContacts", recipient=[number], allRecipients=True)):
            return text_at(person, "uuid")
        raise failures.final("UnknownOwner")

    def subscribe(self) -> None:
        self._transport.subscribe()

    def events(self) -> Iterator[Event]:
        while True:
            due = time.monotonic() + self._timeouts.between_checks
            while item := self._next_before(due):
                if isinstance(item, Event):
                    self._check_account_of(item)
                    yield item
                elif item.transport is self._transport:
                    raise item.error
            self._backend.downloads.sweep()
            self._check_health()

    def send(self, item: Message | Poll, to: Recipient) -> int:
        if isinstance(item, Poll):
            return self._deliver("sendPollCreate", to, **outgoing.poll_params(item))
        return self._deliver("send", to, **outgoing.message_params(item, self._account, to))

    def edit(self, timestamp: int, message: Message, to: Recipient) -> int:
        params = outgoing.message_params(message, self._account, to)
        return self._deliver("send", to, **params, editTimestamp=timestamp)

    def close_poll(self, timestamp: int, to: Recipient) -> None:
        self._deliver("sendPollTerminate", to, pollTimestamp=timestamp)

    def create_group(self, name: str, member: str) -> str:
        if not (group := text_at(self._call("updateGroup", name=name, member=[member]), "groupId")):
            raise failures.unexpected()
        return group

    def is_member(self, who: Recipient) -> bool:
        return any(
            who.may_be(text_at(member, "number"), text_at(member, "uuid"))
            for group in list_at(self._call("listGroups", groupId=[who.group]))
            for member in list_at(group, "members")
        )

    def perform(self, action: Action) -> Finding:
        return contacts.perform(action, self._call)

    def close(self) -> None:
        self._closed.set()
        self._transport.close()

    def _next_before(self, due: float) -> Event | rpc.Ended | None:
        try:
            left = due - time.monotonic()
            return self._inbox.get(timeout=left) if left > 0 else None
        except queue.Empty:
            return None

    def _check_health(self) -> None:
        """A daemon for several accounts drops an unlinked one, and keeps its stream alive."""
        if self._backend.is_outdated():
            self._backend.give_up()  # or it would outlast the update
            raise failures.final("Outdated")
        response = self._ask_daemon("listAccounts")
        if at(response, "error", "code") == _NO_SUCH_METHOD:
            return  # a daemon for one account, which exits when it loses it
        if self._account not in (at(entry, "number") for entry in list_at(_result(response))):
            raise failures.final("UnknownAccount")
        self._account_is_certain = True

    def _check_account_of(self, event: Event) -> None:
        """A daemon for one account names it only in events, and takes any call as meant for it."""
        named = text_at(event.body, "account")
        if not self._account_is_certain and named not in ("", self._account):
            raise failures.final("WrongAccount")

    def _ask_daemon(self, method: str) -> object:
        """A call that needs no network, so a daemon that leaves it unanswered has hung."""
        try:
            return self._transport.call(method, {}, self._timeouts.health)
        except ChannelError as error:
            if error.name == TimeoutError.__name__:
                self._backend.give_up()
            raise

    def _call(self, method: str, /, **params: object) -> object:
        params["account"] = self._account
        return _result(self._transport.call(method, params, self._timeouts.call))

    def _deliver(self, method: str, to: Recipient, **params: object) -> int:
        target = {"groupId": [to.group]} if to.group else {"recipient": [to.address]}
        sent = self._call(method, **target, **params)
        results = list_at(sent, "results")
        if to.group and to.number != self._account:
            results = [result for result in results if to.may_be(*_addressee(result))]
            if not results:  # which signal-cli calls a success
                raise failures.final("NotInGroup")
        if failure := failures.undelivered(results):
            raise failure
        if (timestamp := number_at(sent, "timestamp")) is None:
            raise failures.unexpected()
        return timestamp


def _result(response: object) -> object:
    if (error := at(response, "error")) is not None:
        raise failures.refused(error)
    if (result := at(response, "result")) is None:
        raise failures.unexpected()
    return result


def _addressee(result: object) -> tuple[str, str]:
    address = at(result, "recipientAddress")
    return text_at(address, "number"), text_at(address, "uuid")
