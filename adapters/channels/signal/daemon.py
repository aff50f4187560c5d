"""Starting, adopting and stopping the relay's own signal-cli.

The daemon inherits a lock on a file that holds its pid. While that lock is held the daemon is
alive, so the pid is still its own, whichever desk in this namespace started it. No other process is
ever signalled.
"""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.adapters.system import processes
from relay_fsm.home import Home
from relay_fsm.logs import open_log
from relay_fsm.ports import ChannelError
from . import account, failures, rpc
from .backend import Timeouts

_IGNORED = ("--ignore-stories", "--ignore-avatars", "--ignore-stickers")

# What signal-cli or its start script says, and the failure that it means.
_SIGNS = {
    "Config file is in use by another instance": "AccountHeld",
    "too old for the Signal-Server": "Outdated",
    "DeprecatedVersionException": "Outdated",
    "StatusCode: 499": "Outdated",
    ": [499]": "Outdated",
    "Missing required native library": "NoBuild",
    "relinking required": "RelinkNeeded",
    "is not registered": "UnknownAccount",
    "Authorization failed": "UnknownAccount",
    "unrecognized arguments": "OldVersion",
    "UnsupportedClassVersionError": "JavaMissing",
    "JAVA_HOME": "JavaMissing",
    "Unable to locate a Java Runtime": "JavaMissing",
}
# A log line's own words end where its data begins: at a colon, a quote, a digit or a bracket.
_HEADING = re.compile(r"(?:(?:INFO|WARN|ERROR) +[A-Za-z]+ - |Failed to |Error while )[A-Za-z ,.]*")
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]+(?:Exception|Error)\b")


