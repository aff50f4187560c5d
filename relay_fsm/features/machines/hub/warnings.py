"""Telling the owner when a machine, or the way to all of them, is amiss."""

import math
from collections.abc import Iterable

from relay_fsm.core import events as e
from relay_fsm.core.wording import Mention
from relay_fsm.desk.features import Services
from relay_fsm.features.machines import wording
from relay_fsm.features.machines.line import SILENCE
from relay_fsm.features.machines.wording import Trouble
from relay_fsm.journal import texts
from .guest import Guest

MISSED = "missed:"  # begins the flag for a machine that the owner was told has gone silent
RETELLING = 3600.0


class Warnings:
    def __init__(self, services: Services) -> None:
        self._journal, self._remote = services.journal, services.remote
        self._outbox, self._health = services.outbox, services.health
        self._told: dict[tuple[str, Trouble] | None, float] = {}
        self._broken_since = math.inf
        self.missed = {flag.removeprefix(MISSED) for flag in self._journal.flags(MISSED)}

    def step(self, guests: Iterable[Guest], now: float) -> None:
        self._broken_since = min(self._broken_since, now) if self._remote.trouble else math.inf
        if self._health.outage or self._outbox.is_muted:
            return
        notices = self._outbox.notices
        is_untold = self._told.get(None, -math.inf) < self._broken_since
        if is_untold and now >= self._broken_since + SILENCE and self._is_news(None, now):
            notices.say(wording.broken(self._remote.trouble))
        for guest in guests:
            for trouble in guest.troubles(now):
                if self._is_news((guest.name, trouble), now):
                    notices.notice(f"⚠ {guest.name}: {trouble.words(guest.version)}")
            self._follow_silence(guest.name, now)

    def forget(self, name: str) -> None:
        self._journal.append(None, e.Flagged(MISSED + name, False))
        self.missed.discard(name)

    def _follow_silence(self, name: str, now: float) -> None:
        notices, outage = self._outbox.notices, self._remote.silent.get(name)
        if outage and name not in self.missed:
            # One that has come since is the first sign that it is back.
            if waiting := self._waiting_on(name, opened_before=outage.since + SILENCE):
                self._journal.append(None, e.Flagged(MISSED + name, True))
                notices.say(wording.silent(name, waiting, now))
                self.missed.add(name)
        elif name in self.missed and name in self._remote.current:
            self.forget(name)
            notices.say(wording.back(name, self._waiting_on(name), now), quiet=True)

    def _waiting_on(self, name: str, opened_before: float = math.inf) -> list[Mention]:
        prompts = (p for p in self._journal.live_on(name) if p.opened < opened_before)
        return [texts.mention(self._journal, prompt) for prompt in prompts if prompt.is_waiting]

    def _is_news(self, what: tuple[str, Trouble] | None, now: float) -> bool:
        if is_news := now >= self._told.get(what, -math.inf) + RETELLING:
            self._told[what] = now
        return is_news
