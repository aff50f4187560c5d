"""The chat bridge at the desk: taking its messages, running turns, and saying what it owes."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from relay_fsm.config import Config
from relay_fsm.core import events as e
from relay_fsm.core.chat import Reply
from relay_fsm.desk.features import Feature, Services
from relay_fsm.features.contacts import actions
from relay_fsm.features.contacts.actions import ContactMessage, Send, Type
from relay_fsm.home import Home
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer
from relay_fsm.ports import FeatureNews, as_channel_error
from . import BridgeConfig, limits, machines, rules, store, tables, wording
from .agent import Exchange, Result, Run, Task, latest
from .machines import OWNER, Bridged, Outcome, Stage, Step, Turn
from .rules import Ask, Incoming, command_in
from .store import ServedSenders
from .wording import Say

ANSWER_LIFE = 3600.0  # one that could not be sent by then is given up
NEXT_TRY = 130.0  # after the outbox has given up the last

LIFE = 120.0  # of a message that cannot be sent
PAUSE = 15.0
TYPING_BEAT = 10.0  # a phone shows it for fifteen seconds

Prepare = Callable[[Task, Home, BridgeConfig], Run]


class Bridge(Feature):
    def __init__(self, services: Services, config: BridgeConfig, prepare: Prepare) -> None:
        for machine in (machines.ELEVATION, machines.LOCKOUT, machines.TURN):
            machine.load()
        self._journal, self._outbox = services.journal, services.outbox
        self._health, self._note_erasure = services.health, services.note_erasure
        self._served = ServedSenders(self._journal, self._journal.home, config)
        self._turns = Turns(services, self._served, prepare)
        self._courier = Courier(services)
        self._tried: dict[Bridged, float] = {}  # what is owed, by the event that will settle it
        # Note to Self shows no typing indicator.
        self._owner = {OWNER: config.allowlist.owner} if config.get("bot") else {}

    @property
    def has_deadlines(self) -> bool:
        """Whether an elevation or a lockout has yet to run out."""
        where = "max(elevated_until, locked_until) > ?"
        return bool(tables.senders(self._journal.db, where, self._journal.clock()))

    def reconfigure(self, config: Config) -> None:
        """For the same contacts. The next step ends whatever is no longer allowed."""
        self._served.config = BridgeConfig(config)

    def takes(self, reply: Reply) -> bool:
        """Whether it is for the bridge, and so must not be routed, even if the bridge is off."""
        is_command = command_in(reply.text) is not None
        if is_command:
            self._handle(OWNER, reply.key, Incoming(reply.text, reply.written, reply.flaw))
        return is_command

    def hear(self, news: FeatureNews) -> None:
        if not isinstance(news, ContactMessage):
            return
        sender = self._served.sender_at(news.chat)
        if sender and (news.text.strip() or news.flaw):
            by_agent = news.text.startswith(wording.MARK)
            message = Incoming(news.text, news.written, news.flaw, by_agent)
            self._handle(sender, f"bridge:{news.key}", message)

    def step(self, now: float) -> None:
        self._enforce()
        turns = tables.untold(self._journal.db)
        if not (self._health.outage or self._outbox.is_rate_limited):
            self._say_what_is_owed(turns, now)
            numbers = self._served.numbers | self._owner
            working = {turn.sender for turn in turns if turn.stage is Stage.RUNNING}
            self._courier.step(now, {numbers[sender] for sender in working if sender in numbers})
        self.is_busy = bool(turns) or not self._courier.is_idle

    def close(self) -> None:
        self._turns.close()

    def _handle(self, sender_id: str, key: str, message: Incoming) -> None:
        """Decide and record in one transaction, so that a message counts once."""
        db = self._journal.db
        with self._journal.write() as writer:
            if self._journal.has_heard(key):
                return
            sender, terms = tables.sender(db, sender_id), self._served.terms(sender_id)
            queued = tables.turns(db, "stage = 'queued' AND sender = ?", sender_id)
            decision = rules.decide(message, sender, terms, writer.now, len(queued))
            if decision.events or terms.is_served:
                writer.append(None, e.Heard(key))
            self._record(writer, decision.events)
            if isinstance(ask := decision.then, Ask):
                seq = writer.append(None, Bridged(sender_id, Step.ASKED, detail=ask.mode))
                writer.attach(seq or 0, Slot.REQUEST, ask.text)
        if isinstance(decision.then, Say):
            self._respond(sender_id, decision.then, writer.now)
        self._enforce()

    def _enforce(self) -> None:
        """End what has lapsed, and only then start what is due."""
        if lapses := store.lapses(self._journal, self._served, self._journal.clock()):
            with self._journal.write() as writer:
                self._record(writer, lapses)
        self._turns.step()

    def _record(self, writer: Writer, events: Iterable[Bridged]) -> None:
        if store.record(self._journal, writer, events):
            self._note_erasure()

    def _respond(self, sender: str, say: Say, now: float) -> None:
        if say is Say.NOT_SERVING:
            self._say(sender, self._served.obstacle(sender))
            return
        self._say(sender, wording.response(say, tables.sender(self._journal.db, sender), now))

    def _say_what_is_owed(self, turns: list[Turn], now: float) -> None:
        """Say what the journal shows to be owed, and again later if it still is."""
        endings = {Bridged(t.sender, Step.TOLD, t.id): t for t in turns if t.ended is not None}
        reports = [
            Bridged(sender.id, Step.REPORTED, detail=step)
            for sender in tables.senders(self._journal.db, "unreported != '[]'")
            for step in sender.unreported
            if not self._outbox.is_muted
        ]
        self._tried = {debt: self._tried.get(debt, 0) for debt in [*endings, *reports]}
        for debt in [debt for debt, time in self._tried.items() if now >= time + NEXT_TRY]:
            if debt in endings:
                self._tell(endings[debt], debt, now)
            else:
                is_lockout = debt.detail == Step.LOCKED
                report = wording.lockout_report if is_lockout else wording.elevation_report
                self._say(OWNER, report(self._served.name(debt.sender)), debt)
            self._tried[debt] = now

    def _tell(self, turn: Turn, told: Bridged, now: float) -> None:
        text = self._journal.attached(turn.id, Slot.ANSWER) or ""
        outcome = turn.outcome or Outcome.FAILED
        is_reachable = turn.sender == OWNER or turn.sender in self._served.numbers
        if not is_reachable or now >= (turn.ended or 0) + ANSWER_LIFE:
            self._journal.append(None, machines.undelivered(told) if is_reachable else told)
        elif outcome is not Outcome.ANSWERED or not text:  # none given, or erased since
            self._say(turn.sender, wording.ending(outcome, turn.mode, turn.sender, text), told)
        elif turn.sender == OWNER:
            self._outbox.notices.say_for_agent(text, told)
        else:
            self._say(turn.sender, text, told)

    def _say(self, sender: str, text: str, then: Bridged | None = None) -> None:
        if sender == OWNER:
            self._outbox.notices.say(text, then=then)
        else:
            self._courier.say(self._served.numbers[sender], text, then)


class Turns:
    """Runs one turn at a time for each sender, and none twice."""

    def __init__(self, services: Services, served: ServedSenders, prepare: Prepare) -> None:
        self._journal, self._jobs, self._log = services.journal, services.jobs, services.log
        self._served = served
        self._prepare = prepare
        self._runs: dict[str, tuple[int, Run]] = {}  # by sender, until the agent is gone
        self._inherited = self._journal.last_seq()  # turns up to here were an earlier desk's
        self._is_closed = False

    def step(self) -> None:
        for turn in tables.untold(self._journal.db):
            if turn.ended is not None:
                continue
            if outcome := self._reason_to_end(turn):
                self._stop(turn)
                self._end(turn, Result(outcome))
            elif turn.stage is Stage.QUEUED and turn.sender not in self._runs:
                self._start(turn)

    def close(self) -> None:
        """Kill every agent and start no more. It needs no journal, which may be what failed."""
        self._is_closed = True
        for _, run in self._runs.values():
            run.stop()

    def _reason_to_end(self, turn: Turn) -> Outcome | None:
        if self._is_closed or turn.id <= self._inherited:
            return Outcome.INTERRUPTED
        if self._served.obstacle(turn.sender):
            return Outcome.WITHDRAWN
        if not machines.is_current(turn, tables.sender(self._journal.db, turn.sender)):
            return Outcome.CUT_OFF
        if turn.deadline is not None and self._journal.clock() >= turn.deadline:
            return Outcome.TIMED_OUT
        is_erased = self._journal.attached(turn.id, Slot.REQUEST) is None
        return Outcome.INTERRUPTED if is_erased and turn.stage is Stage.QUEUED else None

    def _start(self, turn: Turn) -> None:
        journal = self._journal
        # Recorded first, so that no later desk runs it again.
        with journal.write() as writer:
            started = Bridged(turn.sender, Step.STARTED, turn.id).lasting(limits.TURN)
            if not writer.append(None, started):
                return
            [turn] = tables.turns(journal.db, "id = ?", turn.id)
            task = Task(
                journal.attached(turn.id, Slot.REQUEST),
                latest([Exchange(message=m, answer=a) for m, a in tables.history(journal, turn)]),
                turn.mode,
                turn.sender,
                conversation=f"{turn.sender}-{turn.history}",
                name=self._served.name(turn.sender),
                deadline=turn.deadline or 0,
            )
        run = self._prepare(task, journal.home, self._served.config)
        self._runs[turn.sender] = turn.id, run
        self._jobs.start(partial(self._wait_for, run), partial(self._finish, turn))

    def _stop(self, turn: Turn) -> None:
        if (running := self._runs.get(turn.sender)) and running[0] == turn.id:
            running[1].stop()

    def _wait_for(self, run: Run) -> Result:
        result = run.finish()
        return Result(result.outcome, wording.shortened(result.answer), result.trouble)

    def _finish(self, turn: Turn, result: Result | Exception) -> None:
        if isinstance(result, Exception):  # whose message could quote the sender
            result = Result(Outcome.FAILED, trouble=f"An unexpected {type(result).__name__}.")
        outcome = self._reason_to_end(turn)  # an answer does not outlive its elevation
        self._end(turn, Result(outcome) if outcome else result)
        if result.trouble:
            self._log.warning("the bridge's agent failed: %s", result.trouble)
        del self._runs[turn.sender]

    def _end(self, turn: Turn, result: Result) -> None:
        with self._journal.write() as writer:
            ended = writer.append(None, Bridged(turn.sender, Step.ENDED, turn.id, result.outcome))
            if ended and (text := result.answer or result.trouble):
                writer.attach(turn.id, Slot.ANSWER, text)


@dataclass(frozen=True)
class Parcel:
    text: str
    expires: float
    then: Bridged | None  # recorded once it has gone


class Courier:
    """Carries the bridge's words to contacts: in order for each, and to all at once."""

    def __init__(self, services: Services) -> None:
        self._journal, self._jobs, self._log = services.journal, services.jobs, services.log
        self._directory = actions.directory_of(services.channel)
        self._lanes: dict[str, deque[Parcel]] = defaultdict(deque)  # by number
        self._busy: set[str] = set()
        self._resting: dict[str, float] = {}
        self._typed: dict[str, float] = {}

    @property
    def is_idle(self) -> bool:
        return not any(self._lanes.values())

    def say(self, number: str, text: str, then: Bridged | None = None) -> None:
        *parts, last = wording.for_contact(text)
        expires = self._journal.clock() + LIFE
        self._lanes[number] += [Parcel(part, expires, None) for part in parts]
        self._lanes[number].append(Parcel(last, expires, then))

    def step(self, now: float, typing_to: set[str]) -> None:
        self._typed = {number: self._typed.get(number, 0) for number in typing_to}
        for number in sorted({*self._lanes, *typing_to} - self._busy):
            lane = self._lanes[number]
            while lane and now >= lane[0].expires:
                lane.popleft()
            if lane and now >= self._resting.get(number, 0):
                self._start(Send(number, lane[0].text))
            elif number in typing_to and now >= self._typed[number] + TYPING_BEAT:
                self._typed[number] = now
                self._start(Type(number))

    def _start(self, action: Send | Type) -> None:
        self._busy.add(action.to)
        self._jobs.start(partial(self._perform, action), partial(self._finish, action))

    def _perform(self, action: actions.Action) -> None:
        if self._directory is None:
            raise actions.Refusal("This channel has no contacts.")
        actions.permit(action, self._directory.allowlist)
        self._directory.perform(action)

    def _finish(self, action: Send | Type, failure: Exception | None) -> None:
        error = None if failure is None else as_channel_error(failure)
        if isinstance(action, Send):
            lane = self._lanes[action.to]
            if error:
                self._log.warning("a message of the bridge's was not sent: %s", error.name)
            # Even if it may have arrived: an answer twice is better than none.
            if error and not error.final:
                self._resting[action.to] = self._journal.clock() + max(PAUSE, error.retry_after)
            else:
                if (then := lane[0].then) is not None:
                    self._journal.append(None, machines.undelivered(then) if error else then)
                lane.popleft()
                self._typed.pop(action.to, None)  # a message ends the indicator
        self._busy.remove(action.to)
