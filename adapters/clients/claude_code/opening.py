"""From a payload to the prompt that it opens."""

import os
from typing import TYPE_CHECKING, Any

from relay_fsm.adapters.clients.shared.opening import project_at, short, timings
from relay_fsm.config import Config
from relay_fsm.core.events import Opened, Standing
from relay_fsm.core.prompt import BARE_DIALOG
from relay_fsm.journal.queries import Slot
from . import observations, requests, transcript
from .payloads import Payload, maybe
from .session import NAME, Client, stays_busy, title_of

if TYPE_CHECKING:
    from relay_fsm.core.labels import Title


def kind_to_relay(payload: Payload, config: Config, client: Client) -> str | None:
    kind = requests.kind_of(payload)
    if kind != "continue":
        return kind
    listens = config.stop_hook_enabled and client.is_attended and not payload.agent
    return kind if listens and not _helpers_work(payload, client) else None


def prompt_for(
    kind: str, payload: Payload, config: Config, client: Client
) -> tuple[Opened, dict[Slot, Any]]:
    opened = opened_for(kind, payload, config, client)
    path = payload.text("transcript_path")
    preview = _preview(opened, payload) if config.context_turns else ""
    # After the preview's wait for the transcript, which also tells a plan's earlier mode.
    request = requests.request_of(kind, payload, client.project)
    recap = transcript.recap(path, config.context_turns)
    is_turn = kind == "continue"
    own_words = request["message"].strip() if is_turn else None
    texts: dict[Slot, Any] = {
        Slot.REQUEST: request,
        Slot.CONTEXT: {
            "turns": [turn for turn in recap.turns if turn["text"] != own_words],
            "preview": preview,
            "speaker": transcript.CLAUDE,
            "preview_length": config.context_max_chars,
            "title": title_of(opened.session, client.status_file) or _task(path, config),
        },
    }
    if not is_turn:
        texts[Slot.CALL] = observations.call_of(payload)
    return opened._replace(branch=short(recap.branch)), texts


def unrelayed(payload: Payload, config: Config, client: Client) -> Opened | None:
    """The wait that a notification tells of, which no hook can answer."""
    if not client.is_attended:
        return None
    match payload.text("notification_type"):
        case "idle_prompt" if not config.stop_hook_enabled:
            opened = opened_for("continue", payload, config, client)
            return opened._replace(standing=Standing.HIDES_DIALOG, status_file="")
        case "permission_prompt" | "agent_needs_input":
            return opened_for(BARE_DIALOG, payload, config, client)
    return None


def opened_for(kind: str, payload: Payload, config: Config, client: Client) -> Opened:
    standing = Standing.BESIDE_DIALOG
    if kind == "continue":
        standing = Standing.AFTER_TURN
    elif not client.is_attended:
        standing = Standing.HEADLESS
    elif kind in ("form", BARE_DIALOG) or payload.agent:
        # The payload does not say whether a subagent is of the kind that hides its dialog.
        standing = Standing.HIDES_DIALOG
    return Opened(
        kind,
        standing,
        payload.session,
        project_of(payload, client),
        *timings(kind, standing, config),
        tool=short(payload.text("mcp_server_name" if kind == "form" else "tool_name")),
        agent=short(payload.agent),
        agent_type=short(payload.text("agent_type")),
        client=client.pid,
        status_file=client.status_file,
        program=NAME,
    )


def project_of(payload: Payload, client: Client) -> str:
    return project_at(client.project or payload.text("cwd"))


def _preview(opened: Opened, payload: Payload) -> str:
    # A turn is Claude's latest words, and a subagent's are not in this transcript.
    if opened.kind == "continue" or payload.agent:
        return ""
    path = payload.text("transcript_path")
    call = transcript.Call(opened.tool, maybe(payload.fields, "tool_input", dict))
    # Only beside a live client's dialog, where nobody is kept waiting.
    if opened.standing is Standing.BESIDE_DIALOG and os.path.exists(opened.status_file):
        transcript.wait_for_call(path, call)
    return transcript.words_before(path, call)


def _task(path: str, config: Config) -> "Title | None":
    """With `context_turns` at 0, nothing is taken from the conversation."""
    text = transcript.task(path) if config.context_turns else ""
    return {"text": text, "is_chosen": False} if text else None


def _helpers_work(payload: Payload, client: Client) -> bool:
    """Whether a subagent or a teammate has yet to report, which will bring another turn."""
    running = {
        maybe(task, "type", str)
        for task in maybe(payload.fields, "background_tasks", list)
        if maybe(task, "status", str) in ("", "running", "pending")
    }
    # An idle teammate is listed as running too. The session's status tells them apart, unless
    # some other task keeps it busy.
    return "subagent" in running or (running == {"teammate"} and stays_busy(client.status_file))
