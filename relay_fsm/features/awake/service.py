"""The desk's part: holding the computer awake for as long as the journal shows a need."""

import math
from collections.abc import Callable
from functools import partial

from relay_fsm.adapters.system.awake import Hold
from relay_fsm.config import Config
from relay_fsm.core.events import AWAY
from relay_fsm.desk.features import Feature, Services
from relay_fsm.features.awake import AwakeConfig, wording
from relay_fsm.journal.queries import Queries

RETRY = 300.0  # after a hold that failed
SHORTEST_SLEEP = 30.0  # that is worth a message

_LAST_ACTIVITY = """SELECT time FROM events
    WHERE type IN ('opened', 'dispatched', 'heard')
    OR type = 'flagged' AND json_extract(data, '$.flag') = ? AND json_extract(data, '$.on')
    ORDER BY seq DESC LIMIT 1"""


def wanted_since(journal: Queries) -> float | None:
    """The time of the last prompt or reply, or None if nothing depends on the computer."""
    is_wanted = (
        journal.count_open()
        or journal.flag(AWAY)
        # An idle computer may sleep the moment it is let go, before a prompt's ending is sent.
        or any(prompt.is_in_transit or prompt.is_untold for prompt in journal.live())
    )
    rows = journal.db.execute(_LAST_ACTIVITY, (AWAY,)).fetchall() if is_wanted else []
    return float(rows[0][0]) if rows else None


def is_worth_telling(journal: Queries) -> bool:
    """Whether a sleep now would be news. Whoever finishes work and closes the lid expects one."""
    return journal.flag(AWAY) or any(
        prompt.is_shown or (prompt.is_open and (prompt.is_waiting or prompt.kind != "continue"))
        for prompt in journal.live()
    )


class Vigil(Feature):
    def __init__(
        self,
        services: Services,
        config: Config,
        new_hold: Callable[[], Hold],
        seconds_slept: Callable[[], float],
    ) -> None:
        self._services = services
        self._new_hold = new_hold
        self._seconds_slept = seconds_slept
        self._slept = seconds_slept()
        self._seq = 0
        self._since: float | None = None  # `wanted_since`, as of that event
        self._told_since: float | None = None  # the same, when the owner was last told of a sleep
        self._is_worth_telling = False  # as of that event too
        self._untold = ""
        self._is_needed = False
        self._is_closed = False
        self._hold: Hold | None = None
        self._trouble = ""
        self._logged: set[str] = set()
        self._failed = -math.inf
        self.reconfigure(config)

    @property
    def has_deadlines(self) -> bool:
        return self._is_needed

    def reconfigure(self, config: Config) -> None:
        self._longest = AwakeConfig(config).keep_awake

    def step(self, now: float) -> None:
        self._tell_of_sleep()  # first, while the need is still the one from before it
        self._is_needed = self._needs_computer(now)
        if not self._is_needed:
            self._let_go()
        elif self._hold is None and abs(now - self._failed) >= RETRY:
            self._hold = hold = self._new_hold()
            self._services.jobs.start(hold.take, partial(self._taken, hold))

    def close(self) -> None:
        self._is_closed = True
        self._let_go()

    def _needs_computer(self, now: float) -> bool:
        if self._is_closed or not self._longest:
            return False
        journal = self._services.journal
        if (seq := journal.last_seq()) != self._seq:
            self._since, self._seq = wanted_since(journal), seq
            self._is_worth_telling = self._since is not None and is_worth_telling(journal)
        # Either way, since a clock that was set back leaves events in the future.
        return self._since is not None and abs(now - self._since) < self._longest

    def _tell_of_sleep(self) -> None:
        before, self._slept = self._slept, max(self._slept, self._seconds_slept())
        seconds = self._slept - before
        # Once until the next prompt or reply, since a closed laptop may wake now and then.
        is_news = self._is_needed and self._is_worth_telling and self._since != self._told_since
        if seconds >= SHORTEST_SLEEP and is_news:
            self._told_since, self._untold = self._since, wording.slept(seconds, self._trouble)
        if self._untold and not self._services.outbox.is_muted:
            self._services.outbox.notices.say(self._untold)
            self._untold = ""

    def _taken(self, hold: Hold, trouble: str | Exception) -> None:
        if trouble:
            self._lose(hold, trouble if isinstance(trouble, str) else "see desk.log")
        else:
            self._trouble = ""
            self._services.jobs.start(
                hold.wait, lambda _: self._lose(hold, f"`{hold.program}` ended")
            )

    def _lose(self, hold: Hold, trouble: str) -> None:
        if hold is not self._hold:
            return  # it was let go
        self._let_go()
        self._trouble, self._failed = trouble, self._services.journal.clock()
        if trouble not in self._logged:
            self._logged.add(trouble)
            self._services.log.warning("the computer cannot be kept awake: %s", trouble)

    def _let_go(self) -> None:
        if self._hold:
            self._hold.release()
            self._hold = None
