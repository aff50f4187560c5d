"""Keeping contacts' messages for agents, and carrying out what they request."""

from dataclasses import asdict
from functools import partial

from relay_fsm.core.allowance import Allowance
from relay_fsm.desk.features import Feature, Services
from relay_fsm.desk.process import LinkState
from relay_fsm.features.bridge import keys
from relay_fsm.journal import requests
from relay_fsm.journal.queries import Slot
from relay_fsm.ports import FeatureNews, as_channel_error
from . import Allowlist, actions, store
from .actions import UNSURE, Action, ContactMessage, Directory, Finding, Refusal

# Signal's own limit is for the whole account, so a busy agent would silence the prompts.
CHANGES_A_MINUTE = 20
MOST_AT_ONCE = 4
# The advice for any other failure is meant for the owner.
_AGENTS_TO_MEND = ("WrongSafetyNumber", "LastAdmin", "TimerStaysOn")


def start(services: Services) -> Feature:
    directory = actions.directory_of(services.channel)
    return ContactTools(services, directory) if directory else Feature()


class ContactTools(Feature):
    def __init__(self, services: Services, directory: Directory) -> None:
        self._journal, self._outbox = services.journal, services.outbox
        self._health, self._jobs = services.health, services.jobs
        self._directory = directory
        self._changes = Allowance(CHANGES_A_MINUTE)
        self._running = 0

    @property
    def allowlist(self) -> Allowlist:
        return self._directory.allowlist

    def hear(self, news: FeatureNews) -> None:
        if isinstance(news, ContactMessage):
            self._keep(news)

    def _keep(self, message: ContactMessage) -> None:
        with self._journal.write() as writer:
            if self.allowlist.admits(message.chat) and not self._journal.has_heard(message.key):
                seq = writer.append(None, store.Received(message.key))
                if seq and not keys.may_be_in(message.text):
                    writer.attach(seq, Slot.MESSAGE, asdict(message))

    def step(self, now: float) -> None:
        ours = [r for r in requests.open_requests(self._journal) if r.action != requests.NOTIFY]
        self.is_busy = self.is_awaited = bool(ours)
        for request in ours:
            if now >= request.deadline:
                self._refuse(request.id, UNSURE if request.is_begun else requests.NOT_DONE)
            elif not request.is_begun:
                self._take_up(request.id, now)

    def _take_up(self, request: int, now: float) -> None:
        dumped = self._journal.attached(request, Slot.REQUEST)
        try:
            if dumped is None:
                raise Refusal(requests.ERASED)
            action = actions.load(dumped)
            self._check(action, now)
        except Refusal as refusal:
            self._refuse(request, str(refusal))
            return
        if self._health.outage or self._running >= MOST_AT_ONCE:
            return
        # Recorded first, so that no later desk does it again.
        if self._journal.append(None, requests.Begun(request)):
            if not isinstance(action, actions.Reading):
                self._changes.spend(now)
            self._begin(request, action)

    def _check(self, action: Action, now: float) -> None:
        actions.permit(action, self.allowlist)
        if self._health.link == LinkState.DOWN:
            raise Refusal(
                "Signal cannot be reached. The owner can see why with `relay-fsm doctor`."
            )
        is_to_owner = isinstance(action, actions.Send) and self.allowlist.is_relay_chat(action.to)
        if is_to_owner and self._outbox.is_muted:
            raise Refusal("The owner has muted the relay for now, so this was not sent.")
        is_spent = self._changes.is_spent(now) or self._outbox.is_rate_limited
        if is_spent and not isinstance(action, actions.Reading):
            raise Refusal("Too many messages and changes for now. Try again in a minute.")

    def _begin(self, request: int, action: Action) -> None:
        if isinstance(action, actions.Send) and self.allowlist.is_relay_chat(action.to):
            done, failed = requests.Responded(request, True), requests.Responded(request, False)
            self._outbox.notices.say_for_agent(action.text, done, failed)
        else:
            self._running += 1
            self._jobs.start(
                partial(self._directory.perform, action), partial(self._finish, request)
            )

    def _finish(self, request: int, result: Finding | Exception) -> None:
        if isinstance(result, Exception):
            result = as_channel_error(result)
            advice = f" {result}" if result.name in _AGENTS_TO_MEND else ""
            refusal = f"Signal refused it: {result.name}.{advice}"
            self._refuse(request, UNSURE if result.unsure else refusal)
        else:
            requests.respond(self._journal, request, True, actions.disclose(result, self.allowlist))
        self._running -= 1

    def _refuse(self, request: int, reason: str) -> None:
        requests.respond(self._journal, request, False, reason)
