"""Locks, doorbells, files and processes on Linux and macOS. Hooks load this: it imports little."""

import fcntl
import os
import select
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

# What the system can do.
HAS_SHELL = True  # /bin/sh, with the signals and process groups that go with it
HAS_UNIX_SOCKETS = True
MOVES_OPEN_FILES = True
HAS_CERTIFICATE_STORE = sys.platform == "darwin"  # in place of files
USES_HOMEBREW = sys.platform == "darwin"
SERVICE_MANAGER = {"darwin": "launchd", "linux": "systemd"}.get(sys.platform, "")

HANG_UP = 1  # the signal that a closing terminal sends
_SIGKILL, _SIGTERM = 9, 15  # the `signal` module would cost every hook a millisecond

# The variables that any program may need.
ESSENTIALS = ("HOME", "USER", "LOGNAME", "TMPDIR")
# The variables that lead to a display.
DISPLAY = (
    *("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"),
    *("XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"),
)


def lock(path: Path, timeout: float = 0) -> int | None:
    """Return a descriptor that holds the lock until it is closed, or None after `timeout` s.

    A child that inherits the descriptor holds the lock too. The kernel frees it if they die.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + timeout
    pause = 0.0002
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return None
            time.sleep(pause)
            pause = min(pause * 1.5, 0.02)
        else:
            return descriptor


def number_in_child(lock: int) -> int:
    """How a program that inherits the lock can name it."""
    return lock


def keep_from_children(number: int) -> None:
    """For that program."""
    os.set_inheritable(number, False)


def lock_contents(file: IO[bytes]) -> None:
    """Wait for the kind of lock that Java takes, and hold it until the file is closed."""
    os.lockf(file.fileno(), os.F_LOCK, 0)


def are_contents_locked(file: IO[bytes]) -> bool:
    try:
        os.lockf(file.fileno(), os.F_TEST, 0)  # asks, and takes nothing
    except (BlockingIOError, PermissionError):
        return True
    return False


class Doorbell:
    """The listening end of a named pipe that says "look again", and nothing more."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        # Also open for writing, so that a ringer who leaves is not an end of file.
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def wait(self, timeout: float) -> None:
        # Not select(), which fails in a program with over a thousand files open.
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        if poll.poll(max(0.0, timeout) * 1000):
            os.read(self._pipe, 4096)

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        os.close(self._pipe)


def ring(bell: Path) -> None:
    _touch(bell, b"!")


def is_attended(bell: Path) -> bool:
    """Whether its listener still lives. Unlike a process id, this is never someone else's."""
    return _touch(bell, b"")


def _touch(bell: Path, sound: bytes) -> bool:
    try:
        pipe = os.open(bell, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    if sound:
        with suppress(OSError):  # a full pipe has been rung enough
            os.write(pipe, sound)
    os.close(pipe)
    return True


def private(path: str, flags: int) -> int:
    """An `opener` for `open()` that creates files only their owner can read."""
    return os.open(path, flags, 0o600)


def move_over(source: Path, target: Path) -> None:
    """Even if someone is reading the target."""
    source.replace(target)


def remove(path: Path) -> None:
    """If it is there, and even if someone is reading it."""
    path.unlink(missing_ok=True)


def sync(descriptor: int) -> None:
    """Put a file on the disk itself. On macOS, `fsync` goes no further than the disk's cache."""
    os.fsync(descriptor)
    if command := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, command)


def is_ours(path: Path) -> bool:
    return path.stat().st_uid == os.getuid()


def is_open_to_others(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o077)


def is_read_only(path: Path) -> bool:
    """As in Nix's store: not meant to be changed, and no other user but root could change it."""
    status = path.stat()
    is_trusted = status.st_uid in (0, os.getuid()) and not status.st_mode & 0o022
    return is_trusted and not (status.st_mode & 0o200 and os.access(path, os.W_OK))


def close_to_others(path: Path) -> None:
    path.chmod(0o700 if path.is_dir() else 0o600)


def command_to_close(folder: Path) -> str:
    """What the owner can run to close everything in it."""
    import shlex

    return f"chmod -R go= {shlex.quote(str(folder))}"


def is_safe_to_follow(path: str, cwd: str) -> bool:
    """Whether a path that an agent gave can be looked up, with one result and no other effect."""
    return True


def start_detached(command: Sequence[str], env: Mapping[str, str], lock: int) -> None:
    """Start a program that inherits the lock and outlives us."""
    import subprocess

    # The shell is the second fork: a client kills a hook's descendants, even in a new session.
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *command],
        env=env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        start_new_session=True,
        check=True,
    )


def start_apart(command: Sequence[str], lock: int | None, **options: Any) -> "Popen[bytes]":
    """Start a child that inherits the lock, in a group of its own that Ctrl-C does not reach."""
    import subprocess

    kept = [] if lock is None else [lock]
    return subprocess.Popen(command, pass_fds=kept, start_new_session=True, umask=0o077, **options)


def end_group(leader: int, *, at_once: bool = False) -> None:
    """End such a child and whatever it has started, even if they are suspended."""
    import signal

    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, _SIGKILL if at_once else _SIGTERM)
        os.killpg(leader, signal.SIGCONT)


def end(pid: int, *, at_once: bool = False) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, _SIGKILL if at_once else _SIGTERM)


def resume(pid: int) -> None:
    import signal

    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def parent() -> int:
    """A number that changes if this process is orphaned, where the system shows that."""
    return os.getppid()


def prepare_command() -> None:
    """What `relay-fsm` does before any of its commands."""
    os.umask(0o077)


def uptime() -> float:
    """Seconds since the computer started, sleep included."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def time_awake() -> float:
    """Seconds on a clock that all processes share, and that stands still in sleep."""
    return time.monotonic()
