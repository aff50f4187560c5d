"""Following the server's threads, over one connection, and telling an attendant of them.

Every client hears of a thread's status, but only a subscriber hears the rest. A subscriber also
keeps the thread alive after its terminal has closed, so this subscribes only while it is active.
Request ids start again with each server, so nothing here outlives the connection.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty

from relay_fsm.adapters.clients.attendant import Attendant
from relay_fsm.adapters.clients.conversation import Asked
from relay_fsm.core import events as e
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.features.sessions.driver import SessionError
from relay_fsm.home import Home
from . import NAME, TITLE, requests, turns
from .dialog import Dialog
from .server import Json, Refused, Server
from .thread import Thread

BEAT = 2.0
IMPLEMENT = "Implement the plan."

_PLAN, _UNSEEN = "plan", "unseen"  # with a thread's id, the keys of dialogs that have no request


class Follower:
    def __init__(self, home: Home, server: Server, since: float) -> None:
        self._server = server
        self._since = since  # anything older is history, and no news
        self._attendant = Attendant(home, NAME, TITLE, self)
        self._threads: dict[str, Thread | None] = {}  # None for one of Codex's own errands
        self._dialogs: dict[int | str, Dialog] = {}  # by request, until its turn ends

    def run(self, is_wanted: Callable[[], bool]) -> bool:
        """Until the server goes, or this is not wanted. False if the server would not have it."""
        with self._attendant, self._attendant.guarded(NAME):
            self._server.greet()
            for thread_id in self._server.call("thread/loaded/list")["data"]:
                with self._attendant.guarded(NAME):
                    self._thread(thread_id)
            while is_wanted() and self._listen(time.monotonic() + BEAT):
                for thread in filter(None, self._threads.values()):
                    with self._attendant.guarded(NAME):
                        self._tidy(thread)
            return True
        return False

    # For the attendant, on its threads.

    def tell(self, session: str, text: str) -> None:
        turns.start(self._server, session, text)

    def interrupt(self, session: str) -> None:
        for thread in filter(None, list(self._threads.values())):
            if thread.session == session:
                turns.interrupt(self._server, thread.id)
        self._attendant.withdraw((_PLAN, session))

    def _steer(self, thread: Thread, turn: str, text: str) -> None:
        if thread.is_main:
            self._attendant.expect(thread.id, text)
        turns.steer(self._server, thread.id, turn, text)

    def _answer_plan(self, thread: str, turn: str, answer: Answer) -> e.Event:
        try:
            if turns.latest(self._server, thread) != turn:
                return e.Missed()
            if answer.verdict == Verdict.APPROVE:
                self._attendant.expect(thread, IMPLEMENT)
                turns.implement(self._server, thread, IMPLEMENT)
            elif answer.detail:
                self._attendant.expect(thread, answer.detail)
                turns.start(self._server, thread, answer.detail)
        except (Refused, SessionError):
            return e.Missed()
        self._attendant.withdraw((_PLAN, thread))
        return e.Taken()

    # What the server says.

    def _listen(self, until: float) -> bool:
        """Return whether the server is still there."""
        with suppress(Empty):
            while message := self._server.inbox.get(timeout=max(0, until - time.monotonic())):
                with self._attendant.guarded(NAME):
                    self._hear(message)
            return False
        return True

    def _hear(self, message: Json) -> None:
        method, params = message["method"], message.get("params") or {}
        if method == "thread/started":
            self._meet(params["thread"])
        elif method == "thread/closed" or params.get("status") == {"type": "notLoaded"}:
            self._forget(params["threadId"])
        elif "id" in message and method not in requests.UNSEEN:
            self._ask(message)
        elif method == "thread/status/changed":
            if thread := self._thread(params["threadId"]):
                self._set_status(thread, params["status"])
        elif thread := self._threads.get(params.get("threadId", "")):
            at = message.get("emittedAtMs") or time.time_ns() // 1_000_000
            self._note(thread, method, params, at)

    def _note(self, thread: Thread, method: str, params: Json, at: int) -> None:
        match method:
            case "serverRequest/resolved" if dialog := self._dialogs.get(params["requestId"]):
                dialog.close(at, was_answered=True)
                self._attendant.withdraw(dialog)
            case "thread/name/updated":
                self._attendant.name(thread.id, params.get("threadName") or "")
            case "turn/started":
                self._begin_turn(thread, params["turn"]["id"])
            case "item/started" if params["item"]["type"] == "fileChange":
                thread.patches[params["item"]["id"]] = params["item"]["changes"]
            case "item/fileChange/patchUpdated":
                thread.patches[params["itemId"]] = params["changes"]
            case "item/completed":
                self._complete(thread, params["item"])
            case "turn/completed":
                self._end_turn(thread, params["turn"], at)

    # Threads.

    def _thread(self, thread_id: str) -> Thread | None:
        if thread_id not in self._threads:
            with suppress(Refused):  # it has gone already
                self._meet(self._server.call("thread/read", threadId=thread_id)["thread"])
        return self._threads.get(thread_id)

    def _meet(self, found: Json) -> None:
        thread_id, parent_id = found["id"], found.get("parentThreadId")
        if thread_id in self._threads or found["status"]["type"] == "notLoaded":
            return
        parent = self._thread(parent_id) if parent_id else None
        if found.get("ephemeral") or (parent_id and not parent):
            self._threads[thread_id] = None
            return
        session, folder = (parent.session, parent.folder) if parent else (thread_id, found["cwd"])
        thread = Thread(thread_id, session, folder, found.get("agentRole") or "")
        if thread.is_main:
            # The terminal's other way to implement a plan is in a new thread, and it says nothing.
            for other in filter(None, self._threads.values()):
                if other.folder == folder and not found.get("preview"):
                    self._attendant.withdraw((_PLAN, other.id))
            self._attendant.open(thread_id, folder)
            self._attendant.name(thread_id, found.get("name") or "")
        self._threads[thread_id] = thread
        self._set_status(thread, found["status"])

    def _forget(self, thread_id: str) -> None:
        self._threads.pop(thread_id, None)
        self._attendant.close(thread_id)
        self._end_dialogs(self._dialogs_of(thread_id), at=0)

    def _set_status(self, thread: Thread, status: Json) -> None:
        thread.is_active = status["type"] == "active"
        thread.is_behind |= thread.is_active and not thread.is_subscribed
        if thread.is_main:
            self._attendant.open(thread.id, thread.folder)  # in case that failed before
        self._attendant.report(thread.id, is_working=thread.is_active)
        self._catch_up(thread)
        if status.get("activeFlags") and not thread.is_subscribed:  # it waits, and won't say why
            self._attendant.ask(thread.session, (_UNSEEN, thread.id), Asked())
        else:
            self._attendant.withdraw((_UNSEEN, thread.id))

    def _tidy(self, thread: Thread) -> None:
        if thread.is_active:
            self._catch_up(thread)
        elif thread.is_subscribed and not any(d.is_open for d in self._dialogs_of(thread.id)):
            self._server.call("thread/unsubscribe", threadId=thread.id)
            thread.is_subscribed = False

    def _catch_up(self, thread: Thread) -> None:
        """Subscribe, and read its latest turn. The server then repeats any open request."""
        if not thread.is_behind:
            return
        page = {"limit": 1, "itemsView": "full"}
        try:
            resumed = self._server.call(
                "thread/resume", threadId=thread.id, excludeTurns=True, initialTurnsPage=page
            )
        except Refused:
            return  # as it is until its first prompt has been saved
        thread.is_subscribed, thread.is_behind = True, False
        self._attendant.withdraw((_UNSEEN, thread.id))
        for turn in resumed["initialTurnsPage"]["data"]:
            self._begin_turn(thread, turn["id"])
            for item in turn["items"]:
                if item["type"] == "fileChange" and item["status"] == "inProgress":
                    thread.patches[item["id"]] = item["changes"]
                elif (at := item.get("completedAtMs")) and (
                    item["type"] != "userMessage" or at / 1000 >= self._since
                ):
                    self._complete(thread, item)
            if turn["status"] != "inProgress" and (turn.get("completedAt") or 0) >= self._since:
                self._end_turn(thread, turn, at=0)

    # Turns.

    def _begin_turn(self, thread: Thread, turn: str) -> None:
        if turn != thread.turn:
            thread.turn, thread.words, thread.plan, thread.noted = turn, "", "", set()
            self._attendant.withdraw((_PLAN, thread.id))

    def _complete(self, thread: Thread, item: Json) -> None:
        thread.patches.pop(item["id"], None)
        for dialog in self._dialogs_of(thread.id):
            if dialog.item == item["id"]:
                dialog.complete(item["status"])
        if item["id"] in thread.noted:
            return
        thread.noted.add(item["id"])
        match item["type"]:
            case "userMessage":
                text = "\n".join(part["text"] for part in item["content"] if "text" in part)
                self._attendant.typed(thread.id, text)
            case "agentMessage":
                thread.words = item["text"]
                self._attendant.said(thread.id, thread.words)
            case "plan":
                thread.plan = item["text"]

    def _end_turn(self, thread: Thread, turn: Json, at: int) -> None:
        self._end_dialogs([d for d in self._dialogs_of(thread.id) if d.turn == turn["id"]], at)
        thread.patches.clear()
        if turn["id"] in thread.noted or turn["status"] == "interrupted":
            return
        thread.noted.add(turn["id"])
        if turn["status"] == "failed":
            error = (turn.get("error") or {}).get("message", "")
            self._attendant.finish(thread.id, error, failed=True)
        elif thread.plan:
            deliver = partial(self._answer_plan, thread.id, turn["id"])
            asked = Asked("plan", {"plan": thread.plan, "is_plain": True}, deliver)
            self._attendant.ask(thread.id, (_PLAN, thread.id), asked)
        else:
            self._attendant.finish(thread.id, thread.words)

    # Requests.

    def _ask(self, message: Json) -> None:
        params = message["params"]
        thread = self._thread(params["threadId"])
        if thread is None or message["id"] in self._dialogs:
            return
        dialog = self._dialogs[message["id"]] = Dialog(self._server, message)
        asked = Asked(agent="" if thread.is_main else thread.id, agent_type=thread.role)
        with suppress(requests.NotUnderstood):
            read = requests.read(message["method"], params, thread.folder, thread.patches)
            steer = partial(self._steer, thread, dialog.turn)
            deliver = partial(dialog.deliver, read.reply_to, steer)
            asked = asked._replace(
                kind=read.kind, request=read.request, tool=read.tool, deliver=deliver
            )
        self._attendant.ask(thread.session, dialog, asked)

    def _dialogs_of(self, thread_id: str) -> list[Dialog]:
        return [dialog for dialog in self._dialogs.values() if dialog.thread == thread_id]

    def _end_dialogs(self, dialogs: list[Dialog], at: int) -> None:
        """An interrupted turn ends before its requests are said to, and no answer may follow."""
        for dialog in dialogs:
            dialog.close(at, was_answered=False)
            dialog.complete()
            self._attendant.withdraw(self._dialogs.pop(dialog.id))
