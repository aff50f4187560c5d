"""Keeping the computer from sleeping while it is idle, and knowing when it has slept.

Nothing here keeps the display on, counts as input, or stops a sleep that the owner asks for, as by
closing the lid.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence

from relay_fsm.adapters.system import end_group, time_awake, uptime

TIMEOUT = 5.0  # for a program to take hold

_WHO, _WHY = "relay-fsm", "Waiting for an answer from your phone"

# Each of these holds for as long as the command that follows it runs.
_MACOS = ("caffeinate", "-i")
_GNOME = ("gnome-session-inhibit", "--app-id", _WHO, "--reason", _WHY, "--inhibit", "suspend")
_KDE = ("kde-inhibit", "--power", "--")
_LOGIND = ("systemd-inhibit", f"--who={_WHO}", f"--why={_WHY}", "--what=sleep")

# It ends after a day, so that even a suspended desk lets go.
_COMMAND = ("/bin/sh", "-c", "echo held; exec sleep 86400")

# Runs a program, and ends its process group when the input closes, as it does if we are killed.
_TETHER = """
exec 3<&0 </dev/null
(read -r _ <&3; kill 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


def seconds_slept() -> float:
    """A count that grows only during sleep. A delay between its readings can make it too low."""
    return uptime() - time_awake()


class _ProgramHold:
    """One stretch of staying awake. `release` returns at once, and works from any thread."""

    def __init__(self) -> None:
        self.program = ""  # the last that was tried
        self._process: subprocess.Popen[str] | None = None
        self._complaint = ""  # what that program printed
        self._tether, ours = os.pipe()
        self._our_end = os.fdopen(ours, "wb")

    def take(self) -> str:
        """Return why the computer cannot be held, or nothing once it is. May be slow."""
        try:
            for way in self._ways():
                if shutil.which(way[0]) and not self._our_end.closed and self._try(way):
                    return ""
        finally:
            os.close(self._tether)
        if self.program:
            return f"`{self.program}` failed or was refused, as it can be over SSH"
        return f"`{way[0]}` is not on PATH"

    def wait(self) -> None:
        """Until it is released, or its program ends."""
        if process := self._process:
            with process:
                for _ in process.stdout or ():
                    pass

    def release(self) -> None:
        self._our_end.close()

    def _ways(self) -> Iterator[Sequence[str]]:
        if sys.platform == "darwin":
            yield _MACOS
            return
        # A desktop's own comes first, since only the desktop knows idleness from a wish to sleep.
        if os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
            yield from (_GNOME, _KDE)
        logind: Sequence[str] = (*_LOGIND, "--no-ask-password")
        yield (*logind, "--mode=block-weak")
        if "--no-ask-password" in self._complaint:  # one too old to know that never asks
            logind = _LOGIND
            yield (*logind, "--mode=block-weak")
        # Where `block-weak` is known, `block` also stops the owner's own suspend, and with it a
        # closed lid under KDE. Where it is not, `block` is as weak.
        if "Invalid mode" in self._complaint:
            yield (*logind, "--mode=block")

    def _try(self, way: Sequence[str]) -> bool:
        self.program, self._complaint = way[0], ""
        try:
            self._process = process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "sh", *way, *_COMMAND],
                env=os.environ | {"QT_FORCE_STDERR_LOGGING": "1"},
                stdin=self._tether,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                start_new_session=True,
            )
        except OSError:
            return False
        timer = threading.Timer(TIMEOUT, end_group, [process.pid], {"at_once": True})
        timer.daemon = True
        timer.start()
        is_held = self._takes_hold(process)
        timer.cancel()
        if not is_held:
            end_group(process.pid, at_once=True)
            self.wait()
            self._process = None
        return is_held

    def _takes_hold(self, process: subprocess.Popen[str]) -> bool:
        for line in process.stdout or ():
            if line == "held\n":
                return "Inhibit failed" not in self._complaint  # KDE's runs the command anyway
            self._complaint += line
        return False


if sys.platform == "win32":
    from relay_fsm.adapters.system.windows import Hold as Hold
else:
    Hold = _ProgramHold
