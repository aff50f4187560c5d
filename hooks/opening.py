"""From a payload to the prompt that it opens."""

import os
from typing import Any

from relay_fsm.config import Config
from relay_fsm.core.events import Opened, Standing
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.hooks import observations, requests, transcript
from relay_fsm.hooks.client import Client
from relay_fsm.hooks.payloads import Payload, maybe
from relay_fsm.journal.queries import Slot


def kind_to_relay(payload: Payload, config: Config, client: Client) -> str | None:
    kind = requests.kind_of(payload)
    if kind != "continue":
        return kind
    subagents_run = any(
        maybe(task, "type", str) == "subagent"
        and task.get("status") in (None, "running", "pending")
        for task in maybe(payload.fields, "background_tasks", list)
    )
    is_the_end = not (subagents_run or payload.agent)
    return kind if config.stop_hook_enabled and client.is_attended and is_the_end else None


def prompt_for(
    kind: str, payload: Payload, config: Config, client: Client
) -> tuple[Opened, dict[Slot, Any]]:
    request = requests.request_of(kind, payload, client.project)
    opened = opened_for(kind, payload, config, client)
    path = payload.text("transcript_path")
    # Only beside a live client's dialog, where nobody is kept waiting.
    if opened.standing is Standing.BESIDE_DIALOG and os.path.exists(client.status_file):
        transcript.wait_for_call(path, opened.tool)
    recap = transcript.recap(path, config.context_turns)
    is_turn = kind == "continue"
    own_words = request["message"].strip() if is_turn else None
    texts: dict[Slot, Any] = {
        Slot.REQUEST: request,
        Slot.CONTEXT: {
            "turns": [turn for turn in recap.turns if turn["text"] != own_words],
            # A turn is Claude's latest words, and a subagent's are not in this transcript.
            "preview": "" if is_turn or payload.agent else recap.latest,
            "preview_length": config.context_max_chars,
        },
    }
    if not is_turn:
        texts[Slot.CALL] = observations.call_of(payload)
    return opened._replace(branch=_name(recap.branch)), texts


def opened_for(kind: str, payload: Payload, config: Config, client: Client) -> Opened:
    standing, wait, hold = Standing.BESIDE_DIALOG, config.wait, LONGEST_WAIT
    if kind == "continue":
        standing, wait, hold = Standing.AFTER_TURN, config.listen, config.wait
    elif not client.is_attended:
        standing = Standing.HEADLESS
    elif kind == "form" or payload.agent:
        # The payload does not say whether a subagent is of the kind that hides its dialog.
        standing = Standing.HIDES_DIALOG
    if kind == "form":
        wait = config.elicitation_timeout or wait
    project = os.path.basename((client.project or payload.text("cwd")).rstrip("/"))
    return Opened(
        kind,
        standing,
        payload.session,
        _name(project),
        wait,
        hold,
        config.idle,
        config.escalation_seconds,
        tool=_name(payload.text("mcp_server_name" if kind == "form" else "tool_name")),
        agent=_name(payload.agent),
        agent_type=_name(payload.text("agent_type")),
        client=client.pid,
        status_file=client.status_file,
    )


def _name(text: str) -> str:
    """Short and valid, since events are kept for good."""
    return text[:200].encode(errors="replace").decode()
