"""The account, and the Signal service that holds its messages until a daemon fetches them."""

import hashlib
import queue
import select
import socket
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support.signal.people import BOT, FRIEND, OWNER, STRANGER, Person
from tests.support.signal.screen import Screen
from tests.support.signal.wire import Call, Json

RECEIVE_MODES = ("on-start", "on-connection", "manual")


def is_open(sock: socket.socket) -> bool:
    """Ask the kernel, since the thread that reads the socket may not have noticed yet."""
    try:
        if not hasattr(socket, "MSG_DONTWAIT"):  # on Windows
            return not select.select([sock], [], [], 0)[0] or sock.recv(1, socket.MSG_PEEK) != b""
        return sock.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) != b""
    except BlockingIOError:
        return True
    except OSError:
        return False


@dataclass(eq=False)
class Daemon:
    """One run of `signal-cli daemon`."""

    multi_account: bool
    receive_mode: str
    port: int | None = None
    attachments: str | None = None  # the folder into which it downloads, unless it ignores them
    alive: Callable[[], bool] = lambda: True
    on_receive: Callable[[Json], None] = lambda event: None


@dataclass(eq=False)
class Stream:
    """A client's connection. `frames` is what remains to be written to it; None ends it."""

    daemon: Daemon
    sock: socket.socket
    frame: Callable[[Json], bytes]
    attached: bool  # whether it gets the account's events
    lingers: bool = False  # over HTTP, it swallows events until a write to it fails
    frames: queue.SimpleQueue[bytes | None] = field(default_factory=queue.SimpleQueue)


@dataclass
class Group:
    name: str
    members: list[Person]
    expiration: int = 0
    description: str = ""
    invited: list[Person] = field(default_factory=list)
    successors: list[Person] = field(default_factory=list)  # admins besides the account