class Daemon:
    def __init__(
        self,
        home: Home,
        program: str,
        number: str | None,  # None opens every account, and can add one
        address: tuple[str, ...],
        timeouts: Timeouts,
        *,
        receives: bool = True,
        keeps_sent: bool = False,
        folder: Path | None = None,  # the relay's own, in which it may download files
    ) -> None:
        self._home = home
        self._program = program
        self._number = number
        self._folder = folder
        self._timeouts = timeouts
        which = ("-a", number) if number else ()
        send_log = () if keeps_sent else ("--disable-send-log",)
        files = () if folder else ("--ignore-attachments",)
        serving = self._serving(address, receives)
        self._arguments = ("--scrub-log", *send_log, *which, *serving, *files, *_IGNORED)
        self._settings = hashlib.sha256(repr((program, self._arguments)).encode()).hexdigest()
        self._lock_file = home.run / "signal-cli.lock"
        self._pipe = home.run / "signal-cli.stderr"
        # Testing the file's lock takes it for a moment, so threads must take turns.
        self._turn = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._stderr: Follower | None = None
        self._is_closing = self._closed = False

    @property
    def complaint(self) -> str | None:
        """The failure that its stderr has named, if any."""
        return stderr.trouble if (stderr := self._stderr) else None

    def is_running(self) -> bool:
        """Whether this home has a daemon, for these settings or others."""
        return not self._exits_within(0)

    def check(self) -> str:
        """Return the program's path, or raise if it could not be started."""
        path = shutil.which(os.path.expanduser(self._program))
        if path is None:
            raise failures.final("FileNotFoundError")
        if not self.is_running() and account.is_held(self._number):
            raise failures.final("AccountHeld")
        return os.path.abspath(path)

    def adopt(self) -> bool:
        """Whether a daemon runs for these settings. One that runs for others is stopped."""
        with self._turn:
            self._refuse_if_closed()
            if not self.is_running() or self._record()[1] != self._settings:
                self.stop()
                return False
            if self._stderr is None:
                self._stderr = Follower(self._open_pipe(), self._home.daemon_log)
            return True

    def start(self) -> None:
        with self._turn, contextlib.ExitStack() as ours:
            self._refuse_if_closed()
            program = self.check()
            if (lock := system.lock(self._lock_file, timeout=1)) is None:
                raise failures.final("AccountHeld")
            ours.callback(os.close, lock)
            os.ftruncate(lock, 0)
            self._pipe.unlink(missing_ok=True)
            reader = self._open_pipe()
            stderr = ours.enter_context(self._pipe.open("wb"))
            self._stderr = Follower(reader, self._home.daemon_log)
            own = ("--config", str(self._folder)) if self._folder else ()
            self._child = system.start_apart(
                [program, *(own or account.folder_flags(self._number)), *self._arguments],
                lock,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd=self._home.run,
            )
            os.write(lock, f"{self._child.pid} {self._settings}".encode())

    def trouble(self) -> ChannelError | None:
        """Why a daemon that does not listen yet never will."""
        with self._turn:
            running = self.is_running()
            if self._stderr and not running:
                self._stderr.finish(self._timeouts.stop)
            if self.complaint:
                return failures.final(self.complaint)
            return None if running else failures.exited()

    def stop(self) -> None:
        """End it, so that another can start. Only one that is still there much later is killed.

        It may be finishing a sync, and signal-cli deletes the records that a killed sync missed.
        """
        with self._turn:
            if self._closed:
                return  # whatever runs now belongs to a later desk
            self._end()
            deadline = time.monotonic() + self._timeouts.sync
            while not self._exits_within(self._timeouts.stop):
                if self._is_closing:
                    return  # it ends by itself, or the next desk sees to it
                if time.monotonic() >= deadline:
                    self._end(at_once=True)
                    self._exits_within(self._timeouts.stop)
                    break
            if self._child:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._child.wait(self._timeouts.stop)
            if self._stderr:
                self._stderr.finish(self._timeouts.stop)
            self._child = self._stderr = None

    def close(self) -> None:
        self._is_closing = True
        with self._turn:
            self.stop()
            self._closed = True

    def _serving(self, address: tuple[str, ...], receives: bool) -> tuple[str, ...]:
        # In either mode, replies wait at the server while nobody listens.
        mode = ("--receive-mode", "on-connection" if receives else "manual")
        return "daemon", *address, *mode, "--no-receive-stdout"

    def _end(self, *, at_once: bool = False) -> None:
        if self.is_running() and (pid := self._record()[0]) and self._is_here(pid):
            # The whole group, since `signal-cli` may be a script with Java under it.
            system.end_group(pid, at_once=at_once)

    def _is_here(self, pid: int) -> bool:
        is_child = self._child is not None and self._child.pid == pid
        return is_child or processes.group_holds(pid, self._lock_file)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise failures.not_connected()

    def _exits_within(self, seconds: float) -> bool:
        with self._turn:
            if not self._lock_file.exists():
                return self._child is None or self._child.poll() is not None
            if (lock := system.lock(self._lock_file, seconds)) is None:
                return False
            os.ftruncate(lock, 0)  # that pid may soon be another process's
            os.close(lock)
            return True

    def _record(self) -> tuple[int | None, str]:
        """The running daemon's pid and settings."""
        if self._child and self._child.poll() is None:
            return self._child.pid, self._settings
        pid, _, settings = self._lock_file.read_text().partition(" ")
        return int(pid) if pid.isdigit() else None, settings

    def _open_pipe(self) -> int:
        with contextlib.suppress(FileExistsError):
            os.mkfifo(self._pipe, 0o600)
        descriptor = os.open(self._pipe, os.O_RDONLY | os.O_NONBLOCK)  # or it waits for a writer
        os.set_blocking(descriptor, True)
        return descriptor


def trouble_in(line: str) -> str | None:
    if "AccountsStore" in line:  # every signal-cli locks the list of accounts, for a moment
        return None
    return next((name for sign, name in _SIGNS.items() if sign in line), None)


def summary(line: str) -> str:
    """The line without its data. An exception's message can quote anything, even a chat."""
    heading = _HEADING.match(line)
    kept = [heading[0].strip()] if heading else [sign for sign in _SIGNS if sign in line]
    kept += [name for name in _EXCEPTION.findall(line) if name not in kept]
    return " ".join(kept) or "(a line that may hold private text)"


class Follower:
    """Copies stderr to the log until the daemon exits.

    It comes through a named pipe, which the next desk can open if this one is killed.
    """

    def __init__(self, descriptor: int, log: Path) -> None:
        self.trouble: str | None = None
        self._thread = threading.Thread(
            target=self._copy, args=(descriptor, log), name="signal-stderr", daemon=True
        )
        self._thread.start()

    def finish(self, timeout: float) -> None:
        self._thread.join(timeout)

    def _copy(self, descriptor: int, path: Path) -> None:
        log = open_log(path)
        try:
            for raw in rpc.lines(iter(partial(os.read, descriptor, 65536), b"")):
                line = raw[:1000].decode(errors="replace")
                self.trouble = trouble_in(line) or self.trouble
                if line.strip() and not line.startswith("\tat "):
                    log.info(summary(line))
        finally:
            os.close(descriptor)
            for handler in log.handlers:
                handler.close()
