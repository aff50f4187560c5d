"""Codex, through the background server that its terminals share.

One hook starts an attendant, which joins that server as a second client. A hook that waited for the
phone itself would hide the dialog.
"""

from typing import TYPE_CHECKING

from relay_fsm.adapters.clients import AttendedSpec

if TYPE_CHECKING:
    from relay_fsm.cli.setup import ClientSetup

NAME = "codex"  # in the registry and the journal
TITLE = "Codex"


class Codex(AttendedSpec):
    title = TITLE

    def setup(self) -> "ClientSetup":
        from .setup import HookSetup

        return HookSetup()


SPEC = Codex()
