"""Reading a session's messages, each of which is an `info` and a list of `parts`."""

from typing import NamedTuple

from .link import Json


class Call(NamedTuple):
    tool: str
    arguments: Json


def words_in(message: Json) -> str:
    """Without what OpenCode adds, such as the text of an attached file."""
    parts = (part for part in message["parts"] if part["type"] == "text")
    return "\n\n".join(part["text"] for part in parts if not part.get("synthetic")).strip()


def call_in(message: Json, call: str) -> Call | None:
    """None until its input is complete."""
    for part in message["parts"]:
        if part.get("callID") == call and part["state"]["status"] != "pending":
            return Call(part["tool"], dict(part["state"]["input"]))
    return None


def is_conclusion(message: Json) -> bool:
    """Not so for the last message after a refusal, a /compact or the user's own shell command."""
    info = message["info"]
    return info.get("finish") not in (None, "tool-calls") and not info.get("summary")


def is_abort(error: Json) -> bool:
    return error.get("name") == "MessageAbortedError"


def words_for(error: Json) -> str:
    return str(error.get("data", {}).get("message") or error.get("name", ""))


def prompt_like(earlier: Json, text: str) -> Json:
    """A prompt with the same agent, model and effort as that user's message."""
    model = earlier["model"]
    return {
        "agent": earlier["agent"],
        "model": {key: model[key] for key in ("providerID", "modelID")},
        "parts": [{"type": "text", "text": text}],
    } | ({"variant": model["variant"]} if model.get("variant") else {})
