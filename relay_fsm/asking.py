"""The asking side of a prompt: open it, wait for its end, and record what settles it.

Hooks, the library and commands all ask through this, which keeps a desk running meanwhile.
"""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.adapters.system import processes
from relay_fsm.core import events as e
from relay_fsm.core import evidence as ev
from relay_fsm.core.events import Standing, Why
from relay_fsm.core.prompt import LONGEST_WAIT, Answer, Prompt, State
from relay_fsm.desk.process import QUIET_SILENCE, DeskProcess
from relay_fsm.home import Home
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal, open_journal

MOST_OPEN = 500
DESK_TIMEOUT = 5.0  # for a desk to take a prompt that someone is blocked on
NO_DESK = e.Failed(Why.ERROR, "DeskUnavailable")

# Seconds between looks when no bell rings: short at first, when a local answer is likeliest.
FIRST_BEAT, LONGEST_BEAT = 0.1, 4.0
GLANCE = 0.25  # the longest, for a caller who may cancel

MISSED_PULSE = 2.0  # longer than a desk with an open prompt takes between reports
LONGEST_SILENCE = 60.0
LONGEST_SILENCE_HIDING = 15.0

GAVE_UP = e.Quieted(Why.VANISHED)

Lookout = Callable[[], e.Ending | None]
# Gives an answer to a client that can turn it down, and returns what became of it: `Taken`,
# `Missed`, `Doubted`, or a `Settled` that overrules it.
Deliver = Callable[[Answer], e.Event]


class TooManyPrompts(JournalError):
    pass


class Waiter:
    """Only the waiter that opened a prompt knows its id, so only it can take the answer."""

    def __init__(
        self,
        journal: Journal,
        opened: e.Opened,
        texts: dict[Slot, Any],
        delay: float = 0,
        deliver: Deliver | None = None,
    ) -> None:
        self.id = os.urandom(8).hex()
        self.answer: Answer | None = None
        self.due = 0.0  # when to look again, at the latest
        self.journal = journal
        self.standing = opened.standing
        self._delay = delay
        self._deliver = deliver
        # Before the prompt exists, or the desk would take its hook for dead.
        self.bell = system.Doorbell(journal.home.bell(self.id))
        try:
            self._open(opened, texts)
        except BaseException:
            self.bell.close()
            raise

    @property
    def prompt(self) -> Prompt:
        prompt = self.journal.prompt(self.id)
        if prompt is None:
            raise JournalError("the prompt has gone from the journal")
        return prompt

    def look(self, news: e.Ending | None = None) -> bool:
        """Whether the wait is over. `news` is a reason to end it that only the asker can see."""
        self.journal.database.check_in_place()
        prompt, now = self.prompt, self.journal.clock()
        if prompt.is_open:
            self.due, overdue = _limit(prompt)
            if news is None and now < self.due:
                return False
            self.journal.append(self.id, overdue if news is None else news)
            prompt = self.prompt  # an answer may have got there first
        if prompt.is_in_transit:
            is_wanted = news is None or isinstance(news, e.Failed)
            self.due = prompt.opened + self._delay
            if is_wanted and prompt.opened <= now < self.due:
                return False
            if is_wanted:
                self._take()
            else:
                self.journal.append(self.id, e.Missed())
        return True

    def _take(self) -> None:
        """Recorded first, so that from then on nothing can call it missed and be wrong."""
        with self.journal.write() as writer:
            is_ours = writer.append(self.id, e.HandedOver() if self._deliver else e.Taken())
            answer = self.journal.answer(self.id)
        self.answer = answer if is_ours else None
        if self.answer and self._deliver:
            self.journal.append(self.id, self._deliver(self.answer))

    def _open(self, opened: e.Opened, texts: dict[Slot, Any]) -> None:
        may_end_another = opened.standing is Standing.AFTER_TURN
        with self.journal.write(durable=may_end_another) as writer:
            if may_end_another:
                for other in self.journal.unsettled(opened.session):
                    if other.standing is Standing.AFTER_TURN:
                        writer.append(other.id, e.Quieted(Why.REPLACED))
            if self.journal.count_open(machine="") >= MOST_OPEN:
                raise TooManyPrompts(f"{MOST_OPEN} prompts are open already")
            writer.open(self.id, opened, texts)


def _limit(prompt: Prompt) -> tuple[float, e.Ending]:
    """The waiter keeps its own time, so that a missing desk cannot hold it."""
    if prompt.state is State.SENDING:
        return prompt.deadline + DESK_TIMEOUT, NO_DESK  # a desk ends it on time, and knows why
    is_blocking = prompt.standing not in (Standing.BESIDE_DIALOG, Standing.AFTER_TURN)
    if prompt.state is State.HELD and is_blocking:
        return prompt.opened + DESK_TIMEOUT, NO_DESK
    return prompt.deadline, e.TimedOut()


