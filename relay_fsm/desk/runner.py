"""Running a desk in real time: one thread owns it, and others only listen and send."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from logging import Logger
from typing import TypeVar

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.config import Config
from relay_fsm.desk.desk import Desk
from relay_fsm.journal.database import JOURNAL_FAILURES, JournalBusy
from relay_fsm.journal.store import Journal
from relay_fsm.ports import Channel, ChannelError, Computer, Link, News, attempt

T = TypeVar("T")

SLEEP = 20.0  # a beat that overran by this much means that the computer slept
LAST_NEWS = 1.0
SHORTEST_RECONNECT = 0.5
LONGEST_RECONNECT = 60.0


class Runner:
    def __init__(
        self, journal: Journal, channel: Channel, computer: Computer, log: Logger, config: Config
    ) -> None:
        self.desk = Desk(journal, channel, computer, self, log, config, registry.features())
        self.is_stuck = False  # the journal cannot be written
        self._clock = journal.clock
        self._channel = channel
        self._log = log
        self._bell = system.Doorbell(journal.home.desk_bell)
        self._tasks: deque[Callable[[], None]] = deque()
        self._hurry = threading.Event()
        self._closed = threading.Event()
        self._pause = 0.0
        self._woke = journal.clock()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def start(self, work: Callable[[], T], done: Callable[[T | Exception], None]) -> None:
        def run() -> None:
            self._post(partial(done, attempt(work, self._log)))

        threading.Thread(target=run, daemon=True).start()

    def wake(self) -> None:
        system.ring(self._bell.path)

    def reconnect(self) -> None:
        """Cut short the pause between tries of a channel that is down."""
        self._hurry.set()

    def wait(self, longest: float = float("inf")) -> None:
        """Until there may be something to do."""
        pause = min(self._pause, longest)
        self._bell.wait(pause)
        before, self._woke = self._woke, self._clock()
        if self._woke - before > pause + SLEEP:
            self._channel.hang_up()  # its connection may be dead without knowing it

    def work(self) -> None:
        try:
            self._run_tasks()
            self._pause = self.desk.step()
        except (JournalBusy, sqlite3.OperationalError) as error:
            # The task stays first in line, so nothing is lost if the journal recovers.
            if not self.is_stuck:
                self._log.error("the journal cannot be written: %s", error)
                self.desk.warn_of_failing_journal()
            self.is_stuck, self._pause = True, 1.0
        else:
            self.is_stuck = False
        is_awaited = any(feature.is_awaited for feature in self.desk.features)
        if is_awaited or any(prompt.is_waiting for prompt in self.desk.live):
            self._hurry.set()

    def close(self) -> None:
        self._closed.set()
        self._hurry.set()
        self._channel.hang_up()
        # A channel may hand a reply over only once, so those read must reach the journal.
        deadline = time.monotonic() + LAST_NEWS
        with suppress(*JOURNAL_FAILURES):
            while self._listener.is_alive() and time.monotonic() < deadline:
                self._bell.wait(0.02)
                self._run_tasks()
        self.desk.close_features()
        self._channel.close()
        self._bell.close()

    def _run_tasks(self) -> None:
        while self._tasks:
            self._tasks[0]()
            self._tasks.popleft()

    def _post(self, task: Callable[[], None]) -> None:
        self._tasks.append(task)
        self.wake()

    def _listen(self) -> None:
        pause = SHORTEST_RECONNECT
        while not self._closed.is_set():
            failure = ChannelError("The connection was closed.", name="ConnectionResetError")
            try:
                for news in self._channel.listen():
                    if not self._pass_on(news):
                        return  # with the news unconfirmed, for the next desk
                    pause = SHORTEST_RECONNECT if news is Link.CONNECTED else pause
            except ChannelError as error:
                failure = error
            except Exception as error:
                self._log.exception("listening failed unexpectedly")
                failure = ChannelError("See desk.log.", name=type(error).__name__)
            self._hurry.clear()
            self._pass_on(failure)
            # While a prompt waits on it, it is worth trying again at once.
            self._closed.wait(max(SHORTEST_RECONNECT, failure.retry_after))
            if not self._closed.is_set():
                self._hurry.wait(pause - SHORTEST_RECONNECT)
            pause = min(pause * 2, LONGEST_RECONNECT)

    def _pass_on(self, news: News | ChannelError) -> bool:
        """Wait until the desk has dealt with it, as the channel may then let its server forget."""
        handled = threading.Event()

        def task() -> None:
            self.desk.hear(news)
            handled.set()

        self._post(task)
        while not handled.wait(1):
            if self._closed.is_set():
                return False
        return True
