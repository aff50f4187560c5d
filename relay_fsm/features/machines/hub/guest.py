"""One machine as the hub keeps it: its line, what it may still ask, and what is amiss."""

import math
from collections import deque

from relay_fsm.core.allowance import Allowance
from relay_fsm.desk.features import Remote
from relay_fsm.features.machines.line import Line
from relay_fsm.features.machines.wording import Trouble
from relay_fsm.journal.queries import Queries

RINGS_A_MINUTE = 30  # a channel's own limit is for the whole account
NOTIFICATIONS_A_MINUTE = 10
EVENTS_A_MINUTE = 3000

TROUBLE_LIFE = 60.0  # unless it is seen again


class Guest:
    def __init__(self, name: str, remote: Remote, now: float) -> None:
        self.name = name
        self.line = Line()
        self.journal = self.version = ""  # as it last gave them
        self.expected_since = now
        self.rival_since = math.inf  # when another computer first spoke in its name
        self.is_caught_up = False  # it has said how each of its live prompts stands
        self.notifications = Allowance(NOTIFICATIONS_A_MINUTE)
        self.events = Allowance(EVENTS_A_MINUTE)
        self._rings = Allowance(RINGS_A_MINUTE)
        self._remote = remote
        self._withheld: deque[str] = deque()
        self._troubles: dict[Trouble, float] = {}

    def queue(self, hub_id: str, now: float) -> None:
        """A prompt or an alert is to ring the phone, within this machine's share of it."""
        if self._withheld or not self._rings.spend(now):
            self._withheld.append(hub_id)
            self._remote.withheld.add(hub_id)
            self.note(Trouble.NOISY, now)

    def release(self, journal: Queries, now: float) -> None:
        while self._withheld and not self._rings.is_spent(now):
            hub_id = self._withheld.popleft()
            self._remote.withheld.discard(hub_id)
            if (copy := journal.prompt(hub_id)) and not copy.settled:
                self._rings.spend(now)

    def note(self, trouble: Trouble, now: float) -> None:
        self._troubles[trouble] = now

    def troubles(self, now: float) -> list[Trouble]:
        return [trouble for trouble, seen in self._troubles.items() if now < seen + TROUBLE_LIFE]