class Service:
    """All the state that outlasts a daemon. `changed` guards it."""

    def __init__(
        self, mode: str, *, registered: bool, hide_number: bool, keepalive: float, version: str
    ) -> None:
        self.mode = mode
        self.account = {"bot": BOT, "own": OWNER}[mode]
        self.registered = registered
        self.hidden = {OWNER} if hide_number else set()  # they keep their number off messages
        self.unlisted: set[Person] = set()  # a lookup does not find them
        self.shares_profile = True
        self.keepalive = keepalive
        self.version = version
        self.response_delay = 0.0  # seconds between carrying a request out and answering it
        self.first_byte_delay = 0.0  # seconds before an event stream's headers
        self.phone_skew_ms = 0  # the phone's clock minus the server's
        self.link_timeout = 5.0
        self.is_outdated = False  # Signal refuses this version
        self.storage_seconds, self.storage_fails = 0.0, False  # of a first sync's read
        self.records = 12  # the contacts and groups that the account's devices share
        self.calls: list[Call] = []
        self.problems: list[str] = []
        self.lost: list[Json] = []  # events that no client received
        self.screen = Screen(self.problems, own_number=mode == "own")

        self.changed = threading.Condition()
        self.people = [BOT, OWNER, STRANGER, FRIEND]
        # A linked device gets the owner's contacts. A bot starts out knowing only itself.
        self.met = {self.account, *([FRIEND] if mode == "own" else [])}  # by number and UUID
        self.profiles = set(self.met)  # whose profile keys it has
        self.written_to: set[Person] = set()  # by number, which earns proof of whose that is
        self.devices: set[str] = set()  # links that `signal-cli link` made
        self.daemons: list[Daemon] = []
        self.streams: list[Stream] = []
        self.queued: list[Json] = []
        self.held: list[Json] = []  # from an untrusted identity
        self.released: list[Json] = []  # trusted since, and due behind the next message
        self.failures: list[tuple[str, str, Person | None]] = []
        self.sent: dict[int, str] = {}
        self.uploads: dict[str, bytes] = {}  # by the id that events give them
        self.votes: dict[tuple[int, Person], int] = {}
        self.groups: dict[str, Group] = {}
        self.expiration: dict[Person, int] = {}
        self.names: dict[Person, str] = {}
        self.verified: set[Person] = set()
        self.links: dict[str, bool | None] = {}  # whether each is scanned; None if expired
        self.key_generation = 0
        self.owner_trust = "TRUSTED_UNVERIFIED"
        self.code_requested = self.can_reactivate = False
        self._last_timestamp = 0

    def push(self, raw_envelope: Mapping[str, Any]) -> None:
        """Deliver an envelope, or a whole event, unchanged."""
        event = dict(raw_envelope)
        if "envelope" not in event and "exception" not in event:
            event = {"envelope": event, "account": self.account.number}
        with self.changed:
            receivers, fetching = self.receivers(), self.fetching()
            if not receivers and not fetching:
                self.queued.append(event)
                return
            if not self.listening():
                self.lost.append(event)
            for daemon in {*fetching, *(stream.daemon for stream in receivers)}:
                self._download(event, daemon)
                daemon.on_receive(event)
            for stream in receivers:
                stream.frames.put(stream.frame(event))

    def _download(self, event: Json, daemon: Daemon) -> None:
        """Every file that the event names, whoever sent it, before the event is passed on."""
        for name, data in self.uploads.items():
            if daemon.attachments and repr(name) in repr(event):
                Path(daemon.attachments).mkdir(mode=0o700, exist_ok=True)
                Path(daemon.attachments, name).write_bytes(data)

    def fetching(self) -> list[Daemon]:
        """The daemons that take messages from the server whether or not anyone listens."""
        return [d for d in self.daemons if d.receive_mode == "on-start" and d.alive()]

    def receivers(self) -> list[Stream]:
        attached = [s for s in self.streams if s.attached and s.daemon.alive()]
        return [stream for stream in attached if stream.lingers or is_open(stream.sock)]

    def listening(self) -> int:
        return sum(is_open(stream.sock) for stream in self.receivers())

    def add_stream(self, stream: Stream) -> None:
        with self.changed:
            self.streams.append(stream)
            self.flush()

    def remove_stream(self, stream: Stream) -> None:
        with self.changed:
            if stream in self.streams:
                self.streams.remove(stream)
            self.changed.notify_all()

    def flush(self) -> None:
        """Hand the backlog to whoever now takes messages."""
        with self.changed:
            for event in self.take_queued():
                self.push(event)
            self.changed.notify_all()

    def take_queued(self, limit: int | None = None) -> list[Json]:
        events = self.queued[:limit]
        del self.queued[:limit]
        for event in events:
            if "envelope" in event:
                envelope = event["envelope"]
                delivered = max(_now_ms(), envelope.get("serverReceivedTimestamp", 0))
                event["envelope"] = {**envelope, "serverDeliveredTimestamp": delivered}
        return events

    def take_failure(self, method: str) -> tuple[str, Person | None] | None:
        for planned in self.failures:
            if planned[0] == method:
                self.failures.remove(planned)
                return planned[1:]
        return None

    def is_account(self, identifier: object) -> bool:
        return self.registered and identifier in (self.account.number, self.account.uuid)

    def shown_number(self, person: Person) -> str | None:
        return None if person in self.hidden - self.met else person.number

    def named(self, person: Person) -> Json:
        """As a recipient who was given by number: with no UUID until they have written."""
        return {"number": person.number, "uuid": person.uuid if person in self.met else None}

    def holder_of(self, number: str) -> Person | None:
        return next((p for p in self.people if p.number == number), None)

    def meet(self, sender: Person) -> None:
        if sender not in self.hidden or sender in self.written_to:
            self.met.add(sender)
        if self.shares_profile:
            self.profiles.add(sender)

    def address(self, prefix: str, person: Person | None) -> Json:
        number, uuid = (self.shown_number(person), person.uuid) if person else (None, None)
        return {prefix: number or uuid, prefix + "Number": number, prefix + "Uuid": uuid}

    def next_timestamp(self) -> int:
        self._last_timestamp = max(_now_ms(), self._last_timestamp + 1)
        return self._last_timestamp

    @property
    def safety_number(self) -> str:
        digest = hashlib.sha512(b"%d" % self.key_generation).digest()
        digits = str(int.from_bytes(digest, "big"))
        return " ".join(digits[start : start + 5] for start in range(0, 60, 5))


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
