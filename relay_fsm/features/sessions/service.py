"""Sessions at the desk: following them, and turning the owner's words into orders."""

import os
from collections.abc import Mapping
from dataclasses import astuple
from functools import partial

from relay_fsm.config import Config
from relay_fsm.core import wording as core_wording
from relay_fsm.core.chat import LARGEST_FILE
from relay_fsm.core.events import Standing
from relay_fsm.core.routing import Remark
from relay_fsm.core.routing.doubts import FRESH
from relay_fsm.desk.features import Feature, Response, Services
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Writer
from . import SessionsConfig, listing, projects, rules, store, wording
from .driver import Driver
from .machines import (
    ORDER,
    SESSION,
    Change,
    Ordered,
    OrderMoved,
    Phase,
    Session,
    SessionChanged,
    Step,
    Verb,
)
from .orders import Orders
from .rules import Call, History, Refusal
from .store import Details


class Steering(Feature):
    def __init__(self, services: Services, config: Config, drivers: Mapping[str, Driver]) -> None:
        SESSION.load()
        ORDER.load()
        self._journal, self._notices = services.journal, services.outbox.notices
        self._chat = services.channel.chat
        self._drivers = drivers
        self._orders = Orders(services, drivers)
        self._seq = -1
        self._live: list[Session] = []  # as of that event
        self.reconfigure(config)

    @property
    def has_deadlines(self) -> bool:
        return self.is_busy

    def reconfigure(self, config: Config) -> None:
        self._projects = SessionsConfig(config).projects

    def responds(self, writer: Writer, remark: Remark) -> Response | None:
        call = rules.call_in(remark.text)
        if call and call.verb is None:
            rows = listing.rows(self._open(writer.now), self._drivers)
            return partial(self._notices.say, wording.sessions(rows, writer.now), quiet=True)
        try:
            is_taken = self._call(writer, call, remark) if call else self._reply(writer, remark)
        except Refusal as refusal:
            return partial(self._notices.notice, str(refusal))
        return partial(self.step, writer.now) if is_taken else None

    def step(self, now: float) -> None:
        self._refresh()
        if news := [n for one in self._live if (n := listing.news_of(one, self._drivers))]:
            with self._journal.write() as writer:
                # Unless a hook has moved the session on since it was looked at.
                for event in news if self._journal.last_seq() == self._seq else []:
                    writer.append(None, event)
            self._refresh()
        if self.is_busy:
            self._orders.step(now)

    def _refresh(self) -> None:
        """Sessions and orders change only by events, so most beats need not read them again."""
        if (seq := self._journal.last_seq()) != self._seq:
            self._live, self.is_busy = store.live(self._journal), bool(store.untold(self._journal))
            self._orders.enforce_stops(self._live)
            self._seq = seq

    def _open(self, now: float) -> list[Session]:
        return listing.live(self._journal, self._drivers, now)

    def _reply(self, writer: Writer, remark: Remark) -> bool:
        """Take a reply to a prompt that is really for its session."""
        prompt = remark.prompt
        if prompt is None or (session := self._session_of(prompt.session, writer.now)) is None:
            return False
        has_notes = bool(store.notes_for(self._journal, session.id))
        history = History(has_notes, self._journal.has_later_prompt(prompt))
        if (verb := rules.verb_for(remark, session, history, writer.now)) is None:
            return False
        self._check(remark, writer.now)
        self._steer(writer, verb, session, remark.text, remark)
        return True

    def _call(self, writer: Writer, call: Call, remark: Remark) -> bool:
        assert call.verb is not None
        self._check(remark, writer.now)
        has_words = bool(call.text or (call.name and remark.reply.files))
        if has_words == (call.verb is Verb.STOP):
            raise Refusal(wording.USAGE[call.verb])
        if call.verb is Verb.NEW:
            self._new(writer, call, remark)
        elif call.verb is Verb.RESUME:
            self._resume(writer, call, remark)
        else:
            session = self._meant(call.name, remark, writer.now)
            self._steer(writer, call.verb, session, call.text, remark)
        return True

    def _meant(self, name: str, remark: Remark, now: float) -> Session:
        """Not one that opened after the command was sent, nor if another is about to."""
        if remark.named and not name and (quoted := self._session_of(remark.named.session, now)):
            return quoted
        sessions = self._open(now)
        session = rules.named(name, sessions)
        starting = (
            store.details(self._journal, order)
            for order in store.untold(self._journal)
            if order.verb in (Verb.NEW, Verb.RESUME) and not order.is_over
        )
        if any(one and one["name"].casefold() == name.casefold() for one in starting):
            raise Refusal(wording.STARTING)
        if session is None or session.opened > now - remark.reply.queued:
            raise Refusal(wording.which(listing.rows(sessions, self._drivers), now))
        return session

    def _check(self, remark: Remark, now: float) -> None:
        reply = remark.reply
        if (age := max(now - reply.written, reply.queued)) > FRESH:
            raise Refusal(core_wording.stale_command(age))
        if reply.has_attachment and not reply.files:
            raise Refusal(core_wording.attachment(self._chat))
        if any(file.size > LARGEST_FILE for file in reply.files):
            raise Refusal(wording.TOO_LARGE)

    def _steer(
        self, writer: Writer, verb: Verb, session: Session, text: str, remark: Remark
    ) -> None:
        name = rules.names(self._open(writer.now)).get(session.id, session.project)
        if verb is Verb.TELL and not session.listens:
            raise Refusal(wording.not_listening(name, session.is_headless))
        if verb is Verb.STOP:
            self._hold(writer, session, name)
        self._order(writer, Ordered(verb, session.id), name, text, remark)

    def _hold(self, writer: Writer, session: Session, name: str) -> None:
        """From this commit on, no tool starts."""
        look = self._drivers[session.client].look(session)
        notes = store.notes_for(self._journal, session.id)
        # Only its client can say that it is idle, and it is not if it is about to be woken.
        is_waking = notes or not store.may_wake(self._journal, session, writer.now)
        if session.phase is Phase.STOPPING:
            raise Refusal(wording.stopping(name, bool(look and look.phase is Phase.BLOCKED)))
        if look and look.phase is Phase.IDLE and not is_waking:
            raise Refusal(wording.at_rest(name))
        for order in notes:
            self._orders.fail(writer, order, wording.OVERTAKEN)
        store.stop_marker(self._journal.home, session.id).touch(mode=0o600)
        writer.append(None, SessionChanged(session.id, Change.STOP_ASKED))
        self._orders.deny(writer, {session.id})

    def _new(self, writer: Writer, call: Call, remark: Remark) -> None:
        if not self._projects:
            raise Refusal(wording.NO_PROJECTS)
        folders = projects.find(call.name, self._projects)
        if len(folders) != 1:
            raise Refusal(wording.which_project([n for n, _ in projects.choices(self._projects)]))
        name = rules.one_word(os.path.basename(folders[0]))
        self._order(writer, Ordered(Verb.NEW), name, call.text, remark, folders[0])

    def _resume(self, writer: Writer, call: Call, remark: Remark) -> None:
        if not self._projects:
            raise Refusal(wording.NO_PROJECTS)
        under_way = {order.session for order in store.untold(self._journal)}
        closed = [
            session
            for session in store.lately_closed(self._journal)
            if session.id not in under_way and projects.allows(self._projects, session.folder)
        ]
        known = closed + self._open(writer.now)  # or an old one could pass for one that is stopping
        if (session := rules.named(call.name, known)) is None:
            rows = listing.rows(known, self._drivers)[: len(closed)]
            raise Refusal(wording.which(rows, writer.now, is_closed=True))
        name = rules.names(known)[session.id]
        if session not in closed:
            raise Refusal(wording.still_open(name))
        self._order(writer, Ordered(Verb.RESUME, session.id), name, call.text, remark)

    def _session_of(self, session_id: str, now: float) -> Session | None:
        session = store.session(self._journal, session_id)
        return session and listing.as_it_is(session, self._drivers, now)

    def _order(
        self,
        writer: Writer,
        ordered: Ordered,
        name: str,
        text: str,
        remark: Remark,
        folder: str = "",
    ) -> None:
        prompt = remark.named or remark.prompt
        files = [] if ordered.verb is Verb.STOP else list(map(astuple, remark.reply.files))
        # Its receipt will bear the turn's tag, which must not come before the turn does.
        is_a_seen_turn = prompt and prompt.standing is Standing.AFTER_TURN and prompt.sent
        is_its_own = prompt and prompt.session == ordered.session
        turn = prompt.id if prompt and is_a_seen_turn and is_its_own else None
        details: Details = {
            "name": name,
            "text": text,
            "files": files,
            "folder": folder,
            "turn": turn,
        }
        order = writer.append(None, ordered) or 0
        writer.attach(order, Slot.REQUEST, details)
        if not files:
            writer.append(None, OrderMoved(order, Step.FETCHED))
