"""A phone, a computer and a job queue that do only what a test tells them to."""

import logging
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from relay_fsm.core.chat import Message, Poll
from relay_fsm.desk.renderer import render
from relay_fsm.features.bridge.agent import Result
from relay_fsm.features.bridge.machines import Outcome
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Look
from relay_fsm.features.sessions.machines import Phase
from relay_fsm.ports import attempt

LOG = logging.getLogger("desk")
FIRST_REF = 10**12  # refs can pass for Signal's timestamps


@dataclass(eq=False)
class Shown:
    """A message or a poll on the phone."""

    ref: str
    item: Message | Poll
    time: float
    retired: str = ""  # the outcome that it was closed with

    @property
    def text(self):
        return self.item.text.plain if isinstance(self.item, Message) else self.item.question

    @property
    def rings(self):
        return isinstance(self.item, Message) and not self.item.quiet

    def __repr__(self):
        return repr(self.text)


class FakeChannel:
    def __init__(self, chat, clock):
        self.chat = chat
        self.shown = []
        self.amended = []  # each message as it was after an edit
        self.failures = deque()  # ChannelErrors for the next sends. Unsure ones get through.
        self.failure = None  # the same, for every send
        self._clock = clock

    def send(self, item):
        return self._carry(self.shown, str(FIRST_REF + len(self.shown)), item)

    def amend(self, ref, message):
        assert self.chat.can_amend
        return self._carry(self.amended, ref, message)

    def fetch(self, file):
        if self.failures:
            raise self.failures.popleft()
        return file.id.encode()

    def retire(self, ref, item, outcome):
        self.shown[int(ref) - FIRST_REF].retired = outcome

    def _carry(self, onto, ref, item):
        failure = self.failures.popleft() if self.failures else self.failure
        if isinstance(item, Message):
            assert 0 < len(item.text.plain.encode(self.chat.encoding)) <= self.chat.limit
        if failure is None or failure.unsure:
            onto.append(Shown(ref, item, self._clock()))
        if failure is not None:
            raise failure
        return ref


class FakeComputer:
    def __init__(self):
        self.idle = 1e6  # it stays as it is set, so less than a prompt's age means a visit since
        self.dead = set()
        self.dialog = None

    def idle_seconds(self):
        return self.idle

    def is_running(self, pid):
        return pid not in self.dead

    def shows_dialog(self, status_file):
        return self.dialog if status_file else None


class FakeDriver:
    """A client whose sessions do as they are set to, and whose hook comes when it is nudged."""

    def __init__(self):
        self.phases = {}  # None for one that does not say
        self.words = {}
        self.nudged = set()
        self.deaf = set()
        self.heard = []  # each session's id with a Note
        self.calls = []
        self.error = None

    def look(self, session):
        phase = self.phases.get(session.id)
        return phase and Look(Phase(phase))

    def latest_words(self, session):
        return self.words.get(session.id, "")

    def nudge(self, home, session):
        self.nudged.add(session.id)

    def hook(self, journal):
        for session in sorted(self.nudged - self.deaf):
            self.nudged.discard(session)
            self.heard += [(session, note) for note in store.take_notes(journal, session)]

    def stop(self, home, session):
        if session.is_background:
            self._call("stop", session.id)
            self.phases[session.id] = "closed"

    def start(self, home, folder, note):
        return self._call("start", folder, note)

    def resume(self, home, session, note):
        return self._call("resume", session.id, note)

    def _call(self, *call):
        self.calls.append(call)
        if self.error:
            raise self.error
        return "attach 1234"


class StillRunning(BaseException):
    """In place of blocking: the job is to be tried again later."""


class FakeRun:
    def __init__(self, task):
        self.task, self.result = task, None

    def answer(self, text):
        self.result = Result(Outcome.ANSWERED, text)

    def stop(self):
        self.result = self.result or Result(Outcome.INTERRUPTED)

    def finish(self):
        if self.result is None:
            raise StillRunning
        return self.result


class FakeAgent:
    def __init__(self):
        self.runs = []

    @property
    def running(self):
        return [run for run in self.runs if run.result is None]

    def prepare(self, task):
        self.runs.append(FakeRun(task))
        return self.runs[-1]


@dataclass(eq=False)
class Job:
    work: object
    done: object
    has_run: bool = False
    result: object = None

    @property
    def renders(self):
        return getattr(self.work, "func", None) is render

    def run(self):
        if not self.has_run:
            self.result, self.has_run = attempt(self.work, LOG), True


class FakeJobs:
    def __init__(self):
        self.pending = []

    def start(self, work, done):
        self.pending.append(Job(work, done))

    def ready(self):
        """Run those that can, and return them."""
        for job in self.pending:
            with suppress(StillRunning):
                job.run()
        return [job for job in self.pending if job.has_run]

    def finish(self, job):
        job.run()
        job.done(job.result)
        self.pending.remove(job)
