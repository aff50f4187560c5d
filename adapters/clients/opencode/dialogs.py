"""OpenCode's open permissions and questions, and the race to answer each."""

import json
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from relay_fsm.adapters.clients.attendant import Attendant
from relay_fsm.adapters.clients.conversation import Asked
from relay_fsm.core import events as e
from relay_fsm.core.prompt import LARGEST_REQUEST, Answer, Verdict
from . import requests
from .link import Json
from .messages import Call
from .server import ServerError
from .session import Session

NEWS_TIME = 1.0  # for word of the reply that won

_LAPSED = e.Quieted(e.Why.VANISHED)


class Dialog:
    def __init__(self, session: Session, kind: str, asked: Json) -> None:
        self.session, self.kind, self.asked = session, kind, asked
        self.id: str = asked["id"]
        self.call: Call | None = None
        self.winner: Future[Json | None] = Future()  # None if nobody answered it


class Dialogs:
    def __init__(self, attendant: Attendant) -> None:
        self._attendant = attendant
        self._open: dict[str, Dialog] = {}
        self._lock = threading.RLock()

    def open(self, dialog: Dialog) -> None:
        with self._lock:
            if dialog.id not in self._open:
                is_alone = (dialog.session, dialog.kind) not in (
                    (other.session, other.kind) for other in self._open.values()
                )
                self._open[dialog.id] = dialog
                self._ask(dialog, is_alone)

    def answered(self, reply: Json) -> None:
        with self._lock:
            if dialog := self._open.get(reply["requestID"]):
                # Rejecting one permission rejects all of its session's.
                is_swept = dialog.session.is_refused and reply.get("reply") == "reject"
                self._close(dialog, None if is_swept else reply)

    def abandon(self, session: Session) -> None:
        """Its turn is over. OpenCode keeps the requests open, and would still run their tools."""
        with self._lock:
            for dialog in [one for one in self._open.values() if one.session is session]:
                self._close(dialog, None)

    def _close(self, dialog: Dialog, winner: Json | None) -> None:
        del self._open[dialog.id]
        dialog.winner.set_result(winner)
        if winner is None:
            self._attendant.withdraw(dialog.id, _LAPSED)
        else:
            self._attendant.withdraw(dialog.id)

    def _ask(self, dialog: Dialog, is_alone: bool) -> None:
        session, asked = dialog.session, Asked()
        with self._attendant.guarded(dialog.kind):
            request = _request_of(dialog, is_alone)
            tool = dialog.asked.get("permission", dialog.kind)
            asked = Asked(dialog.kind, request, partial(self._deliver, dialog), tool)
        if session.is_subagent:
            asked = asked._replace(agent=session.id, agent_type=session.agent_type)
        self._attendant.ask(session.root.id, dialog.id, asked)

    def _deliver(self, dialog: Dialog, answer: Answer) -> e.Event:
        session, reply = dialog.session, requests.reply_for(answer)
        try:
            if not session.server.is_working(session.id):  # word of an abort may be on its way
                return _lost(dialog, reply)
            if answer.verdict == Verdict.ALWAYS and _has_company(dialog):
                self._ask_without_always(dialog)
                return e.Missed()
        except ServerError:
            return e.Missed()
        is_refusal = answer.verdict == Verdict.DENY
        session.is_refused |= is_refusal  # first, since its effects come before the response
        status, body = session.server.reply(dialog.kind, dialog.id, reply)
        if status == 200 and body is True:
            return e.Taken()
        if not 400 <= status < 500:
            return e.Doubted()
        session.is_refused &= not is_refusal
        return _lost(dialog, reply)

    def _ask_without_always(self, dialog: Dialog) -> None:
        with self._lock:
            if dialog.id in self._open:
                self._attendant.withdraw(dialog.id)
                self._ask(dialog, is_alone=False)


def _request_of(dialog: Dialog, is_alone: bool) -> object:
    asked = dialog.asked
    request: object
    if dialog.kind == "question":
        request = requests.for_question(asked)
    elif asked.get("tool") and dialog.call is None:
        raise ValueError("its call is unknown")
    else:
        folder = dialog.session.server.folder
        request = requests.for_permission(asked, dialog.call, folder, is_alone=is_alone)
    if len(json.dumps(request)) > LARGEST_REQUEST:
        raise ValueError("it is too large")
    return request


def _has_company(dialog: Dialog) -> bool:
    """An `always` also allows each of the session's other requests that the rules then cover."""
    waiting = dialog.session.server.waiting(dialog.kind, {dialog.session.id})
    return dialog.id in waiting and len(waiting) > 1


def _lost(dialog: Dialog, reply: Json) -> e.Event:
    with suppress(TimeoutError):
        if (winner := dialog.winner.result(NEWS_TIME)) and requests.differs(reply, winner):
            return e.Settled(overruled=True)
    return e.Missed()
