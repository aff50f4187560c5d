"""A joined machine's part: it reports to the hub, and records what the hub says."""

import math
from collections.abc import Mapping

from relay_fsm.config import Config
from relay_fsm.core import events as e
from relay_fsm.core.events import Role
from relay_fsm.core.prompt import Answer, Prompt
from relay_fsm.desk.features import Services
from relay_fsm.features.notify.service import SENDING_TIME, Notifier
from relay_fsm.features.sessions import SessionsConfig, store
from relay_fsm.features.sessions.driver import Driver
from relay_fsm.features.sessions.machines import Session
from relay_fsm.features.sessions.placing import Placing
from relay_fsm.journal import requests, switches
from relay_fsm.journal.requests import OpenRequest
from relay_fsm.journal.store import Writer
from relay_fsm.ports import ChannelError, Link
from . import messages, mirror, steering, wording
from .backlog import Backlog
from .line import SILENCE, Line, latest_time
from .messages import (
    Down,
    Mismatch,
    Notification,
    Outcome,
    Ruling,
    SessionReport,
    Status,
    ToHub,
    ToMachine,
    Up,
)
from .wire import HUB, Wire

BEAT = 4.0  # under a quiet desk's own
HURRIED_BEAT = 1.0  # while the hub needs to know that an unsent prompt still waits
FIRST_WORD = 10.0  # for the hub to answer a desk that has just started

HUB_AWAY = "hub_away"  # the flag for the hub's away switch, as it was last heard


