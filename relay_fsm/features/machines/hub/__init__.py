"""The hub's part: it hears each machine, answers it, and knows which are there."""

import math
from contextlib import suppress
from typing import NamedTuple

from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.policy import Outage
from relay_fsm.desk.features import Feature, Services
from relay_fsm.features.machines import messages, mirror, statuses
from relay_fsm.features.machines.line import SILENCE, Naps
from relay_fsm.features.machines.messages import Status, ToHub, ToMachine, Unreadable
from relay_fsm.features.machines.wire import Wire
from relay_fsm.features.machines.wording import Trouble
from relay_fsm.features.sessions import store
from relay_fsm.journal.database import JOURNAL_FAILURES
from relay_fsm.journal.switches import muted_for
from . import steering
from .guest import Guest
from .intake import Intake
from .replies import Replies
from .warnings import Warnings

CURRENT = 4.0  # a prompt is shown only this soon after its machine has said that it still waits
HELD_NAME = 7.0  # longer than between two messages of a computer that is still there


class _Member(NamedTuple):
    guest: Guest
    intake: Intake
    replies: Replies


class Hub(Feature):
    def __init__(self, services: Services, wire: Wire) -> None:
        self._services, self._journal, self._remote = services, services.journal, services.remote
        self._wire = wire
        self._members: dict[str, _Member] = {}
        self._warnings = Warnings(services)
        self._publisher = statuses.Publisher(self._journal.home)
        self._naps = Naps(now := self._journal.clock())
        self._seq = self._journal.last_seq()
        self._remote.silent = dict.fromkeys(self._warnings.missed, _silence_since(now))
        # So that what is left of a machine that was removed meanwhile is ended too.
        names = {prompt.machine for prompt in self._journal.live()}
        names |= {session.machine for session in store.live(self._journal)}
        self._remote.names = names - {""} | self._warnings.missed

    def collect(self, now: float) -> None:
        self._follow_roster(now)
        if self._naps.has_slept(now):
            for guest in self._guests():
                guest.expected_since = now
        for name, data in self._wire.receive():
            if member := self._members.get(name):
                self._hear(member, data, now)
        self._take_stock(now)

    def step(self, now: float) -> None:
        self._answer(now)
        self._warnings.step(self._guests(), now)
        self._publisher.step(self._guests(), now)

    def close(self) -> None:
        with suppress(*JOURNAL_FAILURES):  # a last word, as of the prompts that it has ended
            self._answer(self._journal.clock(), is_last=True)
        self._wire.close()
        self._remote.withheld.clear()
        self._remote.trouble = ""

    def _guests(self) -> list[Guest]:
        return [member.guest for member in self._members.values()]

    def _follow_roster(self, now: float) -> None:
        names, remote = set(self._wire.peers), self._remote
        for name in remote.names - names:
            with self._journal.write() as writer:
                for copy in self._journal.live_on(name):
                    for event in mirror.after_loss(copy, Why.MACHINE_REMOVED):
                        writer.append(copy.id, event)
                steering.follow(writer, self._journal, name, [])
            self._warnings.forget(name)
            for known in (self._members, remote.silent, remote.latest_words):
                known.pop(name, None)
        for name in names - self._members.keys():
            guest = Guest(name, remote, now)
            parts = Intake(self._services, guest), Replies(self._services, guest)
            self._members[name] = _Member(guest, *parts)
        remote.names = names

    def _hear(self, member: _Member, data: bytes, now: float) -> None:
        guest, line = member.guest, member.guest.line
        if guest.events.is_spent(now):  # afterwards it says again whatever still holds
            guest.note(Trouble.NOISY, now)
            return
        try:
            envelope = messages.decode(data, ToHub)
        except Unreadable as unreadable:
            guest.version, line.is_hailed = unreadable.version, True  # so that it finds out too
            guest.note(Trouble.UNREADABLE, now)
            return
        is_the_same = envelope.journal == guest.journal
        if not is_the_same and now < line.written + HELD_NAME:
            guest.rival_since = min(guest.rival_since, now)
            return
        # A computer that has only replaced it is no cause for alarm.
        if is_the_same and envelope.stamp.your_time >= guest.rival_since:
            guest.note(Trouble.CODE_SHARED, now)
        guest.journal, guest.version = envelope.journal, envelope.version
        guest.rival_since = math.inf
        if line.admits(envelope.stamp, now):
            with line.losing_on_failure():
                requested = member.intake.record(envelope.body, envelope.stamp)
            member.replies.note(envelope.body, requested)
            guest.is_caught_up = not envelope.body.has_more

    def _take_stock(self, now: float) -> None:
        remote, guests = self._remote, self._guests()
        for guest in guests:
            since = max(guest.line.written, guest.expected_since)
            if now < guest.line.written + SILENCE:
                remote.silent.pop(guest.name, None)
            elif now >= since + SILENCE and guest.name not in remote.silent:
                with self._journal.write() as writer:
                    steering.follow(writer, self._journal, guest.name, [])
                remote.silent[guest.name] = _silence_since(since)
                guest.line.restart()  # so that it tells of its sessions again
            guest.release(self._journal, now)
        remote.current = {
            guest.name
            for guest in guests
            if guest.is_caught_up and now < guest.line.written + CURRENT
        }
        remote.trouble = self._wire.trouble

    def _answer(self, now: float, is_last: bool = False) -> None:
        seq = self._journal.last_seq()
        for hub_id in (*self._journal.touched(self._seq, seq), *self._services.summoned):
            if member := self._members.get(mirror.machine_of(hub_id)):
                member.replies.touch(hub_id)
        self._seq = seq
        status, all_orders = self._status(now), steering.orders_by_machine(self._journal)
        for name, (guest, _, replies) in self._members.items():
            orders = all_orders.get(name, [])
            if replies.may_be_due(status, orders) and (is_last or self._wire.is_free(name)):
                with guest.line.losing_on_failure():
                    news = replies.take(status, orders)
                if news is not None:
                    stamp = guest.line.stamp(self._journal.clock())
                    envelope = ToMachine(journal=guest.journal, stamp=stamp, body=news)
                    self._wire.send(name, messages.encode(envelope))

    def _status(self, now: float) -> Status:
        health, left = self._services.health, muted_for(self._journal, now)
        return Status(
            is_away=self._journal.flag(e.AWAY),
            muted_until=left and round(now + left, 0),
            trouble=health.trouble if health.outage else "",
        )


def _silence_since(time: float) -> Outage:
    return Outage(time, "MachineSilent")
