"""The service as a launchd agent."""

import os
import plistlib
from collections.abc import Sequence

from relay_fsm.adapters import system
from .manager import ENDING_TIME, RESTART_PAUSE, TIMEOUT, Manager, ServiceError, answer_to, run


class Launchd(Manager):
    folder = "Library/LaunchAgents"
    suffix = ".plist"

    def require(self) -> None:
        if answer_to("launchctl", "print", self._domain) is None:
            raise ServiceError(
                "launchd runs your services only once you log in at the Mac's screen"
            )

    def definition(self, command: Sequence[str]) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.name,
                "ProgramArguments": list(command),
                "KeepAlive": True,  # which also starts it when it is loaded
                "ThrottleInterval": RESTART_PAUSE,
                "ExitTimeOut": ENDING_TIME,
                "ProcessType": "Interactive",  # or it is slowed, with the sessions that it starts
            }
        )

    def load(self) -> None:
        self._boot_out()
        run("launchctl", "enable", self._target)  # a disabled one cannot be loaded
        run("launchctl", "bootstrap", self._domain, str(self.file))

    def unload(self) -> None:
        self._boot_out()
        self.file.unlink()

    def is_loaded(self) -> bool:
        return answer_to("launchctl", "print", self._target) is not None

    def lifetime(self) -> str:
        return "It runs while you are logged in at the Mac's screen, even if that is locked."

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{self.name}"

    def _boot_out(self) -> None:
        # It can return before the job has ended, and until then the job cannot be loaded again.
        answer_to("launchctl", "bootout", self._target)
        if not system.wait_for(lambda: not self.is_loaded(), TIMEOUT, every=0.2):
            raise ServiceError(f"launchd does not unload {self._target}")
