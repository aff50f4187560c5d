"""A stand-in for Codex's background server. What it sends, and when, follows version 0.177.4.

As there, only a thread's subscriber hears its turns, the first answer wins, and an error denies.
"""

import itertools
import json
import threading
import time
from contextlib import suppress
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import unix_serve

from tests.support.waiting import wait_until

THREAD = "01a2cfc7-6727-7e23-ab8c-5d0c9e8ad863"


def recorded(name, project="/home/user/project", **changes):
    """A request of the real server's."""
    text = Path(__file__).with_name("recorded").joinpath(f"{name}.json").read_text()
    message = json.loads(text.replace("/home/user/project", str(project)))
    return {**message, "params": message["params"] | changes}


def now():
    return time.time_ns() // 1_000_000


class Standin:
    def __init__(self, socket, project):
        self.project = project
        self.calls = []  # each method, with its parameters
        self.replies = []  # to its requests, whether or not they were in time
        self.refused = set()  # methods
        self.subscribed = set()
        self.on_reply = self.resolve
        self._socket = socket
        self._threads, self._pending, self._clients = {}, {}, []
        self._ids = itertools.count()
        self.lock = threading.RLock()
        self._server = unix_serve(self._serve, str(socket))
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        for client in self._clients:
            client.close()
        self._server.shutdown()
        self._socket.unlink(missing_ok=True)

    def called(self, method):
        return [params for name, params in self.calls if name == method]

    def wait_for_call(self, method):
        return wait_until(lambda: self.called(method), method)[-1]

    @property
    def results(self):
        return [reply["result"] for reply in self.replies]

    # What happens at the computer.

    def start_thread(self, thread=THREAD, **fields):
        with self.lock:
            idle = {"type": "idle"}
            self._threads[thread] = {"id": thread, "cwd": str(self.project), "status": idle}
            self._threads[thread] |= {"model": "scripted", "turns": [], **fields}
            self._notify("thread/started", thread=self._threads[thread])

    def close_thread(self, thread=THREAD):
        with self.lock:
            self._set_status(thread, "notLoaded")
            self._notify("thread/closed", threadId=self._threads.pop(thread)["id"])

    def begin(self, text="Go", thread=THREAD):
        with self.lock:
            turns = self._threads[thread]["turns"]
            turns.append(turn := {"id": f"turn-{len(turns)}", "status": "inProgress", "items": []})
            self._set_status(thread, "active")
            self._tell(thread, "turn/started", turn=turn)
            self.item(thread, type="userMessage", content=[{"type": "text", "text": text}])

    def item(self, thread=THREAD, **item):
        with self.lock:
            items = self._turn(thread)["items"]
            is_done = item.get("status") != "inProgress"
            item = {"id": f"item-{len(items)}", "completedAtMs": now() if is_done else None, **item}
            items.append(item)
            self._tell(thread, "item/completed" if is_done else "item/started", item=item)

    def ask(self, name, thread=THREAD, method=None, files=None, **changes):
        with self.lock:
            request_id = next(self._ids)
            ids = {"threadId": thread, "turnId": self._turn(thread)["id"]}
            request = recorded(name, self.project, **ids, **changes) | {"id": request_id}
            request["method"] = method or request["method"]
            if "itemId" in request["params"]:
                request["params"]["itemId"] = item = f"call-{request_id}"
            if files:
                self.item(thread, type="fileChange", id=item, changes=files, status="inProgress")
            self._pending[request_id] = request
            self._set_status(thread, "active", activeFlags=["waitingOnApproval"])
            if thread in self.subscribed:
                self._send(request)
            return request_id

    def resolve(self, request_id, status="completed", earlier_by=0):
        """`status` is its item's, or None for one that runs on."""
        with self.lock:
            params = self._pending.pop(request_id)["params"]
            thread = params["threadId"]
            self._tell(thread, "serverRequest/resolved", earlier_by, requestId=request_id)
            if status and "itemId" in params:
                self.item(thread, type="commandExecution", id=params["itemId"], status=status)

    def end(self, words="", thread=THREAD, status="completed", error=None):
        with self.lock:
            if words:
                self.item(thread, type="agentMessage", text=words)
            turn = self._turn(thread)
            turn |= {"status": status, "error": error, "completedAt": int(time.time())}
            self._set_status(thread, "systemError" if error else "idle")
            self._tell(thread, "turn/completed", turn=turn)
            for request in self._open_requests(thread):  # after the turn, as in the real one
                self.resolve(request["id"], status=None)

    def send_raw(self, text):
        self._clients[-1].send(text)

    # The protocol.

    def _serve(self, client):
        with self.lock:
            self._clients.append(client)
            self.subscribed.clear()
        with suppress(ConnectionClosed):
            for text in client:
                with self.lock:
                    self._receive(json.loads(text))

    def _receive(self, message):
        if "method" not in message:
            self.replies.append(message)
            is_denial = "error" in message or "decline" in message["result"].values()
            if message["id"] in self._pending:
                self.on_reply(message["id"], "declined" if is_denial else "completed")
        elif "id" in message:
            method, params = message["method"], message["params"]
            self.calls.append((method, params))
            result = None if method in self.refused else self._result(method, params)
            refusal = {"error": {"code": -32600, "message": "refused"}}
            self._send({"id": message["id"], **(refusal if result is None else {"result": result})})
            if method == "thread/resume" and result:
                for request in self._open_requests(params["threadId"]):
                    self._send(request)

    def _result(self, method, params):
        thread_id = params.get("threadId")
        thread = self._threads.get(thread_id)
        is_active = thread and thread["status"]["type"] == "active"
        match method:
            case "initialize":
                pass
            case "thread/loaded/list":
                return {"data": list(self._threads)}
            case "thread/read" if thread:
                return {"thread": thread}
            case "thread/resume" if thread and thread["turns"]:
                self.subscribed.add(thread_id)
                return {"thread": thread, "initialTurnsPage": {"data": thread["turns"][-1:]}}
            case "thread/turns/list" if thread:
                return {"data": thread["turns"][-1:]}
            case "thread/unsubscribe":
                self.subscribed.discard(thread_id)
            case "turn/start" | "turn/steer" if is_active:
                self.item(thread_id, type="userMessage", content=params["input"])
            case "turn/start" if thread:
                self.begin(params["input"][0]["text"], thread_id)
            case "turn/interrupt" if is_active:
                self.end(thread=thread_id, status="interrupted")
            case _:
                return None
        return {}

    def _open_requests(self, thread):
        return [one for one in self._pending.values() if one["params"]["threadId"] == thread]

    def _turn(self, thread):
        return self._threads[thread]["turns"][-1]

    def _set_status(self, thread, kind, **more):
        self._threads[thread]["status"] = status = {"type": kind, **more}
        self._notify("thread/status/changed", threadId=thread, status=status)

    def _tell(self, thread, method, earlier_by=0, **params):
        if thread in self.subscribed:
            self._notify(method, earlier_by, threadId=thread, **params)

    def _notify(self, method, earlier_by=0, **params):
        self._send({"method": method, "params": params, "emittedAtMs": now() - earlier_by})

    def _send(self, message):
        for client in self._clients:
            with suppress(ConnectionClosed):
                client.send(json.dumps(message))
