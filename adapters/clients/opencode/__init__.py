"""OpenCode. A plugin inside it starts `__main__`, which is the attendant of its sessions."""

from typing import TYPE_CHECKING

from relay_fsm.adapters.clients import AttendedSpec

if TYPE_CHECKING:
    from relay_fsm.cli.setup import ClientSetup

NAME = "opencode"  # in the registry and the journal
TITLE = "OpenCode"


class OpenCode(AttendedSpec):
    title = TITLE

    def setup(self) -> "ClientSetup":
        from .setup import PluginConnection

        return PluginConnection()


SPEC = OpenCode()
