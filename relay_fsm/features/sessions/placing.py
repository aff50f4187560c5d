"""Placing an order, or refusing it: from the owner's words, or on a joined machine from the hub."""

import os
from collections.abc import Mapping, Sequence

from relay_fsm.core.prompt import on_machine
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal, Writer
from . import listing, orders, projects, rules, store, wording
from .driver import Driver
from .machines import Change, Ordered, OrderMoved, Phase, Session, SessionChanged, Stage, Step, Verb
from .rules import Refusal
from .store import Details


class Placing:
    """Each method returns the order's id, or raises Refusal with nothing recorded.

    What only another machine can judge is left to that machine.
    """

    def __init__(self, journal: Journal, drivers: Mapping[str, Driver]) -> None:
        self.projects: Sequence[str] = ()
        self._journal = journal
        self._drivers = drivers

    def steer(self, writer: Writer, verb: Verb, session: Session, details: Details) -> int:
        names = rules.names(listing.live(self._journal, self._drivers, writer.now))
        name = names.get(session.id, session.project)
        if verb is Verb.TELL and not session.listens:
            raise Refusal(wording.not_listening(name, session.is_headless))
        if verb is Verb.STOP and not session.machine:
            self._hold(writer, session, name)
        return place(writer, Ordered(verb, session.id), _for(details, name, session.machine))

    def new(self, writer: Writer, project: str, details: Details, machine: str = "") -> int:
        if machine:
            name = on_machine(machine, rules.one_word(project))
            return place(writer, Ordered(Verb.NEW), _for(details, name, machine, project))
        if not self.projects:
            raise Refusal(wording.NO_PROJECTS)
        folders = projects.find(project, self.projects)
        if len(folders) != 1:
            raise Refusal(wording.which_project([n for n, _ in projects.choices(self.projects)]))
        name = rules.one_word(os.path.basename(folders[0]))
        return place(writer, Ordered(Verb.NEW), _for(details, name, folder=folders[0]))

    def resume(self, writer: Writer, session: Session, name: str, details: Details) -> int:
        if session not in self.resumable():
            is_open = session.phase is not Phase.CLOSED
            raise Refusal(wording.still_open(name) if is_open else wording.not_resumable(name))
        return place(writer, Ordered(Verb.RESUME, session.id), _for(details, name, session.machine))

    def resumable(self) -> list[Session]:
        under_way = {order.session for order in store.untold(self._journal) if not order.is_over}
        return [
            session
            for session in store.lately_closed(self._journal)
            if session.id not in under_way
            and (session.machine or projects.allows(self.projects, session.folder))
        ]

    def _hold(self, writer: Writer, session: Session, name: str) -> None:
        """From this commit on, no tool starts."""
        driver = self._drivers[session.client]
        look = driver.look(session)
        notes = store.notes_for(self._journal, session.id)
        # Only its client can say that it is idle, and it is not if it is about to be woken.
        is_waking = notes or not store.may_wake(self._journal, session, writer.now)
        if session.phase is Phase.STOPPING:
            is_blocked = bool(look and look.phase is Phase.BLOCKED)
            raise Refusal(wording.stopping(name, driver.traits, is_blocked))
        if look and look.phase is Phase.IDLE and not is_waking:
            raise Refusal(wording.at_rest(name))
        for order in notes:
            if order.stage is not Stage.RUNNING:  # which is too late to take back
                store.end(writer, order.id, Step.FAILED, wording.OVERTAKEN)
        store.stop_marker(self._journal.home, session.id).touch(mode=0o600)
        writer.append(None, SessionChanged(session.id, Change.STOP_ASKED))
        orders.deny(writer, self._journal, {session.id})


def place(writer: Writer, ordered: Ordered, details: Details) -> int:
    order = writer.append(None, ordered) or 0
    writer.attach(order, Slot.REQUEST, details)
    if not details["files"]:
        writer.append(None, OrderMoved(order, Step.FETCHED))
    return order


def _for(details: Details, name: str, machine: str = "", folder: str = "") -> Details:
    return {**details, "name": name, "machine": machine, "folder": folder}
