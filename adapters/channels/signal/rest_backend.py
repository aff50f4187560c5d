"""The back end that is signal-cli-rest-api, which someone else runs at `api_url`."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from relay_fsm.adapters.web import websocket_options
from relay_fsm.adapters.wire import at, list_at, text_at
from relay_fsm.core.chat import Message, Poll
from relay_fsm.core.display.text import Text
from relay_fsm.features.contacts import actions as a
from relay_fsm.features.contacts import is_group
from . import failures, rest_api, rpc
from .backend import Backend, Event, Recipient, Timeouts
from .rest_api import RestApi, wrap_group

_BUFFERED = 256  # events; the server drops those that a client is too slow to take
_SILENT = logging.Logger("websocket", logging.CRITICAL + 1)  # the default can log every message


class RestBackend(Backend):
    """It has nothing to check, which only the server can do, and no program to stop."""

    def __init__(self, url: str, account: str, timeouts: Timeouts) -> None:
        self._url = url
        self._account = account
        self._timeouts = timeouts
        # One for all connections, since the server hands each event over only once.
        self._inbox: deque[Event] = deque()

    def connection(self) -> "RestConnection":
        return RestConnection(self._url, self._account, self._inbox, self._timeouts)


class RestConnection(RestApi):
    def __init__(self, url: str, account: str, inbox: deque[Event], timeouts: Timeouts) -> None:
        super().__init__(url, account, timeouts)
        self._url = url
        self._inbox = inbox
        self._streams = False
        self._socket: ClientConnection | None = None
        self._closed = threading.Event()

    def open(self) -> None:
        self._streams = self.about().streams
        self._check_account()

    def subscribe(self) -> None:
        if not self._streams:
            self._poll()
            return
        try:
            self._socket = connect(
                f"ws{self._url[len('http') :]}/v1/receive/{self._account}",
                **websocket_options(self._url),
                compression=None,
                open_timeout=self._timeouts.health,
                ping_interval=self._timeouts.between_checks,
                ping_timeout=self._timeouts.health,
                close_timeout=1,
                max_size=rpc.LINE_LIMIT,
                max_queue=_BUFFERED,
                logger=_SILENT,
            ).__enter__()  # `close` leaves it, from whichever thread hangs up
        except (OSError, WebSocketException) as error:
            raise self.web.lost(error) from None
        if self._closed.is_set():
            self.close()

    def events(self) -> Iterator[Event]:
        while True:
            while self._inbox:
                yield self._inbox.popleft()
            if self._socket:
                self._read(self._socket)
            else:
                self._closed.wait(self._timeouts.between_polls)  # sends wait while a poll runs
                self._poll()

    def send(self, item: Message | Poll, to: Recipient) -> int:
        self._check_member(to)
        return self.deliver(item, to)

    def edit(self, timestamp: int, message: Message, to: Recipient) -> int:
        self._check_member(to)
        return self.post(message, to, edit_timestamp=timestamp)

    def perform(self, action: a.Action) -> a.Finding:
        return perform(action, self, self._account)

    def close(self) -> None:
        self._closed.set()
        self.web.close()
        if self._socket:
            self._socket.close()

    def _poll(self) -> None:
        self._inbox.extend(Event(body, time.time()) for body in self.receive())

    def _read(self, socket: ClientConnection) -> None:
        """Take an event and all that came with it, or else see that the account is still there."""
        try:
            self._take(socket, self._timeouts.between_checks)
        except TimeoutError:
            self._check_account()
        except WebSocketException as error:
            raise self.web.lost(error) from None
        with suppress(TimeoutError, WebSocketException):
            while len(self._inbox) < _BUFFERED:
                self._take(socket, 0)

    def _take(self, socket: ClientConnection, timeout: float) -> None:
        self._inbox.append(Event(rpc.decode(socket.recv(timeout)), time.time()))

    def _check_member(self, to: Recipient) -> None:
        """A send's result does not tell a group that has the owner in it from one that does not."""
        if to.group and to.number != self._account and not self.is_member(to):
            raise rest_api.final("NotInGroup")

    def _check_account(self) -> None:
        """The server keeps a WebSocket open for an account that it has lost, or never had."""
        if not self.has_account():
            raise rest_api.final("UnknownAccount")


