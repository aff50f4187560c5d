"""Claude Code. All knowledge of its formats is here, and `hooks/` is its plugin."""

from typing import TYPE_CHECKING, ClassVar

from relay_fsm.registry import ClientSpec

if TYPE_CHECKING:
    from relay_fsm.cli.setup import ClientSetup
    from relay_fsm.features.sessions.driver import Driver


class ClaudeCode(ClientSpec):
    session_variable = "CLAUDE_CODE_SESSION_ID"
    commands: ClassVar = {
        "demo": (f"{__name__}.demo", "Answer and steer a session, with this terminal as the phone.")
    }

    def shows_dialog(self, status_file: str) -> bool | None:
        from .session import shows_dialog

        return shows_dialog(status_file)

    def driver(self) -> "Driver":
        from .driver import ClaudeDriver

        return ClaudeDriver()

    def setup(self) -> "ClientSetup":
        from .setup import PluginSetup

        return PluginSetup()


SPEC = ClaudeCode()
