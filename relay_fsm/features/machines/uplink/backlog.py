"""Which of a machine's prompts the hub has yet to hear about.

The journal remembers up to which event the hub has confirmed them, so a prompt that came and went
while the hub was out of reach still gets into its history. Those go a few at a time.
"""

import math
from typing import NamedTuple

from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.features.machines import mirror
from relay_fsm.features.machines.line import SILENCE
from relay_fsm.features.machines.messages import LARGEST_TEXT, MOST_ITEMS, Report
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal

PAST_EVENTS, PAST_PAUSE = 120, 4.0  # so many at a time, which keeps within the hub's limit
LARGE = 200_000  # characters of text, after which a message takes no more prompts
DECIDING_TIME = 0.1  # for presence to be read, so that one message can say that a prompt leaves

SLOW_LINK = e.Failed(Why.SEND_FAILED, "SlowLink")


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
        self._undecided: dict[str, None] = {}
        self._uploads: dict[str, float] = {}  # when each large prompt first left, until it arrives
        self.start_again()

    @property
    def has_unsent(self) -> bool:
        """Whether a prompt is on its way to the phone."""
        return bool(self._unsent)

    def start_again(self) -> None:
        self._past = self._reported = self._confirmed  # events from here...
        self._start = self._scanned = self._journal.last_seq()  # ...to here are the past
        self._past_due = -math.inf
        self._due |= dict.fromkeys(prompt.id for prompt in self._journal.live())
        self._told: dict[str, Report] = {}  # while a prompt is live

    def note_ruling(self, prompt_id: str, prompt: Prompt | None, awaits_word: bool) -> None:
        self._uploads.pop(prompt_id, None)
        if prompt is None:
            self._unknown.append(prompt_id)
        elif awaits_word and not prompt.is_live:
            self._due[prompt_id] = None

    def confirm(self, seq: int) -> None:
        if self._confirmed < seq <= self._reported:
            with self._journal.write(durable=False):
                sql = "UPDATE hub_cursor SET seq = ? WHERE hub = ?"
                self._journal.db.execute(sql, (seq, self._hub))
            self._confirmed = seq

    def take(self, now: float) -> Batch:
        self._scan(now)
        reports: list[Report] = []
        room = LARGE
        while self._due and len(reports) < MOST_ITEMS and room > 0:
            prompt_id = next(iter(self._due))
            if report := self._changed_report(prompt_id, now):
                reports.append(report)
                room -= len(report.request) + len(report.context)
            del self._due[prompt_id]
        if not self._due:
            self._reported = self._past if self._past < self._start else self._scanned
        unknown, self._unknown = self._unknown[:MOST_ITEMS], self._unknown[MOST_ITEMS:]
        return Batch(self._reported, bool(self._due or self._unknown), reports, unknown)

    def _scan(self, now: float) -> None:
        before, self._scanned = self._scanned, self._journal.last_seq()
        self._due |= self._undecided | dict.fromkeys(self._journal.touched(before, self._scanned))
        self._undecided = {}
        if self._past < self._start and now >= self._past_due:
            before, self._past = self._past, min(self._start, self._past + PAST_EVENTS)
            self._due |= dict.fromkeys(self._journal.touched(before, self._past))
            self._past_due = now + PAST_PAUSE

    def _changed_report(self, prompt_id: str, now: float) -> Report | None:
        size = sum(self._journal.stored_length(prompt_id, s) for s in (Slot.REQUEST, Slot.CONTEXT))
        if size > LARGE:
            self._end_if_too_large(prompt_id, size, now)
        if (prompt := self._journal.prompt(prompt_id)) is None:
            return None
        if prompt.state is State.HELD and 0 <= now - prompt.opened < DECIDING_TIME:
            self._undecided[prompt_id] = None
            return None
        report = mirror.report_of(prompt, self._journal.error_of(prompt))
        before = self._told.pop(prompt_id, None)
        self._unsent.discard(prompt_id)
        if prompt.state is State.SENDING:
            self._unsent.add(prompt_id)
        if prompt.is_live:
            self._told[prompt_id] = report
        if report == before:
            return None
        if not (prompt.state is State.SENDING or (mirror.is_alerted(prompt) and size <= LARGE)):
            return report  # text that the phone has no use for never leaves its computer
        slots = {"request": Slot.REQUEST, "context": Slot.CONTEXT}
        texts = {key: self._journal.stored_text(prompt_id, slot) for key, slot in slots.items()}
        return report.model_copy(update=texts)

    def _end_if_too_large(self, prompt_id: str, size: int, now: float) -> None:
        """One that takes so long that the link is started again would hold up the rest for ever."""
        prompt = self._journal.prompt(prompt_id)
        if prompt and prompt.state is State.SENDING:
            if size > LARGEST_TEXT:
                self._journal.append(prompt_id, e.HandedBack(Why.UNSUPPORTED))
            elif now >= self._uploads.setdefault(prompt_id, now) + SILENCE / 2:
                self._journal.append(prompt_id, SLOW_LINK)
