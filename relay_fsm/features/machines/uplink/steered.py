"""A joined machine's sessions: telling the hub of them, and placing its orders like any other."""

from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence

from relay_fsm.features.machines.messages import (
    MOST_ITEMS,
    Instruction,
    Outcome,
    Result,
    SessionReport,
)
from relay_fsm.features.sessions import listing, rules, store, wording
from relay_fsm.features.sessions.driver import Driver
from relay_fsm.features.sessions.machines import OrderMoved, Phase, Session, Stage, Step, Verb
from relay_fsm.features.sessions.orders import save_files
from relay_fsm.features.sessions.placing import Placing
from relay_fsm.features.sessions.rules import Refusal
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal, Writer


class Steered:
    def __init__(self, journal: Journal, drivers: Mapping[str, Driver]) -> None:
        self.placing = Placing(journal, drivers)
        self._journal = journal
        self._drivers = drivers
        self._sessions: list[Session] = []
        self._unplaced: dict[int, Outcome] = {}
        self.start_again()

    def start_again(self) -> None:
        self._told_sessions: list[SessionReport] | None = None
        self._told_outcomes: set[int] = set()

    def new_sessions(self, is_beat: bool) -> list[SessionReport] | None:
        """Their latest words have to be looked up, so those alone wait for a beat."""
        seen, self._sessions = self._sessions, store.live(self._journal)[-MOST_ITEMS:]
        if not is_beat and seen == self._sessions:
            return None
        reports = [
            SessionReport(**one._asdict(), latest_words=listing.latest_words(one, self._drivers))
            for one in self._sessions
        ]
        before, self._told_sessions = self._told_sessions, reports
        return None if reports == before else reports

    def place(self, writer: Writer, order: Instruction, hub_time: float) -> None:
        session = store.session(self._journal, order.session)
        is_open = session is not None and session.phase is not Phase.CLOSED
        if hub_time >= order.until:
            self._unplaced[order.id] = _outcome(order.id, Result.FAILED, wording.OVERDUE)
        elif order.verb in (Verb.TELL, Verb.STOP) and not is_open:
            self._unplaced[order.id] = _outcome(order.id, Result.FAILED, wording.CLOSED)
        else:
            try:
                placed = self._placed(writer, order, session)
            except Refusal as refusal:
                self._unplaced[order.id] = _outcome(order.id, Result.REFUSED, str(refusal))
            else:
                files = [(ending, b64decode(data)) for ending, data in order.files]
                save_files(writer, self._journal.home, placed, files)

    def new_outcomes(self, awaited: Sequence[int]) -> list[Outcome]:
        self._unplaced = {one.id: one for one in self._unplaced.values() if one.id in awaited}
        self._told_outcomes &= set(awaited)
        found = {one.id: one for one in self._outcomes(awaited)} | self._unplaced
        new = [one for one in found.values() if one.id not in self._told_outcomes][:MOST_ITEMS]
        self._told_outcomes |= {one.id for one in new}
        return new

    def _placed(self, writer: Writer, order: Instruction, session: Session | None) -> int:
        files = [("", "", 0)] * len(order.files)  # they come with it, so there is nothing to fetch
        details = store.Details(
            name="", text=order.text, files=files, folder="", turn=None, origin=order.id
        )
        if order.verb is Verb.NEW:
            return self.placing.new(writer, order.project, details)
        if session is None:
            raise Refusal(wording.NOT_KNOWN)
        if order.verb is Verb.RESUME:
            return self.placing.resume(writer, session, rules.marked_name(session), details)
        return self.placing.steer(writer, order.verb, session, details)

    def _outcomes(self, awaited: Sequence[int]) -> Iterator[Outcome]:
        """Of the orders that the hub waits for. The others that are over need no more telling."""
        lost = set(awaited)
        for order in store.untold(self._journal):
            details = store.details(self._journal, order)
            origin = details.get("origin", 0) if details else 0
            lost.discard(origin)
            if order.is_over and origin in awaited:
                result = Result.DONE if order.stage is Stage.DONE else Result.FAILED
                yield _outcome(origin, result, self._journal.attached(order.id, Slot.ANSWER) or "")
            elif order.is_over:
                self._journal.append(None, OrderMoved(order.id, Step.TOLD))
        yield from (_outcome(origin, Result.UNKNOWN) for origin in sorted(lost))


def _outcome(order: int, result: Result, detail: str = "") -> Outcome:
    return Outcome(id=order, result=result, detail=detail)
