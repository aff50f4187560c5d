"""Passing notifications on, or saying why not."""

from collections import deque

from relay_fsm.core.display.safety import snippet
from relay_fsm.desk.features import Feature, Services
from relay_fsm.journal import requests
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.requests import Begun, OpenRequest, Responded

MOST_A_MINUTE = 20  # a channel's own limit is for the whole account, and would silence the prompts
SENDING_TIME = 5.0  # no send starts closer than this to when the program gives up
PROJECT_SHOWN = 40  # characters

MUTED = "The owner has muted the relay."
TOO_MANY = f"The limit is {MOST_A_MINUTE} notifications a minute."


class Notifier(Feature):
    def __init__(self, services: Services) -> None:
        self._journal, self._outbox = services.journal, services.outbox
        self._health = services.health
        self._begun: deque[float] = deque(maxlen=MOST_A_MINUTE)

    def step(self, now: float) -> None:
        ours = [r for r in requests.open_requests(self._journal) if r.action == requests.NOTIFY]
        self.is_busy = self.is_awaited = bool(ours)
        for request in ours:
            if request.is_begun:
                if now >= request.deadline:
                    requests.respond(self._journal, request.id, False)
            elif obstacle := self._obstacle(request, now):
                requests.respond(self._journal, request.id, False, obstacle)
            elif not self._health.outage:
                self._begin(request, now)

    def _obstacle(self, request: OpenRequest, now: float) -> str:
        """What it is no use waiting out."""
        outage = self._health.outage
        is_hopeless = outage is not None and outage.hopeless >= request.made
        if is_hopeless or now >= request.deadline - SENDING_TIME:
            return self._health.trouble or requests.NOT_DONE
        if self._outbox.is_muted:
            return MUTED
        is_spent = len(self._begun) == MOST_A_MINUTE and self._begun[0] <= now < self._begun[0] + 60
        return TOO_MANY if is_spent else ""

    def _begin(self, request: OpenRequest, now: float) -> None:
        stored = self._journal.attached(request.id, Slot.REQUEST)
        if stored is None:
            requests.respond(self._journal, request.id, False, requests.ERASED)
        # Recorded first, so that no later desk sends it again.
        elif self._journal.append(None, Begun(request.id)):
            self._begun.append(now)
            _, fields = stored
            self._outbox.notices.say_for_agent(
                fields["text"],
                Responded(request.id, True),
                Responded(request.id, False),
                who=snippet(fields["project"], PROJECT_SHOWN),
                until=request.deadline - SENDING_TIME,
            )