def ask(
    journal: Journal,
    opened: e.Opened,
    texts: dict[Slot, Any],
    lookout: Lookout,
    delay: float = 0,
    longest_beat: float = LONGEST_BEAT,
    deliver: Deliver | None = None,
) -> tuple[Prompt, Answer | None]:
    """The prompt as it ended, and its answer if that was taken.

    `lookout` can end it early, and is asked at least every `longest_beat` seconds. An answer is
    not taken in the first `delay` seconds.
    """
    opened = opened._replace(client=processes.identify(opened.client))
    return wait_out(Waiter(journal, opened, texts, delay, deliver), lookout, longest_beat)


def wait_out(
    waiter: Waiter, lookout: Lookout, longest_beat: float = LONGEST_BEAT
) -> tuple[Prompt, Answer | None]:
    """The rest of `ask`, for a caller that rings the waiter's bell when its `lookout` has news."""
    journal = waiter.journal
    with closing(waiter.bell):
        try:
            desk = _DeskWatch(DeskProcess(journal.home), waiter.standing)
            beat = FIRST_BEAT
            while not waiter.look(lookout() or desk.check()):
                waiter.bell.wait(min(beat, waiter.due - journal.clock()))
                beat = min(beat * 1.5, longest_beat)
        except (KeyboardInterrupt, SystemExit):
            with suppress(JournalError):  # then the desk ends it, on finding the bell unattended
                waiter.look(GAVE_UP)
            raise
        return waiter.prompt, waiter.answer


def ask_directly(
    home: Home,
    kind: str,
    request: Any,
    project: str,
    wait: float,
    *,
    tool: str = "",
    is_cancelled: Callable[[], bool] = bool,
) -> tuple[Prompt, Answer | None]:
    """For a program that wants the phone wherever the owner is."""
    opened = e.Opened(
        kind, Standing.DIRECT, "", project, wait, LONGEST_WAIT, 0, tool=tool, client=os.getpid()
    )
    DeskProcess(home).replace_if_suspended(QUIET_SILENCE)  # it may hold the journal's lock
    with open_journal(home) as journal:
        texts = {Slot.REQUEST: request}
        return ask(journal, opened, texts, lambda: GAVE_UP if is_cancelled() else None, 0, GLANCE)


class _DeskWatch:
    def __init__(self, desk: DeskProcess, standing: Standing) -> None:
        self._desk = desk
        hides = standing is Standing.HIDES_DIALOG
        self._limit = LONGEST_SILENCE_HIDING if hides else LONGEST_SILENCE
        self._last_seen = system.time_awake()
        desk.ensure()
        self._pulse = desk.pulse()

    def check(self) -> e.Failed | None:
        """Replace a dead or suspended desk, and give up on one that is stuck or keeps dying."""
        now, pulse = system.time_awake(), self._desk.pulse()
        if pulse not in (0, self._pulse):
            self._pulse, self._last_seen = pulse, now - self._desk.silence()
        if now > self._last_seen + MISSED_PULSE:
            self._desk.replace_if_suspended()
            self._desk.ensure()
        return NO_DESK if now > self._last_seen + self._limit else None


def record_evidence(
    journal: Journal,
    evidence: ev.Evidence,
    session: str,
    is_attended: bool,
    effect_of: Callable[[Answer | None], str],
    age: float = 0,
) -> None:
    """Settle what an event at the computer settles, which came `age` seconds ago.

    `effect_of` says what a result will show if that answer was the one that counted.
    """
    seen = journal.clock() - age  # it says nothing of what has happened since
    with journal.write() as writer:
        is_back = isinstance(evidence, ev.Typed) and is_attended
        if is_back and not journal.has_since(e.Flagged(e.AWAY, True), seen):
            writer.append(None, e.Flagged(e.AWAY, False))
        unsettled = [prompt for prompt in journal.unsettled(session) if prompt.opened <= seen]
        expected = {
            p.id: ev.Expected(ev.Call(*call), effect_of(journal.answer(p.id)))
            for p in unsettled
            # A form that the phone answered has no result.
            if (call := journal.text(p.id, Slot.CALL)) and not (p.kind == "form" and p.taken)
        }
        for prompt, event in ev.settle(evidence, unsettled, expected):
            writer.append(prompt.id, event)


def record_unrelayed(journal: Journal, opened: e.Opened) -> None:
    """Leave to the computer what only it can answer, so that an owner who is away is alerted."""
    opened = opened._replace(client=processes.identify(opened.client))
    with journal.write() as writer:
        if not ev.is_covered(opened, journal.unsettled(opened.session)):
            prompt_id = os.urandom(8).hex()
            writer.open(prompt_id, opened, {})
            writer.append(prompt_id, e.HandedBack(Why.PRESENT))
