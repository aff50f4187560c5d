"""Sending: several errands at once, in order within a lane, and again when one fails."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from logging import Logger

from relay_fsm.core import events as e
from relay_fsm.core.agents.letters import from_agent
from relay_fsm.core.chat import Message
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Role, Why
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk import errands
from relay_fsm.desk.errands import Errand
from relay_fsm.desk.health import Health
from relay_fsm.desk.jobs import Jobs
from relay_fsm.desk.papers import Papers
from relay_fsm.journal.store import Journal
from relay_fsm.ports import Channel, ChannelError

MOST_AT_ONCE = 16
NOTICES_A_MINUTE = 10
NOTICE_LIFE = 120.0  # one that could not be sent by then would only confuse
AGENT_LIFE = 45.0  # less than the agent waits, so that nothing goes out after it has given up
LONGEST_PAUSE = 3600.0  # each try whose response is lost may put another copy on the phone


@dataclass(frozen=True)
class Setback:
    error: str
    failures: int
    until: float


@dataclass(frozen=True, eq=False)
class Speech:
    """One message of an agent's, whose parts go out once or not at all."""

    otherwise: e.Event | None


@dataclass(frozen=True)
class Queued:
    errand: Errand
    expires: float
    while_open: bool = False
    speech: Speech | None = None


