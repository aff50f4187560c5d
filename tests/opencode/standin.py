"""Plays OpenCode and its plugin for the relay's process, with events recorded from the real one."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from tests.support.waiting import PATIENCE, wait_until

MAIN = "ses_d3033513affevw3PNJC5YtPKw5"
MODEL = {"providerID": "scripted", "modelID": "scripted"}
ABORTED = {"name": "MessageAbortedError", "data": {"message": "Aborted"}}


def recorded(name):
    return json.loads((Path(__file__).parent / f"events/{name}.json").read_text())["properties"]


def text_part(text):
    return {"type": "text", "text": text}


class Standin:
    def __init__(self, relay, *arguments):
        self.project = relay.folder / "project"
        self.project.mkdir(exist_ok=True)
        self.posts = []  # each URL and body
        self.before_reply = None  # may return a status and body in place of the server's
        self.sessions = {MAIN: {"id": MAIN, "title": "New session - 2027-01-02T14:52:27.072Z"}}
        self.pending, self.working, self.messages = {}, set(), {}
        self._ids = count(1)
        self.lock = threading.RLock()  # held while the server answers a call
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-m", "relay_fsm.adapters.clients.opencode", *arguments],
            env=relay.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def close(self):
        """As when OpenCode quits or is killed."""
        with self.lock, suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait(PATIENCE)
        self._server.join()

    def write(self, line):
        with self.lock, suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def emit(self, kind, session=MAIN, **fields):
        properties = fields | {"sessionID": session}
        event = {"folder": str(self.project), "type": kind, "properties": properties}
        self.write(json.dumps(event).encode())

    def posted(self, ending):
        """The body of the first post to such a URL."""
        found = wait_until(lambda: [b for url, b in self.posts if url.endswith(ending)], ending)
        return found[0]

    # What happens in a session.

    def prompt(self, text="Make it", agent="build", session=MAIN, model=MODEL):
        parts = [text_part(text)]
        info = self._store(session, parts, role="user", agent=agent, model=model)
        self._prompt = info["id"]
        self.emit("chat.message", session, message=info, parts=parts)
        self.step(session)

    def step(self, session=MAIN):
        self.working.add(session)
        self.emit("session.status", session, status={"type": "busy"})

    def subagent(self):
        info = recorded("session.created.subagent")["info"]
        self.sessions[info["id"]] = info
        self.prompt("Do the sub job", "general", info["id"])
        return info["id"]

    def ask(self, kind, fields, tool, arguments, session=MAIN, words=""):
        state = {"status": "running", "input": arguments}
        parts = [text_part(words), {"type": "tool", "tool": tool, "callID": "call", "state": state}]
        message = self._store(session, parts, finish="tool-calls")["id"]
        request = f"{kind[:3]}_{next(self._ids)}"
        fields = fields | {"id": request, "tool": {"messageID": message, "callID": "call"}}
        self.pending[request] = fields | {"sessionID": session, "kind": kind}
        self.emit(f"{kind}.asked", session, **fields)
        return request

    def bash(self, command="touch made.txt", session=MAIN, words="", **arguments):
        fields = {"patterns": [command], "metadata": {"command": command}}
        fields = recorded("permission.asked.bash") | fields
        return self.ask(
            "permission", fields, "bash", {"command": command, **arguments}, session, words
        )

    def edit(self, tool="edit", **metadata):
        fields = recorded("permission.asked.edit")
        fields["metadata"] |= metadata
        return self.ask("permission", fields, tool, {})

    def question(self, **changes):
        questions = [one | changes for one in recorded("question.asked")["questions"]]
        return self.ask("question", {"questions": questions}, "question", {})

    def settle(self, request, **reply):
        """As at the dialog. A rejection takes the session's other permissions with it."""
        with self.lock:
            asked = self.pending.pop(request)
            kind, session = asked["kind"], asked["sessionID"]
            outcome = "replied" if reply else "rejected"
            self.emit(f"{kind}.{outcome}", session, requestID=request, **reply)
            for other, its in list(self.pending.items()):
                is_sibling = (its["kind"], its["sessionID"]) == (kind, session)
                if is_sibling and reply.get("reply") == "reject" and other in self.pending:
                    self.settle(other, reply="reject")

    def finish(self, words="Done.", session=MAIN, **info):
        self._store(session, [text_part(words)], **{"finish": "stop"} | info)
        self.idle(session)

    def fail(self, error, session=MAIN):
        self._store(session, [], error=error)
        self.emit("session.error", session, error=error)
        self.idle(session)
        self.idle(session)

    def abort(self, session=MAIN):
        """Its requests stay pending."""
        self.fail(ABORTED, session)

    def idle(self, session=MAIN):
        self.working.discard(session)
        self.emit("session.status", session, status={"type": "idle"})

    def _store(self, session, parts, **info):
        if info.setdefault("role", "assistant") == "assistant":
            info = {"agent": "build", "parentID": self._prompt} | info
        info |= {"id": f"msg_{next(self._ids)}", "sessionID": session}
        self.messages[info["id"]] = {"info": info, "parts": parts}
        return info

    # Its server.

    def _serve(self):
        for line in self.process.stdout:
            call = json.loads(line)
            request = call["request"]
            route = request["url"].split("/")[1:]
            with self.lock:
                if request["method"] == "GET":
                    status, body = 200, self._get(route)
                else:
                    status, body = self._post(route, request.get("body"))
                    self.posts.append((request["url"], request.get("body")))
                self.write(json.dumps({"id": call["id"], "status": status, "body": body}).encode())

    def _get(self, route):
        match route:
            case ["session", "status"]:
                return {session: {"type": "busy"} for session in self.working}
            case ["session", session]:
                return self.sessions[session]
            case ["session", session, "message?limit=1"]:
                return [m for m in self.messages.values() if m["info"]["sessionID"] == session][-1:]
            case ["session", _, "message", message]:
                return self.messages.get(message)
            case [kind]:
                return [one for one in self.pending.values() if one["kind"] == kind]

    def _post(self, route, body):
        if self.before_reply and (response := self.before_reply()):
            return response
        match route:
            case ["session", session, "prompt_async"]:
                self.prompt(body["parts"][0]["text"], body.get("agent", "build"), session)
                return 204, {}
            case ["session", _, "abort"]:
                for session in list(self.working):
                    self.abort(session)
            case [_, request, _] if request not in self.pending:
                return 404, None
            case [_, request, _]:
                self.settle(request, **{k: v for k, v in (body or {}).items() if k != "message"})
        return 200, True
