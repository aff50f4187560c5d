"""How the desk gets slow things done without waiting for them."""

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Jobs(Protocol):
    def start(self, work: Callable[[], T], done: Callable[[T], None]) -> None:
        """Run `work` elsewhere, and `done` later on the desk's own thread.

        `done` is called again if the journal fails it, so it must commit before it remembers.
        """
