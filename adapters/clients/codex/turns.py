"""Starting, steering and ending a thread's turns. These wait for the server."""

from contextlib import suppress

from relay_fsm.features.sessions.driver import SessionError
from .server import Json, Refused, Server

NOT_TAKEN = "Codex did not take it."


def start(server: Server, thread: str, text: str, **settings: Json) -> None:
    """During a turn, this steers it. With no settings, a thread in Plan mode stays there."""
    try:
        server.call("turn/start", threadId=thread, input=_input(text), **settings)
    except Refused:
        raise SessionError(NOT_TAKEN) from None


def implement(server: Server, thread: str, text: str) -> None:
    """Leave Plan mode, with the model that the thread has."""
    found = server.call("thread/read", threadId=thread)["thread"]
    settings = {"model": found["model"], "reasoning_effort": found.get("reasoningEffort")}
    start(server, thread, text, collaborationMode={"mode": "default", "settings": settings})


def steer(server: Server, thread: str, turn: str, text: str) -> None:
    server.call("turn/steer", threadId=thread, expectedTurnId=turn, input=_input(text))


def latest(server: Server, thread: str) -> str:
    turns = server.call("thread/turns/list", threadId=thread, limit=1)["data"]
    return str(turns[0]["id"]) if turns else ""


def interrupt(server: Server, thread: str) -> None:
    """Its requests end with it."""
    with suppress(Refused):  # no turn is under way
        server.call("turn/interrupt", threadId=thread, turnId=latest(server, thread))


def _input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
