"""What an attendant knows of one session, and the prompts that follow from it."""

import os
from collections import deque
from typing import Any, NamedTuple

from relay_fsm.asking import Deliver
from relay_fsm.config import Config
from relay_fsm.core.compose import Context, Turn
from relay_fsm.core.events import Opened, Standing
from relay_fsm.core.labels import Title, session_id
from relay_fsm.core.prompt import BARE_DIALOG, LONGEST_WAIT
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.home import Home
from . import attended
from .claude_code.paths import repository_of

TURN = "continue"  # the kind of prompt
USER = "You"
MOST_TURNS = 50  # that `context_turns` can ask for
LONGEST_TURN = 20_000  # characters


class Asked(NamedTuple):
    """A request of the agent's. With no fields, a dialog that only the computer can answer."""

    kind: str = BARE_DIALOG
    request: Any = None  # JSON, in the shape that its kind defines
    deliver: Deliver | None = None  # called on a thread of its own, so it may wait
    tool: str = ""
    agent: str = ""  # a subagent's id
    agent_type: str = ""


class Conversation:
    def __init__(
        self, home: Home, client: str, speaker: str, own_id: str, folder: str, is_headless: bool
    ) -> None:
        self.id = session_id(client, own_id)
        self.status_file = attended.status_file(home, self.id)
        self.status: attended.Status | None = None  # as last published
        self.is_headless = is_headless
        self.is_working = False
        self.title: Title | None = None
        self.echoes: list[str] = []  # words from the phone, which will come back as the user's
        self._client, self._speaker, self._folder = client, speaker, folder
        self._project = _name(os.path.basename(repository_of(folder) or folder.rstrip("/")))
        self._turns: deque[Turn] = deque(maxlen=MOST_TURNS)
        self._preview = ""

    @property
    def latest_words(self) -> str:
        return next((t["text"] for t in reversed(self._turns) if t["speaker"] != USER), "")

    def add(self, text: str, *, is_users: bool) -> None:
        if text := text.strip()[:LONGEST_TURN]:
            self._turns.append({"speaker": USER if is_users else self._speaker, "text": text})
        self._preview = "" if is_users else text

    def listens(self, config: Config) -> bool:
        return config.stop_hook_enabled and not self.is_headless

    def announcement(self, config: Config) -> SessionOpened:
        return SessionOpened(
            self.id,
            self._client,
            self._project,
            self._folder,
            0,  # one process serves many sessions, so none stands for this one
            str(self.status_file),
            is_headless=self.is_headless,
            listens=self.listens(config),
            limits_replies="listen" in config,
        )

    def opening(self, asked: Asked, config: Config) -> Opened:
        # A dialog keeps nobody waiting for the phone, so its prompt can last as long as it does.
        wait = config.wait if "wait" in config else LONGEST_WAIT
        standing, hold = Standing.BESIDE_DIALOG, LONGEST_WAIT
        if asked.kind == TURN:
            standing, wait, hold = Standing.AFTER_TURN, config.listen, config.wait
        elif asked.kind == "form":
            wait = config.elicitation_timeout or wait
        return Opened(
            asked.kind,
            standing,
            self.id,
            self._project,
            wait,
            hold,
            config.idle,
            config.escalation_seconds,
            tool=_name(asked.tool),
            agent=_name(asked.agent),
            agent_type=_name(asked.agent_type),
            status_file=str(self.status_file),
            program=self._client,
        )

    def context(self, asked: Asked, config: Config) -> Context:
        """With `context_turns` at 0, nothing is taken from the conversation."""
        turns = list(self._turns)[-config.context_turns :] if config.context_turns else []
        is_previewed = turns and asked.kind != TURN and not asked.agent
        preview, self._preview = self._preview if is_previewed else "", ""
        if asked.kind == TURN:
            turns = [turn for turn in turns if turn["text"] != asked.request["message"].strip()]
        is_named = self.title and (self.title["is_chosen"] or config.context_turns)
        return {
            "turns": turns,
            "preview": preview,
            "speaker": self._speaker,
            "preview_length": config.context_max_chars,
            "title": self.title if is_named else None,
        }


def _name(text: str) -> str:
    """Short and valid, since events are kept for good."""
    return text[:200].encode(errors="replace").decode()
