"""The channel of a machine that has joined a hub. Its chat is the hub's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from relay_fsm.config import Config
from relay_fsm.home import Home
from relay_fsm.registry import ChannelSpec

if TYPE_CHECKING:
    from relay_fsm.cli.setup import ChannelSetup
    from relay_fsm.ports import Channel


class Joined(ChannelSpec):
    title = "a hub"
    is_elsewhere = True

    def open(self, home: Home, config: Config) -> "Channel":
        from .no_chat import NoChat

        return NoChat(home)

    def chat_of(self, config: Config) -> str:
        return ""  # whichever the hub has

    def setups(self) -> "Sequence[ChannelSetup]":
        from .setup import JoinedSetup

        return [JoinedSetup()]


SPEC = Joined()
