"""Which of a machine's prompts the hub has yet to hear about.

The journal remembers up to which event the hub has confirmed them, so a prompt that came and went
while the hub was out of reach still gets into its history.
"""

from typing import NamedTuple

from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal
from . import mirror
from .messages import MOST_ITEMS, Report
from .wire import LARGEST_UP

EVENTS_AT_ONCE = 1000
FULL = 500_000  # characters of text, after which a message takes no more prompts
LARGEST_TEXT = LARGEST_UP // 2 - 2 * FULL  # a message can spell each character twice


class Batch(NamedTuple):
    """As in `Up`."""

    seq: int
    has_more: bool
    reports: list[Report]
    unknown: list[str]


class Backlog:
    def __init__(self, journal: Journal, hub: str) -> None:
        self._journal = journal
        self._hub = hub
        with journal.write():  # what happened before it joined stays here
            row = (hub, journal.last_seq())
            journal.db.execute("INSERT OR IGNORE INTO hub_cursor VALUES (?, ?)", row)
        sql = "SELECT seq FROM hub_cursor WHERE hub = ?"
        [(self._confirmed,)] = journal.db.execute(sql, (hub,)).fetchall()
        self._unsent: set[str] = set()
        self._unknown: list[str] = []
        self._due: dict[str, None] = {}  # a set that keeps its order
        self.start_again()

    @property
    def has_unsent(self) -> bool:
        """Whether a prompt is on its way to the phone."""
        return bool(self._unsent)

    def start_again(self) -> None:
        self._scanned = self._reported = self._confirmed
        self._due |= dict.fromkeys(prompt.id for prompt in self._journal.live())
        self._told: dict[str, Report] = {}  # while a prompt is live

    def disown(self, prompt_id: str) -> None:
        self._unknown.append(prompt_id)

    def ask_again(self, prompt_id: str) -> None:
        """The hub is waiting for word of it."""
        self._due[prompt_id] = None

    def confirm(self, seq: int) -> None:
        if self._confirmed < seq <= self._reported:
            with self._journal.write(durable=False):
                sql = "UPDATE hub_cursor SET seq = ? WHERE hub = ?"
                self._journal.db.execute(sql, (seq, self._hub))
            self._confirmed = seq

    def take(self) -> Batch:
        last = self._journal.last_seq()
        if len(self._due) < MOST_ITEMS:
            up_to = min(last, self._scanned + EVENTS_AT_ONCE)
            self._due |= dict.fromkeys(self._journal.touched(self._scanned, up_to))
            self._scanned = up_to
        reports: list[Report] = []
        room = FULL
        while self._due and len(reports) < MOST_ITEMS and room > 0:
            prompt_id = next(iter(self._due))
            if report := self._changed_report(prompt_id):
                reports.append(report)
                room -= len(report.request) + len(report.context)
            del self._due[prompt_id]
        if not self._due:
            self._reported = self._scanned
        unknown, self._unknown = self._unknown[:MOST_ITEMS], self._unknown[MOST_ITEMS:]
        return Batch(self._reported, self._reported < last or bool(self._unknown), reports, unknown)

    def _changed_report(self, prompt_id: str) -> Report | None:
        if (prompt := self._journal.prompt(prompt_id)) is None:
            return None
        size = sum(self._journal.stored_length(prompt_id, s) for s in (Slot.REQUEST, Slot.CONTEXT))
        if size > LARGEST_TEXT and prompt.state is State.SENDING:
            self._journal.append(prompt_id, e.HandedBack(Why.UNSUPPORTED))
            return self._changed_report(prompt_id)
        report = mirror.report_of(prompt, self._journal.error_of(prompt))
        before = self._told.pop(prompt_id, None)
        self._unsent.discard(prompt_id)
        if prompt.state is State.SENDING:
            self._unsent.add(prompt_id)
        if prompt.is_live:
            self._told[prompt_id] = report
        if report == before:
            return None
        return self._with_text(prompt, report) if size <= LARGEST_TEXT else report

    def _with_text(self, prompt: Prompt, report: Report) -> Report:
        if not mirror.needs_text(prompt):
            return report
        slots = {"request": Slot.REQUEST, "context": Slot.CONTEXT}
        texts = {key: self._journal.stored_text(prompt.id, slot) for key, slot in slots.items()}
        return report.model_copy(update=texts)