class Uplink(Notifier):
    """It passes notifications on under the same rules as any desk, but to the hub."""

    def __init__(
        self, services: Services, wire: Wire, hub: str, drivers: Mapping[str, Driver]
    ) -> None:
        super().__init__(services)
        self._summoned, self._log = services.summoned, services.log
        self._wire = wire
        self._drivers = drivers
        self._placing = Placing(self._journal, drivers)
        self._identity = self._journal.pseudonym(hub)
        self._line = Line()
        self._backlog = Backlog(self._journal, hub)
        self._expected_by = self._journal.clock() + FIRST_WORD
        self._last_step = self._journal.clock()
        self._last_said = -math.inf
        self._objection = ""  # why what the hub says is of no use
        self._status: Status | None = None
        self._wanted: set[str] = set()  # the held prompts that a reply is waiting for
        # What the hub is owed, and what it was last told.
        self._notifications: list[Notification] = []
        self._refusals: dict[int, Outcome] = {}
        self._told_outcomes: set[int] = set()
        self._sessions: list[Session] = []
        self._told_sessions: list[SessionReport] | None = None
        self._told_away: bool | None = None

    def reconfigure(self, config: Config) -> None:
        self._placing.projects = SessionsConfig(config).projects

    def collect(self, now: float) -> None:
        if now > self._last_step + SILENCE:  # it is we who have been away, as in a sleep
            self._expected_by = now + FIRST_WORD
        self._last_step = now
        for _, data in self._wire.receive():
            self._hear(data, now)
        if self._line.is_confirmed and now >= self._expected_by:
            self._line.restart()  # or a hub that still hears us would never know
        self._summoned |= self._wanted
        self._judge_health(now)

    def step(self, now: float) -> None:
        super().step(now)
        if self._wire.is_free(HUB) and (news := self._news(now)) is not None:
            self._last_said = now
            stamp = self._line.stamp(self._journal.clock())
            envelope = ToHub(journal=self._identity, stamp=stamp, body=news)
            self._wire.send(HUB, messages.encode(envelope))

    def close(self) -> None:
        self._wire.close()

    # What the hub says.

    def _hear(self, data: bytes, now: float) -> None:
        try:
            envelope = messages.decode(data, ToMachine)
        except Mismatch as mismatch:
            self._objection = wording.mismatch(mismatch.version, "The hub")
            self._expected_by = self._expected_by if self._line.is_confirmed else now
            return
        if envelope.journal not in ("", self._identity):
            self._objection = wording.NAME_TAKEN
        elif self._line.admits(envelope.stamp, now):
            self._objection, self._expected_by = "", self._line.written + SILENCE
            with self._line.losing_on_failure():
                self._take(envelope.body, latest_time(envelope.stamp, now))

    def _take(self, said: Down, hub_time: float) -> None:
        if said.status or said.instructions or said.rulings:
            # A power cut would end the hooks too, and one that takes an answer syncs.
            with self._journal.write(durable=False) as writer:
                if said.status:
                    self._follow_switches(writer, said.status, hub_time)
                for order in said.instructions:  # first, so that a stop holds before it denies
                    if refusal := steering.place(
                        writer, self._journal, self._placing, order, hub_time
                    ):
                        self._refusals[order.id] = refusal
                for ruling in said.rulings:
                    self._follow(writer, ruling, hub_time)
        for outcome in said.outcomes:
            requests.respond(self._journal, outcome.id, outcome.is_done, outcome.detail or None)
        self._status = said.status or self._status
        self._backlog.confirm(said.seq)

    def _follow_switches(self, writer: Writer, status: Status, hub_time: float) -> None:
        if writer.append(None, e.Flagged(HUB_AWAY, status.is_away)):
            writer.append(None, e.Flagged(e.AWAY, status.is_away))
        if (left := status.muted_until - hub_time) <= 0:
            switches.unmute(writer, self._journal)
        elif not math.isclose(left, switches.muted_for(self._journal, writer.now), abs_tol=2):
            switches.mute(writer, self._journal, left)

    def _follow(self, writer: Writer, ruling: Ruling, hub_time: float) -> None:
        self._wanted.discard(ruling.id)
        if (prompt := self._journal.prompt(ruling.id)) is None:
            self._backlog.disown(ruling.id)
            return
        if not prompt.is_live and (ruling.ending is None or ruling.answer):
            self._backlog.ask_again(prompt.id)
        if ruling.is_summoned:
            self._wanted.add(prompt.id)
        if ruling.tag and not prompt.is_shown:
            _record_showing(writer, prompt)
        for step in mirror.after_ruling(prompt, ruling, hub_time):
            if isinstance(step, Answer):
                writer.answer(prompt.id, step)
            else:
                writer.append(prompt.id, step)
        if ruling.is_told and (ended := self._journal.prompt(prompt.id)) and ended.story:
            writer.append(prompt.id, e.Announced(ended.story))

    def _judge_health(self, now: float) -> None:
        """The channel is up for this desk while it hears the hub, and the hub hears the phone."""
        if trouble := self._wire.trouble:
            error = ChannelError(trouble, name="HubUnreachable")
        elif now >= self._expected_by:
            advice = self._objection or wording.NO_ANSWER
            error = ChannelError(advice, name="HubSilent", final=bool(self._objection))
        elif self._status is None or now >= self._line.written + SILENCE:
            return  # it is too early to say
        elif self._status.trouble:
            error = ChannelError(wording.at_the_hub(self._status.trouble), name="ChannelDown")
        else:
            if self._health.outage:
                self._health.linked(Link.CONNECTED, now, set())
            return
        if str(error) != self._health.trouble:
            self._log.warning("the hub cannot be used: %s: %s", error.name, error)
        self._health.lost(error, now)

    # What we say.

    def _pass_on(self, request: OpenRequest, project: str, text: str) -> None:
        until = min(self._journal.clock() + SENDING_TIME, request.deadline - SENDING_TIME)
        notification = Notification(id=request.id, project=project, text=text, until=until)
        self._notifications.append(notification)

    def _news(self, now: float) -> Up | None:
        """None if there is no need to say anything."""
        line = self._line
        is_hurried = not line.is_confirmed or self._backlog.has_unsent
        is_due = line.is_hailed or now >= self._last_said + (HURRIED_BEAT if is_hurried else BEAT)
        if not line.is_open:
            return Up() if is_due else None
        if line.is_new:
            self._backlog.start_again()
            self._told_outcomes, self._told_sessions, self._told_away = set(), None, None
        with line.losing_on_failure():
            outcomes = self._new_outcomes()
            batch = self._backlog.take()
            news = Up(
                **batch._asdict(),
                sessions=self._changed_sessions(is_due, must_say=bool(outcomes)),
                outcomes=outcomes,
                notifications=self._notifications if line.is_confirmed else [],
                away=self._moved_switch(),
            )
        self._notifications = self._notifications[len(news.notifications) :]
        return news if is_due or news.has_news else None

    def _new_outcomes(self) -> list[Outcome]:
        if self._status is None or not self._line.is_confirmed:
            return []
        awaited = self._status.awaited
        self._refusals = {id: one for id, one in self._refusals.items() if id in awaited}
        self._told_outcomes &= set(awaited)
        found = {one.id: one for one in steering.outcomes(self._journal, awaited)} | self._refusals
        new = [one for one in found.values() if one.id not in self._told_outcomes]
        del new[messages.MOST_ITEMS :]
        self._told_outcomes |= {one.id for one in new}
        return new

    def _changed_sessions(self, is_due: bool, must_say: bool) -> list[SessionReport] | None:
        """Their latest words have to be looked up, so those alone wait for a beat."""
        seen, self._sessions = self._sessions, store.live(self._journal)
        if not (is_due or must_say or seen != self._sessions):
            return None
        reports = steering.reports_of(self._sessions, self._drivers)
        before, self._told_sessions = self._told_sessions, reports
        return reports if must_say or reports != before else None

    def _moved_switch(self) -> bool | None:
        is_away = self._journal.flag(e.AWAY)
        moved = None if is_away == self._journal.flag(HUB_AWAY) else is_away
        before, self._told_away = self._told_away, moved
        return None if moved == before else moved


def _record_showing(writer: Writer, prompt: Prompt) -> None:
    """As one message, however many the hub made of it."""
    if attempt := writer.append(prompt.id, e.Submitted(Role.PART, 0, 1)):
        writer.append(prompt.id, e.Posted(attempt, Role.PART, ""))
