"""Asking the owner and waiting for the end, with a desk kept running meanwhile."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from relay_fsm.adapters.desk_process import DeskProcess
from relay_fsm.core import events as e
from relay_fsm.core.events import Standing
from relay_fsm.core.prompt import Answer, Prompt
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal
from relay_fsm.journal.waiter import NO_DESK, Waiter

BEAT = 1.0  # seconds between looks when no bell rings

# Beats without a sign of life from the desk. Counted, not timed, so that sleep does not count.
MISSED_BEATS = 60
MISSED_BEATS_HIDING = 15

Lookout = Callable[[], e.Ending | None]


def ask(
    journal: Journal,
    opened: e.Opened,
    texts: dict[Slot, Any],
    lookout: Lookout,
    earliest: float = 0,
) -> tuple[Prompt, Answer | None]:
    """The prompt as it ended, and its answer if that was taken.

    `lookout` can end it early. The answer is not taken before `earliest`, a monotonic time.
    """
    waiter = Waiter(journal, opened, texts)
    desk = _DeskWatch(DeskProcess(journal.home), opened.standing)
    with closing(waiter.bell):
        while True:
            early = earliest - time.monotonic()
            if waiter.look(lookout() or desk.check(), may_take=early <= 0):
                return waiter.prompt, waiter.answer
            waiter.bell.wait(min(BEAT, early) if early > 0 else BEAT)


class _DeskWatch:
    def __init__(self, desk: DeskProcess, standing: Standing) -> None:
        self._desk = desk
        self._limit = MISSED_BEATS_HIDING if standing is Standing.HIDES_DIALOG else MISSED_BEATS
        self._due = 0.0
        self._pulse = 0.0
        self._missed = 0

    def check(self) -> e.Failed | None:
        """Restart a dead desk, and give up on one that is stuck or keeps dying."""
        if time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + BEAT * 0.9
        pulse = self._desk.pulse()
        if pulse and self._pulse and pulse != self._pulse:
            self._missed = 0
        else:
            self._missed += 1
            self._desk.ensure()
        self._pulse = pulse
        return NO_DESK if self._missed > self._limit else None
