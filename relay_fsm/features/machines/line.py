"""Which messages from a peer count, and how old they are. No rule here trusts two clocks to agree.

Each end draws a random epoch, and every message names both. A message counts only if it names our
present epoch and follows the last one that counted, so one that is replayed never does. When either
end starts afresh, or a message has gone missing, there is a new epoch, and each end then says how
things stand now. So nothing that was lost is ever sent late.

Every message also says what the receiver's clock showed, at the earliest, when it was written. The
sender knows that from the time in the receiver's own last messages.
"""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from os import urandom

from .messages import Stamp

SILENCE = 20.0  # after this long without a message that counts, the peer is out of reach
SLACK = 1.0  # a message that seems to come from further ahead than this shows that a clock jumped


class Line:
    def __init__(self) -> None:
        self.written = -math.inf  # by our clock, the earliest time for the last that counted
        self.is_hailed = True  # the peer has yet to learn our epoch, or that we have theirs
        self._epoch = _new_epoch()
        self._peer_epoch = ""
        self._leads: deque[float] = deque(maxlen=3)  # each is the least that their clock is ahead
        self._count = 0
        self._last_sent = self._last_counted = 0

    @property
    def is_open(self) -> bool:
        """Whether what we send can count."""
        return bool(self._peer_epoch)

    @property
    def is_confirmed(self) -> bool:
        """Whether the peer has shown that it hears us."""
        return self._last_counted > 0

    @property
    def is_new(self) -> bool:
        """Whether the peer must be told everything again."""
        return self._last_sent == 0

    def stamp(self, now: float) -> Stamp:
        self._count += 1
        follows, self._last_sent = self._last_sent, self._count
        self.is_hailed = False
        return Stamp(
            epoch=self._epoch,
            number=self._count,
            follows=follows,
            time=now,
            your_epoch=self._peer_epoch,
            your_time=now + max(self._leads, default=0),
        )

    def admits(self, stamp: Stamp, now: float) -> bool:
        if stamp.epoch != self._peer_epoch:
            if self.is_confirmed:  # or going back to the old one would let its messages in again
                self.restart()
            self._peer_epoch, self._last_sent, self.is_hailed = stamp.epoch, 0, True
            self._leads.clear()
        if stamp.number <= self._last_counted:
            return False
        self._leads.append(stamp.time - now)
        if stamp.your_epoch != self._epoch:
            self.is_hailed = True
            return False
        if stamp.follows != self._last_counted or stamp.your_time > now + SLACK:
            self.restart()
            return False
        self._last_counted, self.written = stamp.number, max(self.written, stamp.your_time)
        return True

    def restart(self) -> None:
        """Something of the peer's is lost."""
        self._epoch, self.is_hailed = _new_epoch(), True
        self._last_sent = self._last_counted = 0
        while len(self._leads) > 1:  # it may be our own clock that jumped
            self._leads.popleft()

    @contextmanager
    def losing_on_failure(self) -> Iterator[None]:
        """For work on a message. If the journal fails it, both ends must start again."""
        try:
            yield
        except BaseException:
            self.restart()
            raise


class Naps:
    """A silence says nothing of the peer if it is we who have been away."""

    def __init__(self, now: float) -> None:
        self._last_look = now

    def has_slept(self, now: float) -> bool:
        before, self._last_look = self._last_look, now
        return now > before + SILENCE


def latest_time(stamp: Stamp, now: float) -> float:
    """The most that the sender's clock can show now."""
    return stamp.time + max(0.0, now - stamp.your_time)


def _new_epoch() -> str:
    return urandom(12).hex()
