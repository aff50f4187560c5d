"""The attendant: one long-lived process of ours, beside an agent that reports what it does.

A client's own code turns the agent's events into calls of an `Attendant`. That records sessions,
opens prompts, keeps a desk running, and carries out /tell and /stop. It answers the agent only
through a request's `deliver` and through `Agent`, so if it dies, the dialog is all that is left.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol, Self

from relay_fsm import config
from relay_fsm.adapters import system
from relay_fsm.asking import record_evidence
from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.evidence import Typed
from relay_fsm.core.prompt import Answer
from relay_fsm.desk.process import DeskProcess
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import SessionError
from relay_fsm.features.sessions.machines import Phase
from relay_fsm.home import Home
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import open_journal
from . import attended, steering
from .conversation import TURN, Asked, Conversation
from .waits import Wait

WORDS_KEPT = 2000  # characters: a listing shows fewer, and masking needs what follows them
PARTING_TIME = 3.0  # for the waits to record their ends
LONGEST_REST = 60.0  # between looks for orders, if no bell rings

_AT_THE_COMPUTER = e.HandedBack(Why.SETTLED_LOCALLY)


class Agent(Protocol):
    """These are called on the attendant's threads, and may wait some seconds for a reply."""

    def tell(self, session: str, text: str) -> None:
        """Give it the user's words. Raise SessionError if it certainly did not take them."""

    def interrupt(self, session: str) -> None:
        """End its turn, and leave none of its requests open. Doing so twice is harmless."""


