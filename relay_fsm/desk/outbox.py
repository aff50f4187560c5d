"""Sending: several messages at once, in order within a lane, and again when one fails."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from logging import Logger

from relay_fsm.core import events as e
from relay_fsm.core.allowance import Allowance
from relay_fsm.core.chat import Message
from relay_fsm.core.events import Role, Why
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk.health import Health
from relay_fsm.desk.notices import Notices
from relay_fsm.desk.sends import LOOSE, Owed, Send, damage_notice
from relay_fsm.journal import switches
from relay_fsm.journal.store import Journal
from relay_fsm.ports import Channel, ChannelError, Jobs, as_channel_error

MOST_AT_ONCE = 16
APOLOGIES_A_MINUTE = 2
PACE = 1.0  # between messages, once the channel has said that they came too fast
UNSENT_MEMORY = 7 * 86_400  # how long the owner is still owed word of what could not be sent
LONGEST_COMMIT = 60.0  # an ending is dated before others can see it

# The longest pause between tries. Each whose response is lost may put a copy on the phone.
LONGEST_PAUSE = 30.0
LONGEST_PAUSE_IN_DOUBT = 300.0  # for a prompt
LONGEST_PAUSE_IN_VAIN = 3600.0  # for anything else in doubt, and what was refused for good


@dataclass(frozen=True)
class Backoff:
    error: str
    failures: int
    until: float


class Outbox:
    def __init__(
        self,
        journal: Journal,
        channel: Channel,
        owed: Owed,
        health: Health,
        jobs: Jobs,
        log: Logger,
    ) -> None:
        self.in_flight: dict[int, Send] = {}  # by attempt
        self.notices = Notices(channel.chat, journal.clock)
        self._journal = journal
        self._channel = channel
        self._owed = owed
        self._health = health
        self._jobs = jobs
        self._log = log
        self._backoffs: dict[str, Backoff] = {}  # by lane
        self._rate_limit = Backoff("", 0, 0)
        self._apologies = Allowance(APOLOGIES_A_MINUTE)
        self._is_paced = False  # from a rate limit until all that is owed has gone
        self._owned_up_to = journal.clock() - UNSENT_MEMORY  # so that few prompts are looked at

    @property
    def is_idle(self) -> bool:
        return not (self.notices.next_parts or self.in_flight)

    @property
    def is_rate_limited(self) -> bool:
        return self._journal.clock() < self._rate_limit.until

    @property
    def is_muted(self) -> bool:
        """Then only responses to the owner may be said. All else must wait."""
        return switches.muted_for(self._journal, self._journal.clock()) > 0

    def pause(self, now: float) -> float:
        """How long a rate limit, or the pace that follows one, still holds everything back."""
        return self._rate_limit.until - now if now < self._rate_limit.until else math.inf

    def refusal(self, prompt: Prompt) -> str:
        """The error that is keeping this prompt from the phone, if one is known."""
        return self._backoffs.get(prompt.id, self._rate_limit).error

    def hurry(self) -> None:
        """The channel has shown that it works, so whatever failed is worth trying now."""
        self._backoffs = {lane: replace(s, until=0) for lane, s in self._backoffs.items()}

    def inherit(self) -> None:
        """The sends that an earlier desk left in flight will never return."""
        for post in self._journal.latest_posts():
            if post.posted is None and post.id not in self.in_flight:
                self._journal.append(post.prompt, e.Unanswered(post.id))

    def step(self, live: list[Prompt], alerts: list[Prompt], summoned: set[str]) -> None:
        now = self._journal.clock()
        if self._channel.chat.is_elsewhere:
            self.notices.drop_all()  # the hub has words of its own for what befalls a machine
            return
        self.notices.drop_stale({prompt.id for prompt in live if prompt.is_open})
        queued = (send.lanes[0] for send in self.notices.next_parts)
        lanes = {LOOSE, *(prompt.id for prompt in live), *queued}
        self._backoffs = {lane: s for lane, s in self._backoffs.items() if lane in lanes}
        if self._health.outage or self.is_rate_limited:
            return
        busy = {lane for send in self.in_flight.values() for lane in send.lanes}
        busy |= {lane for lane, backoff in self._backoffs.items() if now < backoff.until}
        free = [prompt for prompt in live if prompt.id not in busy]
        if self.is_muted:
            due = self._responses(free, live, summoned)
        else:
            due = self._due(free, live, alerts, LOOSE not in busy, now)
        for send in due:
            if len(self.in_flight) >= (1 if self._is_paced else MOST_AT_ONCE):
                break
            if busy.isdisjoint(send.lanes):
                busy.update(send.lanes)
                self._launch(send)
        self._is_paced &= bool(self.in_flight)

    def _responses(
        self, free: list[Prompt], live: list[Prompt], summoned: set[str]
    ) -> Iterator[Send]:
        yield from self._pieces([p for p in free if p.id in summoned], live)
        by_the_owner = [p for p in free if p.verdict or p.why is Why.DISMISSED]
        yield from self._owed.endings([p for p in by_the_owner if p.is_untold], live)
        yield from self.notices.next_parts

    def _due(
        self,
        free: list[Prompt],
        live: list[Prompt],
        alerts: list[Prompt],
        may_apologise: bool,
        now: float,
    ) -> Iterator[Send]:
        # The response to `away` or `unmute` goes first, so that a prompt has the last word.
        is_responding = self.notices.is_responding and LOOSE not in self._backoffs
        # In a queue, what the owner or a session is waiting for goes ahead of the other prompts.
        may_wait = self._is_paced or is_responding
        yield from self._pieces([p for p in free if p.lets_go_early or not may_wait], live)
        yield from self._owed.endings([p for p in free if p.is_untold], live)
        if self._journal.flag(e.DAMAGE_UNTOLD):
            yield damage_notice()
        unsent = self._untold_unsent(now) if may_apologise else []
        # Other machines choose when theirs fail, and must not make the phone ring without end.
        if unsent and (not all(p.machine for p in unsent) or self._apologies.spend(now)):
            yield self._owed.apology(unsent, now)
        yield from self.notices.next_parts
        yield from self._owed.alerts(alerts, now)
        yield from self._pieces(free if self._is_paced else [], live)

    def _untold_unsent(self, now: float) -> list[Prompt]:
        unsent = [prompt for prompt in self._journal.unsent(self._owned_up_to) if not prompt.told]
        # One whose send has yet to return may still arrive, or be refused long after it ended.
        sending = {send.prompt for send in self.in_flight.values()}
        if not (unsent or sending):
            self._owned_up_to = now - LONGEST_COMMIT
        return [prompt for prompt in unsent if prompt.id not in sending]

    def _pieces(self, prompts: list[Prompt], live: list[Prompt]) -> Iterator[Send]:
        return filter(None, (self._owed.next_piece(p, live) for p in prompts if p.is_waiting))

    def _launch(self, send: Send) -> None:
        # Recorded first: after a crash, the journal must know that this may be on the phone.
        submitted = e.Submitted(send.role, send.position, send.parts)
        attempt = self._journal.append(send.prompt, submitted)
        if attempt is not None:
            self.in_flight[attempt] = send
            self._jobs.start(partial(self._send, send), partial(self._finish, attempt))

    def _send(self, send: Send) -> str:
        ref = self._amend(*send.amends) if send.amends else None
        if ref is None:
            ref = self._channel.send(send.item)
        for posted in send.retires:
            with suppress(ChannelError):  # a late vote gets a notice anyway
                self._channel.retire(*posted)
        return ref

    def _amend(self, ref: str, message: Message) -> str | None:
        """None if it cannot be done, as when the owner has deleted the message."""
        try:
            amended = self._channel.amend(ref, message)
        except ChannelError as error:
            if error.final:
                return None
            raise
        # A reply that names the old ref does not show that the phone has had the change.
        return "" if amended == ref else amended

    def _finish(self, attempt: int, result: str | Exception) -> None:
        send = self.in_flight[attempt]
        if isinstance(result, Exception):
            self._failed(attempt, send, as_channel_error(result))
        else:
            self._posted(attempt, send, result)
        del self.in_flight[attempt]

    def _posted(self, attempt: int, send: Send, ref: str) -> None:
        with self._journal.write() as writer:
            writer.append(send.prompt, e.Posted(attempt, send.role, ref))
            for prompt_id, event in send.then:
                writer.append(prompt_id, event)
        self.notices.posted(send)
        self._health.refusing = ""
        paced = writer.now + PACE if self._is_paced else 0
        self._rate_limit = Backoff("", 0, max(paced, self._rate_limit.until))
        for lane in send.lanes:
            self._backoffs.pop(lane, None)
        self.hurry()

    def _failed(self, attempt: int, send: Send, error: ChannelError) -> None:
        is_rate_limit = error.retry_after > 0 and not error.final
        # An agent's message goes out at most once.
        is_over = error.final or (error.unsure and send.role is Role.AGENT)
        refused = e.Refused(attempt, send.role, is_rate_limit)
        with self._journal.write() as writer:
            writer.append(send.prompt, e.Unanswered(attempt) if error.unsure else refused)
            if error.final and send.role is Role.PART:
                writer.append(send.prompt, e.Failed(Why.SEND_FAILED, error.name))
            if is_over and (event := self.notices.consequence_of_losing(send)) is not None:
                writer.append(None, event)
        self._log.warning("one %s was not sent: %s: %s", send.role, error.name, error)
        if is_rate_limit:
            self._rate_limit = Backoff(error.name, 0, writer.now + error.retry_after)
            self._is_paced = True
            return
        if send.role is Role.POLL:
            return  # a convenience, which only a rate limit earns another try
        if error.final:
            self._health.refusing = str(error)
        if is_over:
            self.notices.abandon(send)
        longest = LONGEST_PAUSE_IN_VAIN if error.unsure or error.final else LONGEST_PAUSE
        if error.unsure and send.role is Role.PART:
            longest = LONGEST_PAUSE_IN_DOUBT
        for lane in send.lanes:
            failures = self._backoffs[lane].failures + 1 if lane in self._backoffs else 1
            pause = min(longest, 0.5 * 2 ** min(failures - 1, 20))
            self._backoffs[lane] = Backoff(error.name, failures, writer.now + pause)
