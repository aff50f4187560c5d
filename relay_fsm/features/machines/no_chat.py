"""What a joined machine's desk has in place of a chat. `Uplink` does the talking."""

import threading
from collections.abc import Iterator

from relay_fsm.core.chat import Chat, File, Message, Outgoing
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError, Link, News
from . import roster

_AT_THE_HUB = "Only the hub writes in the chat."


class NoChat:
    chat = Chat(is_elsewhere=True)

    def __init__(self, home: Home) -> None:
        self._home = home
        self._hung_up = threading.Event()

    def listen(self) -> Iterator[News]:
        try:
            roster.membership(self._home)
        except (OSError, ValueError) as error:
            raise ChannelError(str(error), name="NotJoined", final=True) from None
        yield Link.CONNECTING
        self._hung_up.wait()
        self._hung_up.clear()

    def send(self, item: Outgoing) -> str:
        raise ChannelError(_AT_THE_HUB, name="NoChat", final=True)

    def amend(self, ref: str, message: Message) -> str:
        return self.send(message)

    def fetch(self, file: File) -> bytes:
        raise ChannelError(_AT_THE_HUB, name="NoChat", final=True)

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        pass

    def hang_up(self) -> None:
        self._hung_up.set()

    def close(self) -> None:
        self.hang_up()
