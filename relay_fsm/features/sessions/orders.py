"""Carrying orders out, and telling the owner how each ended. All of it follows from the journal."""

import mimetypes
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeVar

from relay_fsm.adapters import system
from relay_fsm.core import events as e
from relay_fsm.core.chat import File
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.prompt import Delivery, Prompt
from relay_fsm.core.wording import about
from relay_fsm.desk.features import Services
from relay_fsm.desk.notices import NOTICE_LIFE
from relay_fsm.home import Home
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Writer
from relay_fsm.ports import ChannelError
from . import store, wording
from .driver import Driver, SessionError
from .machines import (
    Change,
    Order,
    OrderMoved,
    Phase,
    Session,
    SessionChanged,
    Stage,
    Step,
    Verb,
    is_current,
)

T = TypeVar("T")

TAKING_TIME = 20.0  # for a hook to take what its session is told
NUDGE_INTERVAL = 2.0
FETCH_PAUSE = 5.0  # after a download that may work next time
SLOW_STOP = 10.0  # after this the owner hears that it is under way


class Orders:
    def __init__(self, services: Services, drivers: Mapping[str, Driver]) -> None:
        self._journal, self._jobs = services.journal, services.jobs
        self._channel, self._notices = services.channel, services.outbox.notices
        self._remote = services.remote
        self._drivers = drivers
        self._working: set[int] = set()  # orders with a job under way
        self._not_before: dict[tuple[int, Stage], float] = {}  # of their next try
        self._first_nudge: dict[int, float] = {}
        self._marked: set[str] | None = None  # the sessions with a stop marker

    def enforce_stops(self, live: list[Session]) -> None:
        """Deny what held sessions ask, and remove the markers of those that are free again."""
        held = {session.id for session in live if session.is_held and not session.machine}
        if held and any(_is_denied(prompt, held) for prompt in self._journal.open_prompts()):
            with self._journal.write() as writer:
                deny(writer, self._journal, held)
        if held != self._marked:
            home = self._journal.home
            wanted = {store.stop_marker(home, session) for session in held}
            for marker in set(home.run.glob("stop.*")) - wanted:
                marker.unlink(missing_ok=True)
            for marker in wanted:
                marker.touch(mode=0o600)
            self._marked = held

    def step(self, now: float) -> None:
        orders = store.untold(self._journal)
        for order in orders:
            if order.id not in self._working:
                self._advance(order, now)
        stages = {(order.id, order.stage) for order in orders}
        self._not_before = {key: time for key, time in self._not_before.items() if key in stages}
        self._first_nudge = {
            o: t for o, t in self._first_nudge.items() if (o, Stage.QUEUED) in stages
        }

    def _advance(self, order: Order, now: float) -> None:
        session = store.session(self._journal, order.session)
        machine = store.machine_for(self._journal, order)
        match order.stage:
            case Stage.DONE | Stage.FAILED:
                if not self._channel.chat.is_elsewhere and self._is_due(order, now, NOTICE_LIFE):
                    self._tell(order)
            case Stage.RUNNING if machine:
                self._await_machine(order, machine, session, now)
            case Stage.RUNNING if session and order.verb is Verb.STOP:
                self._await_stop(order, session, now)
            case Stage.RUNNING:  # and its job died with an earlier desk
                self._conclude(order, Step.FAILED, wording.INTERRUPTED)
            case _ if self._remote.is_out_of_reach(machine):
                self._conclude(order, Step.FAILED, wording.OUT_OF_REACH)
            case _ if why := self._obstacle(order, session, now):
                self._conclude(order, Step.FAILED, why)
            case Stage.FETCHING:
                if self._is_due(order, now, FETCH_PAUSE):
                    self._fetch(order)
            case _ if machine:
                pass  # the hub hands it over
            case _ if session and order.verb is Verb.TELL:
                self._nudge(order, session, now)
            case _:
                self._begin(order, session)

    def _obstacle(self, order: Order, session: Session | None, now: float) -> str:
        if store.details(self._journal, order) is None:
            return wording.ERASED
        if session and not session.machine and session.client not in self._drivers:
            return wording.UNKNOWN_CLIENT
        if order.verb is Verb.TELL and session and session.phase is Phase.CLOSED:
            return wording.CLOSED
        if now >= self._first_nudge.get(order.id, now) + TAKING_TIME:
            return wording.NOT_TAKEN
        return "" if is_current(order, now) else wording.OVERDUE

    def _is_due(self, order: Order, now: float, interval: float) -> bool:
        key = order.id, order.stage
        is_due = now >= self._not_before.get(key, now)
        if is_due:
            self._not_before[key] = now + interval
        return is_due

    def _fetch(self, order: Order) -> None:
        details = store.details(self._journal, order)
        files = [File(*fields) for fields in details["files"]] if details else []
        self._start(
            order, lambda: list(map(self._channel.fetch, files)), partial(self._save, files)
        )

    def _save(self, files: list[File], order: Order, fetched: list[bytes] | Exception) -> None:
        if isinstance(fetched, Exception):
            if not isinstance(fetched, ChannelError):
                self._conclude(order, Step.FAILED, wording.UNEXPECTED)
            elif fetched.final:
                self._conclude(order, Step.FAILED, str(fetched))
            return
        endings = (mimetypes.guess_extension(file.media_type) or "" for file in files)
        with self._journal.write() as writer:
            save_files(writer, self._journal.home, order.id, zip(endings, fetched, strict=True))

    def _nudge(self, order: Order, session: Session, now: float) -> None:
        is_next = store.notes_for(self._journal, session.id)[:1] == [order]
        if not (is_next and store.may_wake(self._journal, session, now)):
            self._first_nudge.pop(order.id, None)
        elif self._is_due(order, now, NUDGE_INTERVAL):
            self._first_nudge.setdefault(order.id, now)
            with suppress(OSError):  # then it is not taken, and the owner is told so
                self._drivers[session.client].nudge(self._journal.home, session)

    def _begin(self, order: Order, session: Session | None) -> None:
        """Recorded first, so that no later desk does it again."""
        home, note = self._journal.home, store.note_of(self._journal, order)
        details = store.details(self._journal, order)
        if not (note and details and self._journal.append(None, OrderMoved(order.id, Step.BEGUN))):
            return
        driver = self._drivers[session.client] if session else next(iter(self._drivers.values()))
        if session is None:
            self._start(order, partial(driver.start, home, details["folder"], note), self._started)
        elif order.verb is Verb.RESUME:
            self._start(order, partial(driver.resume, home, session, note), self._started)
        else:
            # If that fails, it is held all the same, and no tool starts.
            self._start(order, partial(driver.stop, home, session), lambda *_: None)

    def _started(self, order: Order, result: str | Exception) -> None:
        if isinstance(result, str):
            self._conclude(order, Step.FINISHED, result)
        else:
            why = str(result) if isinstance(result, SessionError) else wording.UNEXPECTED
            self._conclude(order, Step.FAILED, why)

    def _await_stop(self, order: Order, session: Session, now: float) -> None:
        if session.phase in (Phase.STOPPED, Phase.CLOSED):
            self._conclude(order, Step.FINISHED, wording.after_stop(session))
        elif session.phase is not Phase.STOPPING:
            self._conclude(order, Step.FAILED, wording.LIFTED)
        elif self._is_slow(order, now):
            look = self._drivers[session.client].look(session)
            if look is None:  # taken to be at rest, or nothing from the phone could lift the stop
                with self._journal.write() as writer:
                    writer.append(None, SessionChanged(session.id, Change.IDLED))
                    store.end(writer, order.id, Step.FAILED, wording.UNCONFIRMED)
            else:
                is_blocked = look.phase is Phase.BLOCKED
                text = wording.stopping(self._name(order), is_blocked)
                self._notices.say(text, quiet=not is_blocked)

    def _await_machine(self, order: Order, machine: str, copy: Session | None, now: float) -> None:
        is_held = order.verb is Verb.STOP and copy is not None and copy.is_held
        if self._remote.is_out_of_reach(machine):
            with self._journal.write() as writer:
                store.fail_in_words(writer, order.id, wording.unheard(order.verb, machine))
        elif is_held and self._is_slow(order, now):
            self._notices.say(wording.stopping(self._name(order)), quiet=True)

    def _is_slow(self, stop: Order, now: float) -> bool:
        """True only once."""
        return now >= stop.time + SLOW_STOP and self._is_due(stop, now, float("inf"))

    def _tell(self, order: Order) -> None:
        name, detail = self._name(order), self._journal.attached(order.id, Slot.ANSWER) or ""
        is_done = order.stage is Stage.DONE
        text = self._journal.attached(order.id, Slot.MESSAGE)
        text = text or (wording.done if is_done else wording.failed)(order.verb, name, detail)
        # A reply to the receipt goes the same way as the reply that it is for.
        details = store.details(self._journal, order)
        turn = self._journal.prompt(details["turn"]) if details and is_done else None
        is_awaited = order.verb is Verb.STOP and self._journal.clock() >= order.time + SLOW_STOP
        told = OrderMoved(order.id, Step.TOLD)
        text = about(turn, text) if turn else text
        self._notices.say(text, turn, Role.LOOSE, told, quiet=is_done and not is_awaited)

    def _name(self, order: Order) -> str:
        details = store.details(self._journal, order)
        return details["name"] if details else "the session"

    def _start(
        self, order: Order, work: Callable[[], T], done: Callable[[Order, T | Exception], None]
    ) -> None:
        def attempt() -> T | Exception:
            try:
                return work()
            except SessionError as expected:
                return expected

        def finish(result: T | Exception) -> None:
            done(order, result)
            self._working.discard(order.id)

        self._working.add(order.id)
        self._jobs.start(attempt, finish)

    def _conclude(self, order: Order, step: Step, detail: str) -> None:
        with self._journal.write() as writer:
            store.end(writer, order.id, step, detail)


def save_files(writer: Writer, home: Home, order: int, files: Iterable[tuple[str, bytes]]) -> None:
    """Each with the ending of its name. In a transaction, so that no erasing comes in between."""
    try:
        for number, (ending, data) in enumerate(files, 1):
            home.files.mkdir(mode=0o700, exist_ok=True)
            system.replace_file(home.files / f"{order}-{number:02}{ending}", data)
    except OSError:
        store.end(writer, order, Step.FAILED, wording.NOT_SAVED)
    else:
        writer.append(None, OrderMoved(order, Step.FETCHED))


def deny(writer: Writer, journal: Queries, sessions: set[str]) -> None:
    """Their open prompts, and any answer that has yet to leave."""
    for prompt in journal.live():
        if _is_denied(prompt, sessions):
            writer.append(prompt.id, e.Quieted(Why.STOPPED))
        elif prompt.session in sessions and prompt.delivery is Delivery.IN_TRANSIT:
            writer.append(prompt.id, e.Missed())


def _is_denied(prompt: Prompt, held: set[str]) -> bool:
    return prompt.is_open and prompt.session in held and prompt.standing is not Standing.AFTER_TURN
