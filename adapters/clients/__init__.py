"""One folder for each coding agent's program. The modules here are for those with an attendant."""

from typing import TYPE_CHECKING

from relay_fsm.registry import ClientSpec

if TYPE_CHECKING:
    from relay_fsm.features.sessions.driver import Driver


class AttendedSpec(ClientSpec):
    """A client whose sessions an `attendant.Attendant` looks after."""

    title: str

    def shows_dialog(self, status_file: str) -> bool | None:
        from .attended import shows_dialog

        return shows_dialog(status_file)

    def driver(self) -> "Driver":
        from .attended import AttendedDriver

        return AttendedDriver(self.title)
