"""Sessions at the desk: following them, and turning the owner's words into orders."""

from collections import ChainMap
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
from relay_fsm.journal.store import Writer
from . import SessionsConfig, listing, projects, rules, store, wording
from .driver import Driver
from .listing import Row
from .machines import ORDER, SESSION, Session, Verb
from .orders import Orders
from .placing import Placing
from .rules import Call, History, Refusal
from .store import Details


class Steering(Feature):
    def __init__(self, services: Services, config: Config, drivers: Mapping[str, Driver]) -> None:
        SESSION.load()
        ORDER.load()
        self._journal, self._notices = services.journal, services.outbox.notices
        self._chat = services.channel.chat
        self._drivers = drivers
        self._remote = services.remote
        self._placing = Placing(services.journal, drivers)
        self._orders = Orders(services, drivers)
        self._seq = -1
        self._live: list[Session] = []  # as of that event
        self.reconfigure(config)

    @property
    def has_deadlines(self) -> bool:
        return self.is_busy

    def reconfigure(self, config: Config) -> None:
        self._placing.projects = SessionsConfig(config).projects

    def responds(self, writer: Writer, remark: Remark) -> Response | None:
        call = rules.call_in(remark.text)
        if call and call.verb is None:
            rows = self._rows(self._open(writer.now))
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
        self._machine_in(name)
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
            raise Refusal(wording.which(self._rows(sessions), now))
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
        self._placing.steer(writer, verb, session, _details(verb, session.id, text, remark))

    def _new(self, writer: Writer, call: Call, remark: Remark) -> None:
        machine, project = self._machine_in(call.name)
        is_unknown = ":" in project and not projects.find(project, self._placing.projects)
        if is_unknown and self._remote.names and not machine:
            raise Refusal(wording.which_machine(sorted(self._remote.names)))
        self._placing.new(writer, project, _details(Verb.NEW, None, call.text, remark), machine)

    def _resume(self, writer: Writer, call: Call, remark: Remark) -> None:
        machine, _ = self._machine_in(call.name)
        if not (machine or self._placing.projects):
            raise Refusal(wording.NO_PROJECTS)
        closed = self._placing.resumable()
        known = closed + self._open(writer.now)  # or an old one could pass for one that is stopping
        if (session := rules.named(call.name, known)) is None:
            raise Refusal(wording.which(self._rows(known)[: len(closed)], writer.now, True))
        details = _details(Verb.RESUME, session.id, call.text, remark)
        self._placing.resume(writer, session, rules.names(known)[session.id], details)

    def _machine_in(self, name: str) -> tuple[str, str]:
        """The joined machine that a name begins with, if any, and the rest of it."""
        machine, colon, rest = name.partition(":")
        if not (colon and (machine := machine.casefold()) in self._remote.names):
            return "", name
        if machine in self._remote.silent:
            raise Refusal(core_wording.out_of_reach(machine))
        return machine, rest

    def _rows(self, sessions: list[Session]) -> list[Row]:
        return listing.rows(sessions, self._drivers, ChainMap(*self._remote.latest_words.values()))

    def _session_of(self, session_id: str, now: float) -> Session | None:
        session = store.session(self._journal, session_id)
        return session and listing.as_it_is(session, self._drivers, now)


def _details(verb: Verb, session_id: str | None, text: str, remark: Remark) -> Details:
    prompt = remark.named or remark.prompt
    files = [] if verb is Verb.STOP else list(map(astuple, remark.reply.files))
    # Its receipt will bear the turn's tag, which must not come before the turn does.
    is_a_seen_turn = prompt and prompt.standing is Standing.AFTER_TURN and prompt.sent
    turn = prompt.id if prompt and is_a_seen_turn and prompt.session == session_id else None
    return {"name": "", "text": text, "files": files, "folder": "", "turn": turn}
