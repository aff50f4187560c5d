"""What the desk needs from the outside world."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from logging import Logger
from typing import Protocol, TypeVar

from relay_fsm.core.chat import Chat, File, Message, Outgoing, Reply
from relay_fsm.core.kinds.base import Unsupported

T = TypeVar("T")


class ChannelError(Exception):
    """A failure, in a sentence that says what to do and holds no message, number or token."""

    def __init__(
        self,
        advice: str,
        *,
        name: str,
        final: bool = False,
        unsure: bool = False,
        retry_after: float = 0,
    ) -> None:
        super().__init__(advice)
        self.name = name  # one word for relay.log, such as ConnectionRefusedError
        self.final = final  # it will keep failing until someone acts
        self.unsure = unsure  # the message may have reached the phone all the same
        self.retry_after = retry_after


class Link(Enum):
    CONNECTING = auto()  # nothing stands in the way, though it may take some seconds
    CONNECTED = auto()  # sends should work, and replies will arrive


@dataclass(frozen=True)
class ForeignMessage:
    """Someone else, such as a second relay or a group's member, wrote in the chat, or may have."""

    ref: str


@dataclass(frozen=True)
class Unreadable:
    """Something that may have been the owner's reply could not be read."""

    advice: str


class FeatureNews:
    """What a channel hears that is not about prompts. Every feature is offered it."""


News = Link | Reply | ForeignMessage | Unreadable | FeatureNews


class Channel(Protocol):
    """One chat with the owner. Its methods are called from several threads at once."""

    @property
    def chat(self) -> Chat: ...

    def listen(self) -> Iterator[News]:
        """Connect, and yield news until `hang_up` or a ChannelError. Called again after either.

        The desk has dealt with each item by the time it asks for the next.
        """

    def send(self, item: Outgoing) -> str:
        """Return the ref by which replies will name the item, or raise ChannelError."""

    def amend(self, ref: str, message: Message) -> str:
        """Silently put this in the place of a sent message, if the chat `can_amend`.

        Its buttons go. Return the ref by which replies may name it now, or raise ChannelError.
        """

    def fetch(self, file: File) -> bytes:
        """One of a reply's `files`. Raise a final ChannelError if it is gone or too large."""

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        """Its prompt has ended: close a poll, or add the outcome to a message, if that is quiet."""

    def hang_up(self) -> None:
        """Make a running `listen` end soon."""

    def close(self) -> None:
        """Hang up for good, and stop any program that the channel started."""


class Computer(Protocol):
    """The owner's computer, and the clients that run on it."""

    def idle_seconds(self) -> float | None:
        """The time since the last input, or None if it cannot be read. May be slow."""

    def is_running(self, pid: int) -> bool: ...

    def shows_dialog(self, status_file: str) -> bool | None:
        """Whether that client waits at a dialog, or None if it does not say."""


class Jobs(Protocol):
    def start(self, work: Callable[[], T], done: Callable[[T | Exception], None]) -> None:
        """`attempt` the work elsewhere, and run `done` later on the desk's own thread.

        `done` is called again if the journal fails it, so it must commit before it remembers.
        """


def attempt(work: Callable[[], T], log: Logger) -> T | Exception:
    """Its result, or else its failure, so that no job goes unanswered."""
    try:
        return work()
    except (ChannelError, Unsupported) as expected:
        return expected
    except Exception as error:
        log.exception("a job failed unexpectedly")
        return error


def as_channel_error(error: Exception) -> ChannelError:
    """For a job that used the channel. After an unexpected failure, anything may have been sent."""
    if isinstance(error, ChannelError):
        return error
    return ChannelError("See desk.log.", name=type(error).__name__, unsure=True)