class Outbox:
    def __init__(
        self,
        journal: Journal,
        channel: Channel,
        papers: Papers,
        health: Health,
        jobs: Jobs,
        log: Logger,
    ) -> None:
        self.in_flight: dict[int, Errand] = {}  # by attempt
        self._journal = journal
        self._channel = channel
        self._papers = papers
        self._health = health
        self._jobs = jobs
        self._log = log
        self._queue: list[Queued] = []
        self._noticed: deque[float] = deque(maxlen=NOTICES_A_MINUTE)
        self._setbacks: dict[str, Setback] = {}  # by lane
        self._rate_limit = Setback("", 0, 0)

    @property
    def is_idle(self) -> bool:
        return not (self._queue or self.in_flight)

    @property
    def is_rate_limited(self) -> bool:
        return self._journal.clock() < self._rate_limit.until

    def refusal(self, prompt: Prompt) -> str:
        """The error that is keeping this prompt from the phone, if one is known."""
        return self._setbacks.get(prompt.id, self._rate_limit).error

    def say(
        self,
        message: Message | str,
        about: Prompt | None = None,
        role: Role = Role.ASIDE,
        then: e.Event | None = None,
    ) -> None:
        """Queue a response. Unlike what the journal owes, it is lost if the desk dies."""
        chat, tag = self._papers.chat, about.tag if about else ""
        parts = paginate(Text(message), tag, chat) if isinstance(message, str) else [message]
        lane, owner = (about.id, about.id) if about else (errands.LOOSE, None)
        expires = self._journal.clock() + NOTICE_LIFE
        for errand in errands.in_turn(parts, role if about else Role.LOOSE, lane, owner, then):
            self._queue.append(Queued(errand, expires, about is not None and about.is_open))

    def say_for_agent(
        self, text: str, then: e.Event | None = None, otherwise: e.Event | None = None
    ) -> None:
        """Queue an agent's words, marked as such. One of the events records how that went."""
        parts, speech = from_agent(text, self._papers.chat), Speech(otherwise)
        expires = self._journal.clock() + AGENT_LIFE
        for errand in errands.in_turn(parts, Role.AGENT, Role.AGENT, None, then):
            self._queue.append(Queued(errand, expires, speech=speech))

    def notice(self, text: str, about: Prompt | None = None, role: Role = Role.ASIDE) -> None:
        """Like `say`, but dropped past ten a minute."""
        now = self._journal.clock()
        if len(self._noticed) < NOTICES_A_MINUTE or now >= self._noticed[0] + 60:
            self._noticed.append(now)
            self.say(text, about, role)

    def hurry(self) -> None:
        """The channel has shown that it works, so whatever failed is worth trying now."""
        self._setbacks = {lane: replace(s, until=0) for lane, s in self._setbacks.items()}

    def inherit(self) -> None:
        """The sends that an earlier desk left in flight will never return."""
        for post in self._journal.latest_posts():
            if post.posted is None and post.id not in self.in_flight:
                self._journal.append(post.prompt, e.Unanswered(post.id))

    def step(self, live: list[Prompt], alerts: list[Prompt]) -> None:
        now = self._journal.clock()
        open_ids = {prompt.id for prompt in live if prompt.is_open}
        self._queue = [
            queued
            for queued in self._queue
            if now < queued.expires and (not queued.while_open or queued.errand.prompt in open_ids)
        ]
        lanes = {errands.LOOSE, *(p.id for p in live), *(q.errand.lanes[0] for q in self._queue)}
        self._setbacks = {lane: s for lane, s in self._setbacks.items() if lane in lanes}
        if self._health.outage or self.is_rate_limited:
            return
        busy = {lane for errand in self.in_flight.values() for lane in errand.lanes}
        busy |= {lane for lane, setback in self._setbacks.items() if now < setback.until}
        for errand in self._owed(live, alerts, busy):
            if len(self.in_flight) >= MOST_AT_ONCE:
                break
            if busy.isdisjoint(errand.lanes):
                busy.update(errand.lanes)
                self._launch(errand)

    def _owed(self, live: list[Prompt], alerts: list[Prompt], busy: set[str]) -> Iterator[Errand]:
        free = [prompt for prompt in live if prompt.id not in busy]
        for prompt in free:
            if prompt.is_waiting and (piece := errands.next_piece(prompt, live, self._papers)):
                yield piece
        yield from errands.endings([p for p in free if p.is_untold], live, self._papers)
        if self._journal.flag(e.DAMAGE_UNTOLD):
            yield errands.damage_notice()
        yield from [queued.errand for queued in self._queue]
        yield from (errands.alert(prompt, self._papers) for prompt in alerts)

    def _launch(self, errand: Errand) -> None:
        # Recorded first: after a crash, the journal must know that this may be on the phone.
        submitted = e.Submitted(errand.role, errand.position, errand.parts)
        attempt = self._journal.append(errand.prompt, submitted)
        if attempt is not None:
            self.in_flight[attempt] = errand
            self._jobs.start(partial(self._send, errand), partial(self._finish, attempt))

    def _send(self, errand: Errand) -> str | ChannelError:
        try:
            ref = self._channel.send(errand.item)
            for posted in errand.retires:
                with suppress(ChannelError):  # a late vote gets a notice anyway
                    self._channel.retire(*posted)
        except ChannelError as error:
            return error
        except Exception as error:
            self._log.exception("sending failed unexpectedly")
            return ChannelError("See desk.log.", name=type(error).__name__, unsure=True)
        return ref

    def _finish(self, attempt: int, result: str | ChannelError) -> None:
        errand = self.in_flight[attempt]
        if isinstance(result, ChannelError):
            self._failed(attempt, errand, result)
        else:
            self._posted(attempt, errand, result)
        del self.in_flight[attempt]

    def _posted(self, attempt: int, errand: Errand, ref: str) -> None:
        with self._journal.write() as writer:
            writer.append(errand.prompt, e.Posted(attempt, errand.role, ref))
            for prompt_id, event in errand.then:
                writer.append(prompt_id, event)
        self._queue = [queued for queued in self._queue if queued.errand is not errand]
        self._health.refusing = ""
        self._rate_limit = Setback("", 0, self._rate_limit.until)
        for lane in errand.lanes:
            self._setbacks.pop(lane, None)
        self.hurry()

    def _failed(self, attempt: int, errand: Errand, error: ChannelError) -> None:
        is_rate_limit = error.retry_after > 0 and not error.final
        is_over = error.final or (error.unsure and errand.role is Role.AGENT)
        speech = next((q.speech for q in self._queue if q.errand is errand), None)
        with self._journal.write() as writer:
            if is_over and speech and speech.otherwise is not None:
                writer.append(None, speech.otherwise)
            fate = (
                e.Unanswered(attempt)
                if error.unsure
                else e.Refused(attempt, errand.role, is_rate_limit)
            )
            writer.append(errand.prompt, fate)
            if error.final and errand.role is Role.PART:
                writer.append(errand.prompt, e.Failed(Why.SEND_FAILED, error.name))
        self._log.warning("one %s was not sent: %s: %s", errand.role, error.name, error)
        if is_rate_limit:
            self._rate_limit = Setback(error.name, 0, writer.now + error.retry_after)
        if errand.role is Role.POLL:
            return  # a convenience, which only a rate limit earns another try
        if error.final:
            self._health.refusing = str(error)
        if is_over:
            self._queue = [
                queued
                for queued in self._queue
                if queued.errand is not errand and not (speech and queued.speech is speech)
            ]
        for lane in errand.lanes:
            failures = self._setbacks[lane].failures + 1 if lane in self._setbacks else 1
            pause = min(LONGEST_PAUSE, 0.5 * 2 ** min(failures - 1, 20))
            self._setbacks[lane] = Setback(error.name, failures, writer.now + pause)
