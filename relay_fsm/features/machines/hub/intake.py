"""Recording at the hub what a machine says. None of it is trusted.

Every id that it gives is taken for one of its own.
"""

from collections.abc import Sequence

from relay_fsm.core import events as e
from relay_fsm.core.events import Why
from relay_fsm.core.prompt import Prompt, on_machine
from relay_fsm.desk.features import Services
from relay_fsm.features.machines import mirror, switches, wording
from relay_fsm.features.machines.line import latest_time
from relay_fsm.features.machines.messages import Notification, Report, Stamp, Up
from relay_fsm.features.machines.wording import Trouble
from relay_fsm.journal import requests
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer
from . import steering
from .guest import NOTIFICATIONS_A_MINUTE, Guest

MOST_LIVE = 200  # prompts

UNREADABLE = e.Failed(Why.ERROR, "UnreadableRequest")

Requested = dict[int, int | str]  # by a notification's id, the hub's request or why there is none


class Intake:
    def __init__(self, services: Services, guest: Guest) -> None:
        self._journal, self._remote = services.journal, services.remote
        self._guest, self._name = guest, guest.name

    def record(self, said: Up, stamp: Stamp) -> Requested:
        if not said.has_news:
            return {}
        journal, name = self._journal, self._name
        # It says all of this again to a hub that has lost power.
        with journal.write(durable=False) as writer:
            its_time = latest_time(stamp, writer.now)
            if said.sessions is not None:
                steering.follow(writer, journal, name, said.sessions, writer.now - stamp.time)
                self._remote.latest_words[name] = steering.words_in(name, said.sessions)
            steering.conclude(writer, journal, name, said.outcomes)
            for report in said.reports:
                self._copy(writer, report)
            for its_id in said.unknown:
                if copy := journal.prompt(mirror.at_hub(name, its_id)):
                    for event in mirror.after_loss(copy, Why.VANISHED):
                        writer.append(copy.id, event)
            if said.away:
                switches.take_move(writer, journal, said.away, its_time)
            requested = self._notify(writer, said.notifications, its_time)
        for _ in writer.appended:
            self._guest.events.spend(writer.now)
        return requested

    def _copy(self, writer: Writer, report: Report) -> None:
        journal, hub_id = self._journal, mirror.at_hub(self._name, report.id)
        if journal.prompt(hub_id) is None:
            if not report.is_over and journal.count_live_on(self._name) >= MOST_LIVE:
                self._guest.note(Trouble.NOISY, writer.now)
                return
            writer.open(hub_id, mirror.opened(self._name, report.opening), {})
        dispatch = mirror.dispatched(self._name, report)
        if dispatch is not None and writer.append(hub_id, dispatch) and report.ending is None:
            self._guest.queue(hub_id, writer.now)
        if report.needs_alert and not (report.is_over or hub_id in self._remote.alerts):
            self._guest.queue(hub_id, writer.now)
            self._remote.alerts.add(hub_id)
        if copy := journal.prompt(hub_id):
            self._keep_text(writer, copy, report)
            for event in mirror.after_report(copy, report):
                writer.append(hub_id, event)

    def _keep_text(self, writer: Writer, copy: Prompt, report: Report) -> None:
        """Only once, so that what is answered is what was shown."""
        is_needed = copy.is_waiting or copy.id in self._remote.alerts
        if not is_needed or copy.is_shown or self._journal.stored_length(copy.id, Slot.REQUEST):
            return
        if texts := mirror.texts_in(report):
            for slot, value in zip((Slot.REQUEST, Slot.CONTEXT), texts, strict=True):
                writer.keep(copy.id, slot, value)
        elif copy.is_waiting and report.ending is None:
            writer.append(copy.id, UNREADABLE)

    def _notify(self, writer: Writer, given: Sequence[Notification], its_time: float) -> Requested:
        requested: Requested = {}
        for one in given:
            if its_time >= one.until:
                requested[one.id] = requests.NOT_DONE
            elif not self._guest.notifications.spend(writer.now):
                requested[one.id] = wording.TOO_MANY.format(NOTIFICATIONS_A_MINUTE)
            else:
                fields = {"text": one.text, "project": on_machine(self._name, one.project)}
                requested[one.id] = requests.make(writer, requests.NOTIFY, fields)
        return requested
