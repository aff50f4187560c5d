"""A limit on how often something may happen."""

from collections import deque


class Allowance:
    """So many a minute."""

    def __init__(self, most: int) -> None:
        self._spent: deque[float] = deque(maxlen=most)

    def is_spent(self, now: float) -> bool:
        is_full = len(self._spent) == self._spent.maxlen
        return is_full and self._spent[0] <= now < self._spent[0] + 60

    def spend(self, now: float) -> bool:
        """Return whether there was one left."""
        if is_left := not self.is_spent(now):
            self._spent.append(now)
        return is_left
