"""The routes of OpenCode's server that the relay uses, for one folder."""

from collections.abc import Container
from typing import Any
from urllib.parse import quote

from relay_fsm.adapters import system
from relay_fsm.features.sessions.driver import SessionError
from . import messages
from .link import Json, Link, Response

RECORDING_TIME = 2.0  # for a tool's input to be stored, which its request can overtake


class ServerError(Exception):
    pass


class Server:
    def __init__(self, link: Link, folder: str) -> None:
        self._link = link
        self.folder = folder

    def session(self, session: str) -> Json:
        return dict(self._get(_url("session", session)))

    def is_working(self, session: str) -> bool:
        return bool(self._get("/session/status").get(session, {}).get("type", "idle") != "idle")

    def last_message(self, session: str) -> Json:
        [message] = self._get(_url("session", session, "message") + "?limit=1")
        return dict(message)

    def message_with_call(self, session: str, message: str, call: str) -> Json:
        found: Json = {}

        def is_recorded() -> bool:
            found.update(self._get(_url("session", session, "message", message)))
            return messages.call_in(found, call) is not None

        if not system.wait_for(is_recorded, RECORDING_TIME):
            raise ServerError
        return found

    def waiting(self, kind: str, sessions: Container[str]) -> list[str]:
        """The ids of their requests. `kind` is permission or question, here and below."""
        return [one["id"] for one in self._get(_url(kind)) if one["sessionID"] in sessions]

    def reply(self, kind: str, request: str, body: Json) -> Response:
        return self._post(_url(kind, request, "reply"), body)

    def tell(self, session: str, text: str) -> None:
        """With the agent and model of the user's last prompt, or Plan would turn into Build."""
        try:
            prompt = self.last_message(session)["info"]
            if prompt["role"] != "user":
                prompt = self._get(_url("session", session, "message", prompt["parentID"]))["info"]
            body = messages.prompt_like(prompt, text)
        except (ServerError, LookupError, TypeError, ValueError):
            raise SessionError("OpenCode did not say which agent the session uses.") from None
        status = self._post(_url("session", session, "prompt_async"), body).status
        if 400 <= status < 500:
            raise SessionError("OpenCode refused it.")
        if status != 204:
            raise ServerError

    def interrupt(self, session: str, family: Container[str]) -> None:
        """An abort leaves requests open, and allowing one later would still run its tool."""
        self._reject_all(family)
        self._post(_url("session", session, "abort"))
        self._reject_all(family)  # any that came in between

    def _reject_all(self, sessions: Container[str]) -> None:
        for request in self.waiting("permission", sessions):
            self.reply("permission", request, {"reply": "reject"})
        for request in self.waiting("question", sessions):
            self._post(_url("question", request, "reject"))

    def _get(self, url: str) -> Any:
        status, body = self._link.call(self.folder, "GET", url)
        if status != 200 or not isinstance(body, dict | list):
            raise ServerError
        return body

    def _post(self, url: str, body: Json | None = None) -> Response:
        return self._link.call(self.folder, "POST", url, body)


def _url(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts)