def perform(action: a.Action, api: RestApi, account: str) -> a.Finding:
    def listing(name: str, **params: str) -> list[object]:
        return list_at(api.call("GET", f"/v1/{name}/{account}", params=params))

    match action:
        case a.ListContacts() | a.ShowProfile():
            contacts = map(_contact, listing("contacts", all_recipients="true"))
            return [c for c in contacts if getattr(action, "to", c.uuid) in (c.number, c.uuid)]
        case a.ListGroups():
            groups = map(_group, listing("groups"))
            return [group for group in groups if account in group.members]
        case a.ShowSafetyNumber(to):
            for entry in listing("identities"):
                if to in (at(entry, "number"), at(entry, "uuid")):
                    return a.Identity(text_at(entry, "safety_number"), text_at(entry, "status"))
            raise failures.no_identity()
        case a.CreateGroup(name, members):
            return a.NewGroup(api.create_group(name, *members))
        case a.SetTimer(seconds=0) if api.about().streams:  # it would drop the 0, and say "done"
            raise failures.final("TimerStaysOn")
        case a.Send(to, text):
            api.deliver(Message(Text(text)), Recipient("", to) if is_group(to) else Recipient(to))
        case _:
            for verb, path, body in _requests(action, account):
                api.call(verb, f"/v1/{path}", json={k: v for k, v in body.items() if v is not None})
    return None


def _requests(action: a.Change, account: str) -> list[tuple[str, str, dict[str, object]]]:
    to = wrap_group(action.to) if is_group(action.to) else action.to
    group, contacts = f"groups/{account}/{to}", f"contacts/{account}"
    match action:
        case a.React(_, author, timestamp, emoji):
            named = {"target_author": author, "timestamp": timestamp}
            return [("POST", f"reactions/{account}", {"recipient": to, "reaction": emoji, **named})]
        case a.Type(stop=stop):
            return [("DELETE" if stop else "PUT", f"typing-indicator/{account}", {"recipient": to})]
        case a.Rename(name=name):
            return [("PUT", contacts, {"recipient": to, "name": name})]
        case a.SetTimer(seconds=seconds):
            return [("PUT", contacts, {"recipient": to, "expiration_in_seconds": seconds})]
        case a.Trust(safety_number=number):
            return [("PUT", f"identities/{account}/trust/{to}", {"verified_safety_number": number})]
        case a.UpdateGroup(_, name, description):
            return [("PUT", group, {"name": name, "description": description})]
        case a.AddMembers(members=members):
            return [("POST", f"{group}/members", {"members": members})]
        case a.RemoveMembers(members=members):
            return [("DELETE", f"{group}/members", {"members": members})]
        case a.LeaveGroup(members=[_, *_] as admins):
            return [("POST", f"{group}/admins", {"admins": admins}), ("POST", f"{group}/quit", {})]
        case a.LeaveGroup():
            return [("POST", f"{group}/quit", {})]
    raise ValueError(type(action).__name__)


def _contact(entry: object) -> a.Contact:
    names = (text_at(entry, "profile", key) for key in ("given_name", "lastname"))
    timer = text_at(entry, "message_expiration")
    return a.Contact(
        number=text_at(entry, "number"),
        name=text_at(entry, "name"),
        profile_name=" ".join(names).strip(),
        about=text_at(entry, "profile", "about"),
        timer_seconds=int(timer) if timer.isdecimal() else None,
        uuid=text_at(entry, "uuid"),
    )


def _group(entry: object) -> a.Group:
    members = tuple(map(text_at, list_at(entry, "members")))
    name, description = text_at(entry, "name"), text_at(entry, "description")
    return a.Group(text_at(entry, "internal_id"), name, description, members)
