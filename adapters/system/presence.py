"""How long the computer has been without input."""

import math
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import psutil

from relay_fsm.adapters.system import DISPLAY

Reader = Callable[[], float | None]
Display = Mapping[str, str]  # the variables that lead to one

TIMEOUT = 2.0
RETRY = 60.0  # before a built-in reader that failed is run again
MOST_STUMBLES = 5
MOST_DISPLAYS = 4

_GNOME = (
    *("dbus-send", "--session", "--print-reply=literal", "--dest=org.gnome.Mutter.IdleMonitor"),
    *("/org/gnome/Mutter/IdleMonitor/Core", "org.gnome.Mutter.IdleMonitor.GetIdletime"),
)

PAUSE = 1  # seconds without input that swayidle reports

# `-C` keeps out the user's own file, which would lock the screen. The shell ends swayidle when its
# input closes, so not even a killed desk leaves one behind.
_SCRIPT = f"""
swayidle -w -C /dev/null timeout {PAUSE} 'echo paused' resume 'echo resumed' &
exec >&-
read -r _
kill $!
"""


class Source(StrEnum):
    COMMAND = "`idle_command`"
    MACOS = "macOS"
    WINDOWS = "Windows"
    GNOME = "GNOME"
    WAYLAND = "`swayidle`"
    X11 = "`xprintidle`"
    XWAYLAND = "X11 windows"  # under Wayland, X sees input only to its own
    TERMINALS = "terminals"


Readings = dict[Source, float]


class Presence:
    """Reads every display that it has been told of, so that none can push a working one out."""

    def __init__(self) -> None:
        self._screens: list[_Screen] = []  # oldest first
        self.add({name: os.environ[name] for name in DISPLAY if os.environ.get(name)})

    def add(self, display: Display) -> None:
        if sys.platform == "darwin":
            display = {}  # ioreg needs none
        if any(screen.display == display for screen in self._screens):
            return
        if not (readers := _readers_of(display)):
            return
        screens = self._screens.copy()  # another thread may be reading them
        if len(screens) >= MOST_DISPLAYS:
            spare = min(screens, key=_Screen.worth)
            screens.remove(spare)
            spare.close()
        self._screens = [*screens, _Screen(display, readers)]

    def read(self, idle_command: Sequence[str] | None) -> Readings:
        """The idle seconds by each source that answers."""
        if idle_command:
            seconds = Program(idle_command, r"\A\s*(\d+(?:\.\d+)?)\s*\Z", 1)()
            return {} if seconds is None else {Source.COMMAND: seconds}
        found = [reading for screen in self._screens for reading in screen.read().items()]
        if (typed := idle_in_terminals()) is not None:
            found.append((Source.TERMINALS, typed))
        return dict(sorted(found, key=lambda reading: -reading[1]))  # each source's smallest

    def close(self) -> None:
        for screen in self._screens:
            screen.close()


@dataclass
class _Screen:
    display: Display
    readers: dict[Source, Reader]
    works: bool | None = None  # until it is read

    def read(self) -> Readings:
        found = {name: n for name, reader in self.readers.items() if (n := reader()) is not None}
        self.works = bool(found)
        return found

    def worth(self) -> tuple[bool, bool]:
        """Each SSH login can bring a display of its own, named after a host, which soon goes."""
        is_local = "WAYLAND_DISPLAY" in self.display or self.display.get("DISPLAY", "")[:1] == ":"
        return self.works or (self.works is None and is_local), is_local

    def close(self) -> None:
        for reader in self.readers.values():
            if isinstance(reader, Swayidle):
                reader.close()


