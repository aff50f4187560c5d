"""How long the computer has been without input."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

Reader = Callable[[], float | None]

TIMEOUT = 2.0
RETRY = 60.0  # before a built-in reader that failed is run again
TERMINALS = ("pts/[0-9]*", "tty[0-9]*", "ttys[0-9]*")

_DBUS = ("dbus-send", "--session", "--print-reply=literal")


def reader_for(idle_command: Sequence[str] | None) -> Reader:
    if idle_command:
        return Program(idle_command, r"\A\s*(\d+(?:\.\d+)?)\s*\Z", 1, retry=0)
    readers: list[Reader] = [*_desktop_readers(), terminal_idle]
    return lambda: smallest(reader() for reader in readers)


def smallest(readings: Iterable[float | None]) -> float | None:
    return min((reading for reading in readings if reading is not None), default=None)


def terminal_idle(devices: Path = Path("/dev")) -> float | None:
    """Since the last keystroke in any of this user's terminals, which covers SSH.

    A terminal's access time moves on input and not on output, on Linux in steps of up to 8 s.
    """
    latest = None
    for path in (path for pattern in TERMINALS for path in devices.glob(pattern)):
        try:
            status = path.stat()
        except OSError:  # closed meanwhile
            continue
        # One that was only opened, as by a script, still has the times it was made with.
        if status.st_uid == os.getuid() and status.st_atime_ns != status.st_ctime_ns:
            latest = max(latest or 0.0, status.st_atime)
    return None if latest is None else max(0.0, time.time() - latest)


class Program:
    """A program that prints idle time, in units of which `per_second` make a second."""

    def __init__(
        self, command: Sequence[str], pattern: str, per_second: float, retry: float = RETRY
    ) -> None:
        self._command = command
        self._pattern = pattern
        self._per_second = per_second
        self._retry = retry
        self._resting_until = 0.0
        self._has_worked = False

    def __call__(self) -> float | None:
        if time.monotonic() < self._resting_until:
            return None
        found = re.search(self._pattern, self._run())
        if found is None:
            # One that never worked is for another desktop. One that did may only have stumbled.
            self._resting_until = 0 if self._has_worked else time.monotonic() + self._retry
            return None
        self._has_worked = True
        return float(found[1]) / self._per_second

    def _run(self) -> str:
        try:
            return subprocess.run(
                self._command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return ""


def _desktop_readers() -> list[Reader]:
    if sys.platform == "darwin":
        ioreg = shutil.which("ioreg") or "/usr/sbin/ioreg"
        return [
            Program([ioreg, "-c", "IOHIDSystem", "-r", "-d", "1"], r'"HIDIdleTime" = (\d+)', 1e9)
        ]
    readers: list[Reader] = []
    if "DBUS_SESSION_BUS_ADDRESS" in os.environ:
        gnome = "org.gnome.Mutter.IdleMonitor"
        call = [f"--dest={gnome}", "/org/gnome/Mutter/IdleMonitor/Core", f"{gnome}.GetIdletime"]
        readers.append(Program([*_DBUS, *call], r"uint64 (\d+)", 1000))
    # Under Wayland, X sees input only to its own windows, which is still input.
    if "DISPLAY" in os.environ:
        readers.append(Program(["xprintidle"], r"\A(\d+)", 1000))
    return readers
