"""The life of a message's buttons: pressed, redrawn, and at last swapped for the outcome."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.core.chat import Message, Outgoing, Reply, Vote
from relay_fsm.ports import ChannelError
from . import outgoing
from .api import BotApi, final
from .background import BackgroundCalls
from .outgoing import Key, Verb, markup
from .updates import Parties, Press

KEPT = 1000

HOW_TO_WRITE = "Reply to this message with your own answer: hold it, then choose Reply."


@dataclass(frozen=True)
class Board:
    offers: list[str] = field(default_factory=list)  # its keys' identities
    chosen: list[int] = field(default_factory=list)
    is_retired: bool = False

    @classmethod
    def of(cls, keys: list[Key]) -> "Board":
        chosen = [int(key.argument) for key in keys if key.verb is Verb.DROP]
        return cls([key.identity for key in keys], chosen)

    def after(self, key: Key) -> "Board":
        option = int(key.argument)
        others = set() if key.verb is Verb.PICK else set(self.chosen) - {option}
        return replace(self, chosen=sorted(others if key.verb is Verb.DROP else others | {option}))


class Boards:
    """Which buttons each recent message had, and which options are chosen on it.

    A press brings a picture of its message, but one that lacks whatever taps came just before. So
    the selection is kept here, in a file that the next desk finds. It holds no text.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._boards: dict[str, Board] = {}
        # Without the file, each press's own picture of its message has to do.
        with suppress(OSError, ValueError, TypeError, AttributeError):
            self._boards = {ref: Board(**b) for ref, b in json.loads(path.read_bytes()).items()}

    def get(self, ref: str) -> Board:
        return self._boards.get(ref, Board())

    def open(self, ref: str, keys: list[Key]) -> None:
        """Only the first report counts, since a press can be read before its send returns."""
        with self._lock:
            if keys and ref not in self._boards:
                self._keep(ref, Board.of(keys))

    def choose(self, ref: str, key: Key) -> tuple[int, ...]:
        with self._lock:
            self._keep(ref, self.get(ref).after(key))
            return tuple(self.get(ref).chosen)

    def retire(self, ref: str) -> None:
        with self._lock:
            self._keep(ref, replace(self.get(ref), is_retired=True))

    def _keep(self, ref: str, board: Board) -> None:
        self._boards = dict(list((self._boards | {ref: board}).items())[-KEPT:])
        with suppress(OSError):  # a full disk must not cost an answer
            system.replace_file(self._path, json.dumps(self._boards, default=vars).encode())


class Buttons:
    def __init__(
        self, api: BotApi, parties: Parties, boards: Boards, background: BackgroundCalls
    ) -> None:
        self._api = api
        self._parties = parties
        self._boards = boards
        self._background = background
        self._editing = threading.Lock()  # so that no redraw brings retired buttons back

    def read(self, press: Press, update_id: int, now: float) -> Reply | None:
        ref, key = self._parties.ref(press.message_id), press.key
        self._boards.open(ref, press.shown)
        if key is None or key.identity not in self._boards.get(ref).offers:
            return None  # a client can send any data at all
        name = self._parties.key("press", press.query)
        if key.is_option:
            # Ids only rise, short of a week without updates, and no prompt waits that long.
            vote = Vote(self._boards.choose(ref, key), revision=update_id)
            return Reply(name, now, about=ref, vote=vote)
        return Reply(name, now, key.argument, ref, pressed=True) if key.verb is Verb.SAY else None

    def acknowledge(self, press: Press) -> None:
        """Stop the button's spinner and show the selection, without holding up other replies."""
        wants_to_write = press.key is not None and press.key.verb is Verb.WRITE
        alert = {"text": HOW_TO_WRITE, "show_alert": True} if wants_to_write else {}
        answer = partial(self._api.call, "answerCallbackQuery", callback_query_id=press.query)
        self._background.start(partial(answer, **alert))
        if press.key and press.key.is_option and press.shown:
            self._background.start(partial(self._redraw, press))

    def amend(self, ref: str, message: Message) -> None:
        self._rewrite(ref, outgoing.content(message))

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        """The desk does not try this again, so that is done here."""
        if self._parties.message_id(ref) is None:
            return
        rewrite = partial(self._rewrite, ref, outgoing.content(item, outcome))
        try:
            rewrite()
        except ChannelError as error:
            if error.final:
                raise
            self._background.start(rewrite, pause=error.retry_after or 1)

    def _rewrite(self, ref: str, content: dict[str, object]) -> None:
        """Change a message's text, and take its buttons away for good."""
        if (message_id := self._parties.message_id(ref)) is None:
            raise final("OtherChat")
        self._boards.retire(ref)
        with self._editing:
            self._edit("editMessageText", message_id, **content, reply_markup=markup([]))

    def _redraw(self, press: Press) -> None:
        with self._editing:
            board = self._boards.get(self._parties.ref(press.message_id))
            if not board.is_retired:
                keyboard = markup(press.shown, board.chosen)
                self._edit("editMessageReplyMarkup", press.message_id, reply_markup=keyboard)

    def _edit(self, method: str, message_id: int, **params: object) -> None:
        self._api.call(method, chat_id=self._parties.chat, message_id=message_id, **params)
