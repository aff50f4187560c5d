"""What the hub and a machine need from the way between them."""

from collections.abc import Collection
from typing import Protocol

HUB = "hub"  # a machine's only peer

LARGEST_UP = 8 * 1024 * 1024  # bytes in a message to the hub
LARGEST_DOWN = 64 * 1024 * 1024  # and to a machine, which may bring the owner's files


class Wire(Protocol):
    """Sealed messages to and from each peer, which may come late, twice or never.

    Every method returns at once. The desk's doorbell rings when there is something new to see.
    """

    @property
    def peers(self) -> Collection[str]:
        """The names that are let in right now."""

    @property
    def trouble(self) -> str:
        """Why nothing can pass, and what to do. Empty while it can, or has yet to find out."""

    def is_free(self, peer: str) -> bool:
        """Whether it is connected, and the last message has been stored or given up on."""

    def send(self, peer: str, message: bytes) -> None: ...

    def receive(self) -> list[tuple[str, bytes]]:
        """What has come, in order, each with the peer that sealed it. Only a few from each."""

    def close(self) -> None: ...
