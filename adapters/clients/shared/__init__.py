"""What clients share: `paths`, `effects` and `opening`, and the attendant that two of them have."""

from typing import TYPE_CHECKING

from relay_fsm.registry import ClientSpec

if TYPE_CHECKING:
    from relay_fsm.features.sessions.driver import Driver


class AttendedSpec(ClientSpec):
    """A client whose sessions an `attendant.Attendant` looks after."""

    title: str

    def shows_dialog(self, status_file: str) -> bool | None:
        from .status import shows_dialog

        return shows_dialog(status_file)

    def driver(self) -> "Driver":
        from .driver import AttendedDriver

        return AttendedDriver(self.title)
