"""One machine as the hub keeps it: what it has said, what it is owed, and what it may still ask.

Nothing that it says is trusted. Every id that it gives is taken for one of its own.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence

from relay_fsm.core import events as e
from relay_fsm.core.allowance import Allowance
from relay_fsm.core.events import Why
from relay_fsm.core.prompt import Delivery, Prompt, State, on_machine
from relay_fsm.desk.features import Services
from relay_fsm.features.sessions.machines import Order
from relay_fsm.journal import requests, switches
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer
from . import mirror, steering, wording
from .line import Line, latest_time
from .messages import Down, Ending, Notification, Outcome, Report, Ruling, Stamp, Status, Up

MOST_LIVE = 200  # prompts
RINGS_A_MINUTE = 30  # a channel's own limit is for the whole account
NOTIFICATIONS_A_MINUTE = 10
EVENTS_A_MINUTE = 3000

TROUBLE_LIFE = 60.0  # unless it is seen again
RETELLING = 3600.0

OVER_THE_LIMIT = Ending(state=State.FAILED, why=Why.ERROR, error="TooManyPrompts")
UNREADABLE = e.Failed(Why.ERROR, "UnreadableRequest")


class Guest:
    def __init__(self, name: str, services: Services, now: float) -> None:
        self.name = name
        self.line = Line()
        self.line.is_hailed = True  # it may be waiting for a hub
        self.journal = self.version = ""
        self.expected_since = now
        self.rival_since = math.inf  # when another computer first spoke in its name
        self.is_caught_up = False
        self.was_missed = False  # the owner was told that it has gone silent
        self._journal, self._joined = services.journal, services.joined
        self._summoned = services.summoned
        self._rings = Allowance(RINGS_A_MINUTE)
        self._notifications = Allowance(NOTIFICATIONS_A_MINUTE)
        self._events = Allowance(EVENTS_A_MINUTE)
        self._withheld: deque[str] = deque()
        self._trouble, self._trouble_seen = "", -math.inf
        self._trouble_told = -math.inf
        # What it is owed.
        self._seq = 0
        self._awaits_word = False
        self._touched: set[str] = set()
        self._rulings: dict[str, Ruling] = {}  # the last that was sent, while a prompt is live
        self._status: Status | None = None
        self._outcomes: list[Outcome] = []
        self._requests: dict[int, int] = {}  # each notification's id, by the hub's request

    # What it says.

    def is_flooding(self, now: float) -> bool:
        """Then it is not heard for a while, and afterwards says again whatever still holds."""
        if is_spent := self._events.is_spent(now):
            self.note(wording.TOO_NOISY, now)
        return is_spent

    def take(self, said: Up, stamp: Stamp, now: float) -> None:
        if said.has_news:
            # It says all of this again to a hub that has lost power.
            with self._journal.write(durable=False) as writer:
                self._record(writer, said, stamp)
                made = dict(self._notify(writer, said.notifications, latest_time(stamp, now)))
            self._requests |= made
            for hub_id in (mirror.at_hub(self.name, report.id) for report in said.reports):
                self._rulings.pop(hub_id, None)  # it waits for one, even if that is no news
                self.touch(hub_id)
            for _ in writer.appended:
                self._events.spend(now)
        self._seq, self.is_caught_up, self._awaits_word = said.seq, not said.has_more, True

    def _record(self, writer: Writer, said: Up, stamp: Stamp) -> None:
        journal = self._journal
        steering.conclude(writer, journal, self.name, said.outcomes)
        if said.sessions is not None:
            steering.follow(writer, journal, self.name, said.sessions, writer.now - stamp.time)
            steering.keep_words(self._joined.latest_words, self.name, said.sessions)
        for report in said.reports:
            self._copy(writer, report)
        for its_id in said.unknown:
            if copy := journal.prompt(mirror.at_hub(self.name, its_id)):
                for event in mirror.after_loss(copy, e.Quieted(Why.VANISHED)):
                    writer.append(copy.id, event)
        if said.away is not None:
            switches.set_away(writer, journal, said.away)

    def _copy(self, writer: Writer, report: Report) -> None:
        journal, hub_id = self._journal, mirror.at_hub(self.name, report.id)
        if journal.prompt(hub_id) is None:
            if not report.is_over and journal.count_live_on(self.name) >= MOST_LIVE:
                self.note(wording.TOO_NOISY, writer.now)
                return
            writer.open(hub_id, mirror.opened(self.name, report.opening), {})
        dispatch = mirror.dispatched(self.name, report)
        if dispatch is not None and writer.append(hub_id, dispatch):
            self._queue(hub_id, writer.now)
        if report.needs_alert and not (report.is_over or hub_id in self._joined.alerts):
            self._queue(hub_id, writer.now)
            self._joined.alerts.add(hub_id)
        self._keep_text(writer, self._prompt(hub_id), report)
        for event in mirror.after_report(self._prompt(hub_id), report):
            writer.append(hub_id, event)
        copy = self._prompt(hub_id)
        if hub_id in self._withheld and not (copy.is_open or copy.is_shown):
            writer.append(hub_id, e.Announced(copy.story))  # or the apologies would be the flood

    def _keep_text(self, writer: Writer, copy: Prompt, report: Report) -> None:
        """Only once, so that what is answered is what was shown."""
        if copy.is_shown or self._journal.stored_length(copy.id, Slot.REQUEST):
            return
        if texts := mirror.texts_in(report):
            for slot, value in zip((Slot.REQUEST, Slot.CONTEXT), texts, strict=True):
                writer.keep(copy.id, slot, value)
        elif copy.is_waiting and report.ending is None:
            writer.append(copy.id, UNREADABLE)

    def _notify(
        self, writer: Writer, notifications: Sequence[Notification], its_time: float
    ) -> Iterator[tuple[int, int]]:
        """Yield the request for each that may be sent, with its own id."""
        for one in notifications:
            if its_time >= one.until:
                self._outcomes.append(Outcome(id=one.id, detail=requests.NOT_DONE))
            elif not self._notifications.spend(writer.now):
                refusal = wording.TOO_MANY.format(NOTIFICATIONS_A_MINUTE)
                self._outcomes.append(Outcome(id=one.id, detail=refusal))
            else:
                fields = {"text": one.text, "project": on_machine(self.name, one.project)}
                yield requests.make(writer, requests.NOTIFY, fields), one.id

    def _prompt(self, hub_id: str) -> Prompt:
        copy = self._journal.prompt(hub_id)
        assert copy is not None
        return copy

    # Its share of the phone.

    def _queue(self, hub_id: str, now: float) -> None:
        if self._withheld or not self._rings.spend(now):
            self._withheld.append(hub_id)
            self._joined.withheld.add(hub_id)
            self.note(wording.TOO_NOISY, now)

    def release(self, now: float) -> None:
        while self._withheld and not self._rings.is_spent(now):
            hub_id = self._withheld.popleft()
            self._joined.withheld.discard(hub_id)
            if (copy := self._journal.prompt(hub_id)) and not copy.settled:
                self._rings.spend(now)

    # What it is owed.

    def touch(self, hub_id: str) -> None:
        self._touched.add(hub_id)

    def may_have_news(self, status: Status, orders: Sequence[Order]) -> bool:
        is_due = self._awaits_word or self.line.is_hailed or status != self._status
        return is_due or any((orders, self._touched, self._outcomes, self._requests))

    def news(self, status: Status, orders: Sequence[Order]) -> Down | None:
        """None if there is no need to say anything."""
        if not self.line.is_open:
            return Down() if self.line.is_hailed else None
        if self.line.is_new:
            self._touched |= {copy.id for copy in self._journal.live_on(self.name)}
            self._rulings, self._status, self._seq = {}, None, 0
        with self.line.losing_on_failure():
            # Orders are sent once, so not before the machine has shown that it hears us.
            begun = steering.begin(self._journal, orders) if self.line.is_confirmed else []
            if orders:
                status = status._replace(awaited=steering.awaited(self._journal, self.name))
            rulings = list(self._changed_rulings())
        outcomes = [*self._outcomes, *self._notified()]
        is_due = self._awaits_word or self.line.is_hailed or status != self._status
        if not (is_due or begun or rulings or outcomes):
            return None
        changed, self._status = None if status == self._status else status, status
        self._outcomes, self._awaits_word = [], False
        return Down(
            seq=self._seq, status=changed, rulings=rulings, instructions=begun, outcomes=outcomes
        )

    def _changed_rulings(self) -> Iterator[Ruling]:
        for hub_id in sorted(self._touched):
            if (copy := self._journal.prompt(hub_id)) is None:
                self._touched.remove(hub_id)
                yield Ruling(id=mirror.on_its_machine(hub_id), ending=OVER_THE_LIMIT, is_told=True)
                continue
            if copy.delivery is Delivery.IN_TRANSIT:
                if not self.line.is_confirmed:
                    continue  # while it has not left, it can be called missed for certain
                self._journal.append(hub_id, e.HandedOver())
                copy = self._prompt(hub_id)
            self._touched.remove(hub_id)
            answer, error = self._journal.answer(hub_id), self._journal.error_of(copy)
            ruling = mirror.ruling_of(copy, answer, error, hub_id in self._summoned)
            if ruling != self._rulings.pop(hub_id, None):
                yield ruling
            if copy.is_live:
                self._rulings[hub_id] = ruling
            else:
                self._joined.alerts.discard(hub_id)

    def _notified(self) -> Iterator[Outcome]:
        for request in list(self._requests):
            if outcome := requests.outcome(self._journal, request):
                is_done, refusal = outcome
                yield Outcome(id=self._requests.pop(request), is_done=is_done, detail=refusal or "")

    # What is amiss with it.

    def note(self, trouble: str, now: float) -> None:
        self._trouble, self._trouble_seen = trouble, now

    def trouble(self, now: float) -> str:
        return self._trouble if now < self._trouble_seen + TROUBLE_LIFE else ""

    def untold_trouble(self, now: float) -> str:
        trouble = self.trouble(now)
        if not trouble or now < self._trouble_told + RETELLING:
            return ""
        self._trouble_told = now
        return trouble

    def sighting(self, now: float) -> dict[str, object]:
        heard = max(self.line.written, 0)
        return {"heard": heard, "version": self.version, "trouble": self.trouble(now)}
