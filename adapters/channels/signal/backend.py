"""What the Signal chat needs from whatever holds the account. Every failure is a ChannelError."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from relay_fsm.core.chat import Message, Poll
from relay_fsm.features.contacts.actions import Action, Finding


@dataclass(frozen=True)
class Timeouts:
    start: float = 90  # for a daemon to listen: it starts Java, then asks Signal about the account
    stop: float = 5  # for it to exit
    sync: float = 120  # for it to finish a sync first, before it is killed
    call: float = 25  # for a call that goes to Signal's servers
    health: float = 15  # for a call that the daemon answers by itself
    between_checks: float = 20  # from one such call to the next
    silence: float = 40  # on an HTTP stream, which carries a keep-alive every 15
    rest_call: float = 60  # for the REST API, which may start Java and queue for the account
    between_polls: float = 1  # where the REST API has no WebSocket


@dataclass(frozen=True)
class Event:
    body: object  # the JSON that signal-cli gave, or None if it could not be parsed
    arrived: float


@dataclass(frozen=True)
class Recipient:
    number: str  # a send has failed unless it reaches this person...
    group: str | None = None  # ...in this group, if not directly
    uuid: str = ""  # their account's, once it is known

    @property
    def address(self) -> str:
        return self.uuid or self.number

    def may_be(self, number: str, uuid: str) -> bool:
        """Whether a member of their group may be this person. Either name can be missing."""
        if self.uuid and uuid:
            return uuid == self.uuid
        return number == self.number or not (number or self.uuid)


class Connection(Protocol):
    """Used once. Its events outlive it: the next connection yields those that it did not."""

    def open(self) -> None:
        """Return once calls work."""

    def find_uuid(self, number: str) -> str:
        """The UUID on that number's messages, or nothing if signal-cli has yet to learn it."""

    def subscribe(self) -> None:
        """Return once events will arrive."""

    def events(self) -> Iterator[Event]:
        """Yield events until the connection fails or is closed."""

    def send(self, item: Message | Poll, to: Recipient) -> int:
        """Return the message's timestamp."""

    def edit(self, timestamp: int, message: Message, to: Recipient) -> int:
        """Return the edit's own timestamp."""

    def close_poll(self, timestamp: int, to: Recipient) -> None: ...

    def create_group(self, name: str, member: str, /) -> str:
        """Return the id of a new group of the account and that number, which may be its own."""

    def is_member(self, who: Recipient) -> bool:
        """Whether they are in their group. Someone who is only invited is not."""

    def perform(self, action: Action) -> Finding: ...

    def close(self) -> None:
        """Make every other method fail soon, in whichever thread it runs."""


class Backend:
    def check(self) -> None:
        """Raise, without delay, if a connection is bound to fail."""

    def connection(self) -> Connection:
        """A new one, not yet open."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop any program that it runs, for good."""
