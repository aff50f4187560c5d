"""The time at Telegram, known from the dates that it gives.

Between them it is carried forward by the computer's uptime, which counts sleep and which nobody can
set. So a response that lay unread while the computer slept does not pass for a fresh one.
"""

import math

from relay_fsm.adapters import system

ROUNDING = 1  # Telegram's dates are rounded down to a second


class Clock:
    def __init__(self) -> None:
        self._lead = -math.inf  # over the uptime, at least

    def note(self, date: float, asked: float) -> None:
        """Telegram gave this date at some moment since the uptime was `asked`."""
        least, most = date - system.uptime(), date + ROUNDING - asked
        self._lead = max(self._lead, least) if self._lead <= most else least

    def since(self, date: float | None) -> float:
        """The seconds that have surely passed. With nothing to go by, that is none."""
        return max(0, system.uptime() + self._lead - date - ROUNDING) if date else 0
