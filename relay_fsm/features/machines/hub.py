"""The hub's part: it hears each machine, answers it, and tells the owner when one is amiss."""

import json
import math
from contextlib import suppress

from relay_fsm.adapters import system
from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.policy import Outage
from relay_fsm.core.wording import Mention
from relay_fsm.desk.features import Feature, Services
from relay_fsm.features.sessions import store
from relay_fsm.journal import switches, texts
from . import messages, mirror, steering, wording
from .guest import Guest
from .line import SILENCE
from .messages import Down, Mismatch, Status, ToHub, ToMachine
from .wire import Wire

CURRENT = 4.0  # a prompt is shown only this soon after its machine has said that it still waits
HELD_NAME = 7.0  # longer than between two messages of a computer that is still there
PUBLISHING = 5.0

REMOVED = e.Failed(Why.STREAM_ENDED, "MachineRemoved")


class Hub(Feature):
    def __init__(self, services: Services, wire: Wire) -> None:
        self._services, self._journal, self._joined = services, services.journal, services.joined
        self._wire = wire
        self._guests: dict[str, Guest] = {}
        self._seq = self._journal.last_seq()
        self._last_step = self._published = -math.inf
        self._published_heard: set[str] = set()
        self._complaint = ""
        # So that what is left of a machine that was removed meanwhile is ended too.
        self._joined.names = {
            *(prompt.machine for prompt in self._journal.live()),
            *(session.machine for session in store.live(self._journal)),
        } - {""}

    def collect(self, now: float) -> None:
        self._follow_roster(now)
        if now > self._last_step + SILENCE:  # it is the hub that has been away, as in a sleep
            for guest in self._guests.values():
                guest.expected_since = now
        self._last_step = now
        for name, data in self._wire.receive():
            if (known := self._guests.get(name)) and not known.is_flooding(now):
                self._hear(known, data, now)
        self._take_stock(now)

    def step(self, now: float) -> None:
        seq = self._journal.last_seq()
        for hub_id in (*self._journal.touched(self._seq, seq), *self._services.summoned):
            if guest := self._guests.get(mirror.machine_of(hub_id)):
                guest.touch(hub_id)
        self._seq = seq
        orders, health = steering.orders_by_machine(self._journal), self._services.health
        muted_for = switches.muted_for(self._journal, now)
        status = Status(
            is_away=self._journal.flag(e.AWAY),
            muted_until=muted_for and round(now + muted_for, 0),
            trouble=health.trouble if health.outage else "",
        )
        for guest in self._guests.values():
            its_orders = orders.get(guest.name, [])
            if guest.may_have_news(status, its_orders) and self._wire.is_free(guest.name):
                self._speak(guest, guest.news(status, its_orders))
        if not (self._services.outbox.is_muted or health.outage):
            for guest in self._guests.values():
                self._tell_owner(guest, now)
        self._publish(now)

    def close(self) -> None:
        self._wire.close()

    def _follow_roster(self, now: float) -> None:
        names = set(self._wire.peers)
        for name in self._joined.names - names:
            with self._journal.write() as writer:
                for copy in self._journal.live_on(name):
                    for event in mirror.after_loss(copy, REMOVED):
                        writer.append(copy.id, event)
                steering.follow(writer, self._journal, name, [])
            self._guests.pop(name, None)
        for name in names - self._guests.keys():
            self._guests[name] = Guest(name, self._services, now)
        self._joined.names = names

    def _hear(self, guest: Guest, data: bytes, now: float) -> None:
        try:
            envelope = messages.decode(data, ToHub)
        except Mismatch as mismatch:
            guest.note(wording.mismatch(mismatch.version, "It"), now)
            guest.line.is_hailed = True  # so that it can say the same there
            return
        if envelope.journal != guest.journal and now < guest.line.written + HELD_NAME:
            guest.rival_since = min(guest.rival_since, now)
            return
        # A computer that has only replaced it is no cause for alarm.
        if envelope.journal == guest.journal and envelope.stamp.your_time >= guest.rival_since:
            guest.note(wording.CODE_SHARED, now)
        guest.rival_since = math.inf
        guest.journal, guest.version = envelope.journal, envelope.version
        if guest.line.admits(envelope.stamp, now):
            with guest.line.losing_on_failure():
                guest.take(envelope.body, envelope.stamp, now)

    def _speak(self, guest: Guest, news: Down | None) -> None:
        if news is not None:
            stamp = guest.line.stamp(self._journal.clock())
            envelope = ToMachine(journal=guest.journal, stamp=stamp, body=news)
            self._wire.send(guest.name, messages.encode(envelope))

    def _take_stock(self, now: float) -> None:
        joined = self._joined
        for name, guest in self._guests.items():
            since = max(guest.line.written, guest.expected_since)
            if now < since + SILENCE:
                joined.silent.pop(name, None)
            elif name not in joined.silent:
                with self._journal.write() as writer:
                    steering.follow(writer, self._journal, name, [])
                joined.silent[name] = Outage(since, "MachineSilent")
                guest.line.restart()  # so that it tells of its sessions again
            guest.release(now)
        joined.current = {
            name
            for name, guest in self._guests.items()
            if guest.is_caught_up and now < guest.line.written + CURRENT
        }

    def _tell_owner(self, guest: Guest, now: float) -> None:
        notices, name = self._services.outbox.notices, guest.name
        if trouble := guest.untold_trouble(now):
            notices.notice(wording.trouble(name, trouble))
        outage = self._joined.silent.get(name)
        if outage and not guest.was_missed:
            # One that has come since is the first sign that it is back.
            if waiting := self._waiting_on(name, opened_before=outage.since + SILENCE):
                notices.say(wording.silent(name, waiting, now))
                guest.was_missed = True
        elif guest.was_missed and name in self._joined.current:
            notices.say(wording.back(name, self._waiting_on(name), now), quiet=True)
            guest.was_missed = False

    def _waiting_on(self, name: str, opened_before: float = math.inf) -> list[Mention]:
        prompts = (p for p in self._journal.live_on(name) if p.opened < opened_before)
        return [texts.mention(self._journal, prompt) for prompt in prompts if prompt.is_waiting]

    def _publish(self, now: float) -> None:
        """For `machines list`, `status` and `doctor`."""
        if (trouble := self._wire.trouble) not in ("", self._complaint):
            self._services.log.warning("no machine can be reached: %s", trouble)
        self._complaint = trouble
        heard = {name for name, guest in self._guests.items() if guest.is_caught_up}
        if heard != self._published_heard or abs(now - self._published) >= PUBLISHING:
            self._published, self._published_heard = now, heard
            found = {name: guest.sighting(now) for name, guest in self._guests.items()}
            with suppress(OSError):
                path = self._journal.home.run / "machines.json"
                system.replace_file(path, json.dumps(found).encode())
