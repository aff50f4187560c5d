"""Passing notifications on, or saying why not."""

from collections.abc import Callable

from relay_fsm.core.allowance import Allowance
from relay_fsm.core.display.safety import snippet
from relay_fsm.desk.features import Feature, Services
from relay_fsm.journal import requests
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.requests import Begun, OpenRequest, Responded

MOST_A_MINUTE = 20  # a channel's own limit is for the whole account, and would silence the prompts
SENDING_TIME = 5.0  # no send starts closer than this to when the program gives up
PROJECT_SHOWN = 60  # characters

TOO_MANY = f"The limit is {MOST_A_MINUTE} notifications a minute."

PassOn = Callable[[OpenRequest, str, str], None]  # with its project and its text


class Notifier(Feature):
    def __init__(self, services: Services, pass_on: PassOn | None = None) -> None:
        """A joined machine has a way of its own to pass one on."""
        self._pass_on = pass_on or self._say
        self._journal, self._outbox = services.journal, services.outbox
        self._health = services.health
        self._allowance = Allowance(MOST_A_MINUTE)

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
            return requests.MUTED
        return TOO_MANY if self._allowance.is_spent(now) else ""

    def _begin(self, request: OpenRequest, now: float) -> None:
        stored = self._journal.attached(request.id, Slot.REQUEST)
        if stored is None:
            requests.respond(self._journal, request.id, False, requests.ERASED)
        # Recorded first, so that no later desk sends it again.
        elif self._journal.append(None, Begun(request.id)):
            self._allowance.spend(now)
            _, fields = stored
            self._pass_on(request, fields["project"], fields["text"])

    def _say(self, request: OpenRequest, project: str, text: str) -> None:
        self._outbox.notices.say_for_agent(
            text,
            Responded(request.id, True),
            Responded(request.id, False),
            who=snippet(project, PROJECT_SHOWN),
            until=request.deadline - SENDING_TIME,
        )
