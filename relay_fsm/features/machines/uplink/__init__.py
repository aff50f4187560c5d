"""A joined machine's part: it reports to the hub, and records what the hub says."""

import math
from collections.abc import Mapping
from contextlib import suppress

from relay_fsm.config import Config
from relay_fsm.core import events as e
from relay_fsm.core.events import Role
from relay_fsm.core.prompt import Answer, Prompt
from relay_fsm.desk.features import Feature, Services
from relay_fsm.features.machines import messages, mirror, wording
from relay_fsm.features.machines.line import SILENCE, Line, Naps, latest_time
from relay_fsm.features.machines.messages import (
    Down,
    Notification,
    Result,
    Ruling,
    Status,
    ToHub,
    ToMachine,
    Unreadable,
    Up,
)
from relay_fsm.features.machines.switches import Switches
from relay_fsm.features.machines.wire import HUB, Wire
from relay_fsm.features.notify.service import SENDING_TIME, Notifier
from relay_fsm.features.sessions import SessionsConfig
from relay_fsm.features.sessions.driver import Driver
from relay_fsm.journal import requests
from relay_fsm.journal.database import JOURNAL_FAILURES
from relay_fsm.journal.requests import OpenRequest
from relay_fsm.journal.store import Writer
from relay_fsm.ports import ChannelError, Link
from .backlog import Backlog
from .steered import Steered

BEAT = 4.0  # under a quiet desk's own
HURRIED_BEAT = 1.0  # while the hub needs to know that an unsent prompt still waits
FIRST_WORD = 10.0  # for the hub to answer a desk that has just started

_CLOSED = ChannelError("The relay has stopped.", name="DeskStopped")


class Uplink(Feature):
    def __init__(
        self, services: Services, wire: Wire, hub: str, drivers: Mapping[str, Driver]
    ) -> None:
        self._journal, self._health, self._log = services.journal, services.health, services.log
        self._summoned = services.summoned
        self._wire = wire
        self._identity = self._journal.pseudonym(hub)
        self._line = Line()
        self._naps = Naps(now := self._journal.clock())
        self._backlog = Backlog(self._journal, hub)
        self._steered = Steered(self._journal, drivers)
        self._switches = Switches(self._journal)
        self._notifier = Notifier(services, self._pass_on)
        self._notifications: list[Notification] = []
        self._wanted: set[str] = set()  # the held prompts that a reply is waiting for
        self._status: Status | None = None
        self._objection = ""  # why what the hub says is of no use
        self._expected_by = now + FIRST_WORD
        self._last_said = -math.inf
        self._had_more = False

    def reconfigure(self, config: Config) -> None:
        self._steered.placing.projects = SessionsConfig(config).projects

    def collect(self, now: float) -> None:
        if self._naps.has_slept(now):
            self._expected_by = now + FIRST_WORD
        for _, data in self._wire.receive():
            self._hear(data, now)
        if self._line.is_confirmed and now >= self._expected_by:
            self._line.restart()  # or a hub that still hears us would never know
        self._summoned |= self._wanted
        self._judge_health(now)

    def step(self, now: float) -> None:
        self._notifier.step(now)
        # A quiet desk would call too seldom for a hub that holds the name for another computer.
        is_calling = not self._line.is_confirmed and now < self._expected_by
        self.is_busy = self._notifier.is_busy or is_calling
        if self._wire.is_free(HUB):
            self._speak(now)

    def close(self) -> None:
        with suppress(*JOURNAL_FAILURES):  # a last word, as of the prompts that it has ended
            self._speak(self._journal.clock())
        self._wire.close()
        self._health.lost(_CLOSED, self._journal.clock())

    # What the hub says.

    def _hear(self, data: bytes, now: float) -> None:
        try:
            envelope = messages.decode(data, ToMachine)
        except Unreadable as unreadable:
            self._objection = wording.unreadable("The hub", unreadable.version)
            self._expected_by = self._expected_by if self._line.is_confirmed else now
            return
        if envelope.journal not in ("", self._identity):
            self._objection = wording.NAME_TAKEN
        elif self._line.admits(envelope.stamp, now):
            self._objection, self._expected_by = "", self._line.written + SILENCE
            with self._line.losing_on_failure():
                self._record(envelope.body, latest_time(envelope.stamp, now))

    def _record(self, said: Down, hub_time: float) -> None:
        if said.status or said.instructions or said.rulings:
            # A power cut would end the hooks too, and one that takes an answer syncs.
            with self._journal.write(durable=False) as writer:
                if said.status:
                    self._switches.follow(writer, said.status, hub_time)
                for order in said.instructions:  # first, so that a stop overtakes an answer
                    self._steered.place(writer, order, hub_time)
                for ruling in said.rulings:
                    self._follow(writer, ruling, hub_time)
        for one in said.outcomes:
            requests.respond(self._journal, one.id, one.result is Result.DONE, one.detail or None)
        self._status = said.status or self._status
        self._backlog.confirm(said.seq)

    def _follow(self, writer: Writer, ruling: Ruling, hub_time: float) -> None:
        prompt = self._journal.prompt(ruling.id)
        self._backlog.note_ruling(ruling.id, prompt, ruling.awaits_word)
        self._wanted.discard(ruling.id)
        if prompt is None:
            return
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
            error = ChannelError(f"At the hub: {self._status.trouble}", name="ChannelDown")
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

    def _speak(self, now: float) -> None:
        is_hurried = not self._line.is_confirmed or self._backlog.has_unsent
        is_beat = now >= self._last_said + (HURRIED_BEAT if is_hurried else BEAT)
        is_due = is_beat or self._line.is_hailed
        with self._line.losing_on_failure():
            news = self._news(now, is_due) if self._line.is_open else Up(has_more=True)
        if is_due or news.has_news or (self._had_more and not news.has_more):
            self._last_said, self._had_more = now, news.has_more
            stamp = self._line.stamp(self._journal.clock())
            envelope = ToHub(journal=self._identity, stamp=stamp, body=news)
            self._wire.send(HUB, messages.encode(envelope))

    def _news(self, now: float, is_due: bool) -> Up:
        if self._line.is_new:
            for part in (self._backlog, self._steered, self._switches):
                part.start_again()
        batch, sessions = self._backlog.take(now), self._steered.new_sessions(is_due)
        if not (self._status and self._line.is_confirmed):
            # The hub has yet to say what it takes to be open, and what is sent once must wait.
            return Up(**batch._replace(has_more=True)._asdict(), sessions=sessions)
        notifications, self._notifications = self._notifications, []
        return Up(
            **batch._asdict(),
            sessions=sessions,
            outcomes=self._steered.new_outcomes(self._status.awaited),
            notifications=notifications,
            away=self._switches.new_move(now),
        )


def _record_showing(writer: Writer, prompt: Prompt) -> None:
    """As one message, however many the hub made of it."""
    if attempt := writer.append(prompt.id, e.Submitted(Role.PART, 0, 1)):
        writer.append(prompt.id, e.Posted(attempt, Role.PART, ""))
