"""The service as a systemd user unit."""

import os
from collections.abc import Sequence

from .manager import ENDING_TIME, RESTART_PAUSE, Manager, ServiceError, answer_to, run

SYSTEMCTL = ("systemctl", "--user")

UNIT = """\
# Written by `relay-fsm service install`, which replaces any changes.
[Unit]
Description=relay-fsm, which passes your coding agent's prompts to your phone

[Service]
# Through a shell, since systemd refuses a program that has a quote in its path.
ExecStart=/bin/sh -c 'exec "$$@"' relay-fsm {command}
SyslogIdentifier=relay-fsm
Restart=always
RestartSec={restart_pause}
TimeoutStopSec={ending_time}
# Sessions started from the phone are in this unit too. Neither may end the other.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})


class Systemd(Manager):
    folder = ".config/systemd/user"
    suffix = ".service"

    def require(self) -> None:
        if answer_to(*SYSTEMCTL, "show", "--property=Version") is None:
            raise ServiceError(
                "there is no systemd for your user here, as in a container or after `su`; "
                "log in directly, or have your own supervisor run `relay-fsm service run`"
            )

    def definition(self, command: Sequence[str]) -> bytes:
        words = " ".join(f'"{word.translate(_ESCAPES)}"' for word in command)
        unit = UNIT.format(command=words, restart_pause=RESTART_PAUSE, ending_time=ENDING_TIME)
        return unit.encode()

    def load(self) -> None:
        # By its path, which also works for a systemd that looks in another folder.
        run(*SYSTEMCTL, "enable", str(self.file))
        run(*SYSTEMCTL, "restart", self.file.name)

    def unload(self) -> None:
        answer_to(*SYSTEMCTL, "stop", self.file.name)  # which fails if it was never loaded
        answer_to(*SYSTEMCTL, "disable", self.file.name)
        self.file.unlink()
        answer_to(*SYSTEMCTL, "daemon-reload")

    def is_loaded(self) -> bool:
        return answer_to(*SYSTEMCTL, "is-enabled", self.file.name) == "enabled"

    def lifetime(self) -> str:
        if answer_to("loginctl", "show-user", str(os.getuid()), "-p", "Linger") == "Linger=yes":
            return "It runs whenever the computer is on."
        return "It runs while you are logged in, or always once you run `loginctl enable-linger`."