class Attendant:
    """Sessions go by the agent's own ids, and one that is not open is passed over.

    No method raises, or waits for the agent, so the thread that reads its events can call them.
    """

    def __init__(self, home: Home, client: str, title: str, agent: Agent) -> None:
        self._home, self._client, self._title, self._agent = home, client, title, agent
        self._sessions: dict[str, Conversation] = {}
        self._waits: dict[Hashable, Wait] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        self._home.secure()
        self._bell = system.Doorbell(self._home.bell(f"attendant.{os.urandom(4).hex()}"))
        self._is_open = True
        self._start("steering", self._take_orders)
        return self

    def __exit__(self, *_: object) -> None:
        for session in list(self._sessions):
            self.close(session)
        self._is_open = False
        system.ring(self._bell.path)
        deadline = time.monotonic() + PARTING_TIME
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._bell.close()

    # Sessions.

    def open(self, session: str, folder: str, *, is_headless: bool = False) -> None:
        """Opening it again changes nothing."""
        with self.guarded("session"), self._lock:
            if session not in self._sessions:
                settings = self._settings()
                new = Conversation(
                    self._home, self._client, self._title, session, folder, is_headless
                )
                self._publish(new)  # first, or the desk would take it for closed
                with open_journal(self._home) as journal:
                    store.open_session(journal, new.announcement(settings))
                self._sessions[session] = new
                DeskProcess(self._home).ensure()

    def is_open(self, session: str) -> bool:
        return session in self._sessions

    def close(self, session: str) -> None:
        with self.guarded("session"), self._lock:
            if gone := self._sessions.pop(session, None):
                for key in [k for k, wait in self._waits.items() if wait.opened.session == gone.id]:
                    self._waits.pop(key).end(e.Quieted(Why.SESSION_CLOSED))
                gone.status_file.unlink(missing_ok=True)
                with open_journal(self._home) as journal:
                    store.close_session(journal, gone.id)

    def report(self, session: str, *, is_working: bool) -> None:
        """Whether a turn is under way. It counts as blocked while one of its requests is open."""
        for found in self._changing(session):
            found.is_working = is_working

    def name(self, session: str, title: str, *, is_chosen: bool = False) -> None:
        """Its task or, if `is_chosen`, the name that the user gave it."""
        for found in self._changing(session):
            found.title = {"text": title, "is_chosen": is_chosen} if title.strip() else None

    def said(self, session: str, text: str) -> None:
        """A whole message of the agent's."""
        for found in self._changing(session):
            found.add(text, is_users=False)

    def typed(self, session: str, text: str) -> None:
        """A message of the user's. Unless it came from the phone, they are at the computer."""
        with self.guarded("typed"):
            for found in self._changing(session):
                found.add(text, is_users=True)
                if text.strip() in found.echoes:
                    found.echoes.remove(text.strip())
                    continue
                with open_journal(self._home) as journal:
                    store.note_typing(journal, found.id)
                    record_evidence(journal, Typed(), found.id, not found.is_headless, str)

    def expect(self, session: str, text: str) -> None:
        """These words are about to go from the phone to the agent, other than by `Agent.tell`."""
        for found in self._changing(session):
            found.echoes.append(text.strip())

    # Prompts.

    def ask(self, session: str, key: Hashable, asked: Asked) -> None:
        """A dialog has opened. `key` stands for it until `withdraw`, and a repeat is ignored."""
        with self.guarded(asked.kind):
            for found in self._changing(session):
                if key not in self._waits:
                    self._open_wait(session, found, key, asked)

    def withdraw(self, key: Hashable, ending: e.Ending = _AT_THE_COMPUTER) -> None:
        """The dialog has closed, whoever answered it. Every `ask` needs this, or a `close`."""
        with self.guarded("withdraw"), self._lock:
            if wait := self._waits.pop(key, None):
                wait.end(ending)
                for found in self._sessions.values():
                    self._publish(found)

    def finish(self, session: str, message: str, *, failed: bool = False) -> None:
        """A turn has ended, and not by an interrupt. A reply goes to `Agent.tell`."""
        request, key = {"message": message, "failed": failed}, (TURN, session)
        with self.guarded(TURN):
            for found in self._changing(session):
                if earlier := self._waits.pop(key, None):
                    earlier.end(e.Quieted(Why.REPLACED))
                if found.listens(self._settings()):
                    asked = Asked(TURN, request, partial(self._continue, session))
                    self._open_wait(session, found, key, asked)

    @contextmanager
    def guarded(self, handler: str) -> Iterator[None]:
        """Record a fault by its type alone, since its message could quote a prompt, and go on."""
        try:
            yield
        except config.ConfigError:
            pass  # the relay is off, as `doctor` will say
        except Exception as error:
            with suppress(Exception), open_journal(self._home, timeout=1) as journal:
                journal.append(None, e.Faulted(handler, type(error).__name__))

    def _open_wait(self, session: str, found: Conversation, key: Hashable, asked: Asked) -> None:
        settings = self._settings()
        texts = {Slot.REQUEST: asked.request, Slot.CONTEXT: found.context(asked, settings)}
        deliver = asked.deliver and partial(self._deliver, asked.deliver)
        opened = found.opening(asked, settings)
        wait = self._waits[key] = Wait(self._home, opened, texts if deliver else {}, deliver)
        self._publish(found)
        self._start(asked.kind, partial(wait.run, partial(self._agent.interrupt, session)))

    def _deliver(self, deliver: Callable[[Answer], e.Event], answer: Answer) -> e.Event:
        with self.guarded("deliver"):
            return deliver(answer)
        return e.Doubted()

    def _continue(self, session: str, answer: Answer) -> e.Event:
        try:
            self._tell(session, answer.detail)
        except SessionError:
            return e.Missed()
        return e.Taken()

    def _tell(self, session: str, text: str) -> None:
        self.expect(session, text)
        self._agent.tell(session, text)

    def _take_orders(self) -> None:
        while self._is_open:
            self._bell.wait(LONGEST_REST)
            for session, found in list(self._sessions.items()):
                with self.guarded("steering"), open_journal(self._home) as journal:
                    is_idle = found.status is not None and found.status.phase is Phase.IDLE
                    if steering.must_interrupt(journal, found.id, is_idle):
                        self._agent.interrupt(session)
                    steering.pass_on_notes(journal, found.id, partial(self._tell, session))

    def _changing(self, session: str) -> Iterator[Conversation]:
        """The session if it is open, under the lock, with its status published afterwards."""
        with self._lock:
            if found := self._sessions.get(session):
                yield found
                self._publish(found)

    def _publish(self, found: Conversation) -> None:
        phase = Phase.WORKING if found.is_working else Phase.IDLE
        if any(w.is_dialog and w.opened.session == found.id for w in self._waits.values()):
            phase = Phase.BLOCKED
        before = found.status
        since = before.since if before and before.phase is phase else time.time()
        status = attended.Status(
            str(self._bell.path), phase, since, found.latest_words[:WORDS_KEPT]
        )
        if status != before:
            with self.guarded("status"):
                attended.publish(found.status_file, status)
                found.status = status
            if store.stop_marker(self._home, found.id).exists():
                system.ring(self._bell.path)

    def _settings(self) -> config.Config:
        return config.load(self._home, os.environ, for_session=True)

    def _start(self, handler: str, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=self.guarded(handler)(work), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
