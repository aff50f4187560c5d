"""Starting, steering and ending a thread's turns. These wait for the server."""

from collections.abc import Container
from contextlib import suppress

from relay_fsm.features.sessions.driver import SessionError
from .server import Json, Refused, Server

NOT_TAKEN = "Codex did not take it."


def start(server: Server, thread: str, text: str, **settings: Json) -> None:
    """During a turn, this steers it. With no settings, a thread in Plan mode stays there."""
    _call(server, "turn/start", threadId=thread, input=_input(text), **settings)


def implement(server: Server, thread: str, text: str) -> None:
    """Leave Plan mode, with the model that the thread has."""
    found = _call(server, "thread/read", threadId=thread)["thread"]
    settings = {"model": found["model"], "reasoning_effort": found.get("reasoningEffort")}
    start(server, thread, text, collaborationMode={"mode": "default", "settings": settings})


def steer(server: Server, thread: str, turn: str, text: str) -> None:
    _call(server, "turn/steer", threadId=thread, expectedTurnId=turn, input=_input(text))


def latest(server: Server, thread: str) -> str:
    turns = server.call("thread/turns/list", threadId=thread, limit=1)["data"]
    return str(turns[0]["id"]) if turns else ""


def interrupt(server: Server, thread: str, commands: Container[str]) -> None:
    """Its requests end with it. Its `commands` would run on, so they are ended one by one."""
    with suppress(Refused):  # no turn is under way
        server.call("turn/interrupt", threadId=thread, turnId=latest(server, thread))
        for one in server.call("thread/backgroundTerminals/list", threadId=thread)["data"]:
            if one["itemId"] in commands:
                with suppress(Refused):  # it has just ended
                    which = {"threadId": thread, "processId": one["processId"]}
                    server.call("thread/backgroundTerminals/terminate", **which)


def _call(server: Server, method: str, **params: object) -> Json:
    """A step in passing on words."""
    try:
        return server.call(method, **params)
    except Refused:
        raise SessionError(NOT_TAKEN) from None


def _input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
