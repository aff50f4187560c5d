"""A request that the terminal shows too. The first answer wins, and the server does not say whose.

So ours counts only if the request closed after it was sent, and what followed agrees with it.
"""

import threading
import time
from collections.abc import Callable

from relay_fsm.core import events as e
from relay_fsm.core.prompt import Answer, Verdict
from .server import REPLY_TIME, Json, Refused, Server

# An item that was refused completes within milliseconds. One that runs may take an hour.
REFUSAL_TIME = 1.0

_HAS_OUTCOME = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")


class Dialog:
    def __init__(self, server: Server, message: Json) -> None:
        params = message["params"]
        self.thread, self.turn = params["threadId"], params.get("turnId")
        self.item = params.get("itemId") if message["method"] in _HAS_OUTCOME else None
        self.id: int | str = message["id"]
        self._server = server
        self._closed, self._completed = threading.Event(), threading.Event()
        self._closed_at = 0  # in milliseconds, by the server's word
        self._was_answered = False
        self._status = ""  # of its item; empty if the turn ended without one

    @property
    def is_open(self) -> bool:
        return not self._closed.is_set()

    def close(self, at: int, *, was_answered: bool) -> None:
        if self.is_open:
            self._closed_at, self._was_answered = at, was_answered
            self._closed.set()

    def complete(self, status: str = "") -> None:
        self._status = self._status or status
        self._completed.set()

    def deliver(
        self, reply_to: Callable[[Answer], Json], steer: Callable[[str], None], answer: Answer
    ) -> e.Event:
        if not self.is_open:
            return e.Missed()
        is_whole = True
        if answer.verdict == Verdict.DENY and answer.detail:
            try:
                steer(answer.detail)  # first, so that the model reads it with the denial
            except (Refused, TimeoutError):
                is_whole = False
        reply, sent = reply_to(answer), time.time_ns() // 1_000_000
        try:
            self._server.answer(self.id, reply)
        except Refused:
            return e.Missed()
        if not self._closed.wait(REPLY_TIME):
            return e.Doubted()
        if self._closed_at < sent:
            return e.Missed()
        outcome = self._outcome(answer) if self._was_answered else e.Doubted()
        return e.Doubted() if isinstance(outcome, e.Taken) and not is_whole else outcome

    def _outcome(self, answer: Answer) -> e.Event:
        if self.item is None:
            return e.Taken()
        is_denial = answer.verdict == Verdict.DENY
        if not self._completed.wait(REPLY_TIME if is_denial else REFUSAL_TIME):
            return e.Doubted() if is_denial else e.Taken()
        if not self._status:
            return e.Doubted()
        return e.Taken() if (self._status == "declined") == is_denial else e.Settled(overruled=True)
