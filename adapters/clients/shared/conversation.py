"""What an attendant knows of one session, and the prompts that follow from it."""

import re
import time
from collections import deque
from typing import Any, NamedTuple
from zlib import crc32

from relay_fsm.asking import Deliver
from relay_fsm.config import Config
from relay_fsm.core.compose import Context, Turn
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.events import Opened, Standing
from relay_fsm.core.labels import Title
from relay_fsm.core.prompt import BARE_DIALOG
from relay_fsm.features.sessions.listing import WORDS_SHOWN
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.home import Home
from .opening import project_at, short, timings
from .status import Status, status_file

TURN = "continue"  # the kind of prompt
USER = "You"
MOST_TURNS = 50  # that `context_turns` can ask for
WAKING_TIME = 5.0  # for a turn to begin, once the agent has taken words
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
        self.status_file = status_file(home, self.id)
        self.status: Status | None = None  # as last published
        self.is_headless = is_headless
        self.is_working = False
        self.title: Title | None = None
        self.listed_words = ""  # masked and short, since they go in the status file
        self._client, self._speaker, self._folder = client, speaker, folder
        self._project = project_at(folder)
        self._turns: deque[Turn] = deque(maxlen=MOST_TURNS)
        # Words from the phone, which will come back as the user's.
        self._echoes: deque[str] = deque(maxlen=MOST_TURNS)
        self._preview = ""
        self._wakes_by = 0.0

    @property
    def is_waking(self) -> bool:
        """Whether it has been given words, and has yet to say that it works on them."""
        return self._wakes_by > 0

    def give_up_waking(self, *, only_if_late: bool = False) -> None:
        if not only_if_late or time.monotonic() >= self._wakes_by:
            self._wakes_by = 0

    def report(self, *, is_working: bool) -> None:
        self.is_working = is_working
        if is_working:
            self.give_up_waking()

    def expect(self, text: str) -> None:
        self._echoes.append(text.strip())
        if not self.is_working:
            self._wakes_by = time.monotonic() + WAKING_TIME

    def stop_expecting(self, text: str) -> bool:
        """Return whether those words were expected."""
        if is_expected := text.strip() in self._echoes:
            self._echoes.remove(text.strip())
        return is_expected

    def drop_unread(self) -> bool:
        """Return whether any words were expected. Those for a turn yet to begin still are."""
        if has_unread := bool(self._echoes) and not self.is_waking:
            self._echoes.clear()
        return has_unread

    def add(self, text: str, *, is_users: bool) -> None:
        if text := text.strip()[:LONGEST_TURN]:
            self._turns.append({"speaker": USER if is_users else self._speaker, "text": text})
            if not is_users:
                self.listed_words = snippet(text, WORDS_SHOWN)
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
        standing = Standing.AFTER_TURN if asked.kind == TURN else Standing.BESIDE_DIALOG
        return Opened(
            asked.kind,
            standing,
            self.id,
            self._project,
            *timings(asked.kind, standing, config),
            tool=short(asked.tool),
            agent=short(asked.agent),
            agent_type=short(asked.agent_type),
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


def session_id(client: str, own_id: str) -> str:
    """Marks and names go by an id's beginning, and an agent's own ids may all begin alike."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "", own_id)  # it becomes part of a file's name
    return f"{crc32(own_id.encode()):08x}.{client}.{safe}"[:100]