class Program:
    """A program that prints idle time, in units of which `per_second` make a second."""

    def __init__(
        self,
        command: Sequence[str],
        pattern: str,
        per_second: float,
        environment: Callable[[], Mapping[str, str]] = os.environ.copy,
    ) -> None:
        self._command = command
        self._pattern = pattern
        self._per_second = per_second
        self._environment = environment
        self._resting_until = 0.0
        self._stumbles = math.inf  # failures since it last worked

    def __call__(self) -> float | None:
        if time.monotonic() < self._resting_until or not shutil.which(self._command[0]):
            return None
        found = re.search(self._pattern, self._run())
        self._stumbles = 0 if found else self._stumbles + 1
        # One that never worked is for another desktop, and one that keeps failing has lost its own.
        if self._stumbles > MOST_STUMBLES:
            self._resting_until = time.monotonic() + RETRY
        return float(found[1]) / self._per_second if found else None

    def _run(self) -> str:
        try:
            return subprocess.run(
                self._command,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return ""


def _readers_of(display: Display) -> dict[Source, Reader]:
    if sys.platform == "win32":
        from relay_fsm.adapters.system.windows import idle_seconds

        return {Source.WINDOWS: idle_seconds}
    if sys.platform == "darwin":
        ioreg = [shutil.which("ioreg") or "/usr/sbin/ioreg", "-c", "IOHIDSystem", "-r", "-d", "1"]
        return {Source.MACOS: Program(ioreg, r'"HIDIdleTime" = (\d+)', 1e9)}

    def environment() -> dict[str, str]:
        return {k: v for k, v in os.environ.copy().items() if k not in DISPLAY} | {**display}

    readers: dict[Source, Reader] = {}
    if "DBUS_SESSION_BUS_ADDRESS" in display:
        readers[Source.GNOME] = Program(_GNOME, r"uint64 (\d+)", 1000, environment)
    if "WAYLAND_DISPLAY" in display:
        readers[Source.WAYLAND] = Swayidle(environment)
    if "DISPLAY" in display:
        is_wayland = "WAYLAND_DISPLAY" in display or display.get("XDG_SESSION_TYPE") == "wayland"
        source = Source.XWAYLAND if is_wayland else Source.X11
        readers[source] = Program(["xprintidle"], r"\A(\d+)", 1000, environment)
    return readers


class Swayidle:
    """Input under Wayland compositors such as KDE's and sway, which tell of it only as it happens.

    Only a change counts as input. Silence does not, since a video can hold off every pause.
    """

    def __init__(self, environment: Callable[[], Mapping[str, str]]) -> None:
        self._environment = environment
        self._shell: subprocess.Popen[bytes] | None = None
        self._started = -math.inf
        self._last_input: float | None = None  # None until it proves to work
        self._start()

    def __call__(self) -> float | None:
        """Infinite if there has been no input since it began to listen."""
        if self._shell is None and time.monotonic() >= self._started + RETRY:
            self._start()
        last_input = self._last_input
        return None if last_input is None else time.monotonic() - last_input

    def close(self) -> None:
        self._started = math.inf
        if (shell := self._shell) and shell.stdin:
            shell.stdin.close()

    def _start(self) -> None:
        self._started = time.monotonic()
        with suppress(OSError):
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT],
                env=self._environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            threading.Thread(target=self._follow, args=(self._shell,), daemon=True).start()

    def _follow(self, shell: subprocess.Popen[bytes]) -> None:
        with shell:
            for line in shell.stdout or ():
                if self._last_input is None:
                    self._last_input = -math.inf  # the first pause is counted from its own start
                else:
                    self._last_input = time.monotonic() - (PAUSE if line == b"paused\n" else 0)
            self._last_input = None
        self._shell = None


def idle_in_terminals(devices: Path = Path("/dev")) -> float | None:
    """A terminal's access time moves on input and not on output, on Linux in steps of up to 8 s."""
    if sys.platform == "win32":
        return None
    latest = None
    for path in _of_remote_logins(devices) if sys.platform == "darwin" else _all(devices):
        try:
            status = path.stat()
        except OSError:  # closed meanwhile
            continue
        # One that was only opened, as by a script, still has the times it was made with.
        if status.st_uid == os.getuid() and status.st_atime_ns != status.st_ctime_ns:
            latest = max(latest or 0.0, status.st_atime)
    return None if latest is None else max(0.0, time.time() - latest)


def _all(devices: Path) -> Iterable[Path]:
    return (*devices.glob("pts/[0-9]*"), *devices.glob("tty[0-9]*"))


def _of_remote_logins(devices: Path) -> Iterable[Path]:
    """macOS moves the time on every read, so a terminal that an agent opens would look typed in."""
    return [
        devices / login.terminal
        for login in psutil.users()
        # tmux and X11 put their own names where the host belongs.
        if login.terminal and login.host and not login.host.startswith(("tmux(", ":", "/"))
    ]
