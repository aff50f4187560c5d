"""A model on loopback that plays back scripted replies, in two wire formats."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from typing import Any

from tests.support.responder import Responder

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is a string for a free-form tool of the Responses API."""

    name: str
    arguments: Json | str
    namespace: str | None = None
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:16]}")


Reply = str | Call


def tool(name: str, /, **arguments: Any) -> Call:
    return Call(name, arguments)


class ScriptedModel:
    """Answers each agent request with the next queued reply, or with "Done.".

    Requests that offer no tools (titles and the like) get a stock answer, use up no
    reply and stay out of `requests`. While `outage` is an HTTP status, agent requests
    fail with it.
    """

    def __init__(self) -> None:
        self.requests: list[Json] = []
        self.outage: int | None = None
        self._script: list[Reply] = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}"

    @property
    def news(self) -> str:
        """As JSON, what the latest request holds after the model's last reply."""
        body = self.requests[-1]
        items: list[Json] = []
        for item in body.get("input") or body["messages"]:
            is_reply = item.get("role") == "assistant"
            items = [] if is_reply or item.get("type", "").endswith("_call") else [*items, item]
        return json.dumps(items, ensure_ascii=False)

    def script(self, *replies: Reply) -> None:
        """Queue one reply for each of the next requests."""
        with self._lock:
            self._script += replies

    def answer(self, body: Json) -> Reply | int:
        if not body.get("tools"):
            return "ok"
        with self._lock:
            self.requests.append(body)
            return self.outage or (self._script.pop(0) if self._script else "Done.")

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


def _responses(reply: Reply) -> Iterator[Json]:
    item: Json
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        item = {"call_id": reply.id, "name": reply.name, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _chat_completions(reply: Reply) -> Iterator[Json]:
    delta: Json
    if isinstance(reply, str):
        delta, reason = {"content": reply}, "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": reply.id, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "model": "scripted"}
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


_FORMATS: dict[str, Callable[[Reply], Iterator[Json]]] = {
    "/responses": _responses,
    "/chat/completions": _chat_completions,
}


def _handler_for(model: ScriptedModel) -> type[Responder]:
    class Handler(Responder):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            render = next((f for ending, f in _FORMATS.items() if path.endswith(ending)), None)
            reply = model.answer(body) if render else 404
            if render is None or isinstance(reply, int):
                error = json.dumps({"error": {"message": "scripted failure"}})
                self.respond(reply if isinstance(reply, int) else 404, error)
            else:
                stream = "".join(f"data: {json.dumps(event)}\n\n" for event in render(reply))
                self.respond(200, stream, "text/event-stream")

    return Handler
