"""The terminal as the phone, for the demo."""

import itertools
import queue
import time
from collections.abc import Iterator

from rich.console import Console
from rich.padding import Padding
from rich.text import Text as RichText

from relay_fsm.core.chat import Chat, File, Message, Outgoing, Reply
from relay_fsm.core.display.text import Style
from relay_fsm.ports import Link, News

_STYLES = {Style.BOLD: "bold", Style.CODE: "cyan"}


class TerminalChannel:
    chat = Chat()

    def __init__(self, console: Console) -> None:
        self._console = console
        self._numbers = itertools.count(1)
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()

    def say(self, text: str, about: str | None) -> None:
        """The owner writes, quoting the message with this ref if there is one."""
        self._replies.put(Reply(f"terminal:{next(self._numbers)}", time.time(), text, about))

    def listen(self) -> Iterator[News]:
        yield Link.CONNECTED
        yield from iter(self._replies.get, None)

    def send(self, item: Outgoing) -> str:
        # A terminal has nothing to tap, and every poll's options are in its prompt.
        if isinstance(item, Message):
            text = RichText(item.text.plain)
            for span in item.text.spans:
                text.stylize(_STYLES[span.style], span.start, span.end)
            self._console.print(Padding(text, (1, 0, 0, 4), expand=False))
        return str(next(self._numbers))

    def amend(self, ref: str, message: Message) -> str:
        return self.send(message)

    def fetch(self, file: File) -> bytes:
        raise NotImplementedError  # no reply typed here has files

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        """Nothing in a terminal can be closed."""

    def hang_up(self) -> None:
        self._replies.put(None)

    close = hang_up
