"""What the hub owes a machine: a word for each of its messages, and whatever has changed."""

from collections.abc import Iterator, Sequence

from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.prompt import Delivery, State
from relay_fsm.desk.features import Services
from relay_fsm.features.machines import mirror
from relay_fsm.features.machines.messages import Down, Ending, Outcome, Result, Ruling, Status, Up
from relay_fsm.features.sessions.machines import Order
from relay_fsm.journal import requests
from . import steering
from .guest import Guest
from .intake import Requested

OVER_THE_LIMIT = Ending(state=State.FAILED, why=Why.ERROR, error="TooManyPrompts")


class Replies:
    def __init__(self, services: Services, guest: Guest) -> None:
        self._journal, self._remote = services.journal, services.remote
        self._summoned = services.summoned
        self._name, self._line = guest.name, guest.line
        self._seq = 0
        self._awaits_word = False
        self._touched: set[str] = set()
        self._requested: Requested = {}
        # As they were last sent.
        self._rulings: dict[str, Ruling] = {}
        self._status: Status | None = None

    def note(self, said: Up, requested: Requested) -> None:
        """It has been recorded."""
        self._seq, self._awaits_word = said.seq, True
        self._requested |= requested
        for hub_id in (mirror.at_hub(self._name, report.id) for report in said.reports):
            self._rulings.pop(hub_id, None)  # it waits for one, even if that is no news
            self.touch(hub_id)

    def touch(self, hub_id: str) -> None:
        self._touched.add(hub_id)

    def may_be_due(self, status: Status, orders: Sequence[Order]) -> bool:
        return self._is_due(status) or any((orders, self._touched, self._requested))

    def take(self, status: Status, orders: Sequence[Order]) -> Down | None:
        """None if there is no need to say anything."""
        if not self._line.is_open:
            return Down() if self._line.is_hailed else None
        if self._line.is_new:
            self._touched |= {copy.id for copy in self._journal.live_on(self._name)}
            self._rulings, self._status, self._seq = {}, None, 0
        # Orders are sent once, so not before the machine has shown that it hears us.
        begun = steering.begin(self._journal, orders) if self._line.is_confirmed else []
        if orders:
            status = status._replace(awaited=steering.awaited(self._journal, self._name))
        rulings, outcomes = list(self._changed_rulings()), list(self._outcomes())
        if not (self._is_due(status) or begun or rulings or outcomes):
            return None
        changed = None if status == self._status else status
        self._status, self._awaits_word = status, False
        return Down(
            seq=self._seq, status=changed, rulings=rulings, instructions=begun, outcomes=outcomes
        )

    def _is_due(self, status: Status) -> bool:
        is_changed = self._line.is_open and status != self._status
        return self._awaits_word or self._line.is_hailed or is_changed

    def _changed_rulings(self) -> Iterator[Ruling]:
        for hub_id in sorted(self._touched):
            copy = self._journal.prompt(hub_id)
            if copy and copy.delivery is Delivery.IN_TRANSIT:
                if not self._line.is_confirmed:
                    continue  # while it has not left, it can be called missed for certain
                self._journal.append(hub_id, e.HandedOver())
                copy = self._journal.prompt(hub_id)
            self._touched.remove(hub_id)
            if copy is None:
                yield Ruling(id=mirror.on_its_machine(hub_id), ending=OVER_THE_LIMIT, is_told=True)
                continue
            answer, error = self._journal.answer(hub_id), self._journal.error_of(copy)
            ruling = mirror.ruling_of(copy, answer, error, hub_id in self._summoned)
            if ruling != self._rulings.pop(hub_id, None):
                yield ruling
            if copy.is_live:
                self._rulings[hub_id] = ruling
            else:
                self._remote.alerts.discard(hub_id)

    def _outcomes(self) -> Iterator[Outcome]:
        for its_id, request in list(self._requested.items()):
            if isinstance(request, str):
                is_done, why = False, request
            elif outcome := requests.outcome(self._journal, request):
                is_done, why = outcome
            else:
                continue
            del self._requested[its_id]
            result = Result.DONE if is_done else Result.FAILED
            yield Outcome(id=its_id, result=result, detail=why or "")
