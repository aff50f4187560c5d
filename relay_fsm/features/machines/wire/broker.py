"""The hub's own nats-server: its configuration, and keeping one running.

It inherits a lock, and writes down its pid. While that lock is held it is alive, so the pid is
still its own. No other process is ever signalled.
"""

import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from logging import Logger
from pathlib import Path

from relay_fsm.adapters import system
from relay_fsm.adapters.system import processes
from relay_fsm.features.machines.config import joined, split
from relay_fsm.features.machines.roster import Roster
from relay_fsm.home import Home
from . import subjects
from .keys import Keys

MISSING = (
    "The hub needs nats-server, 2.9 or later. Run `brew install nats-server`, or on Debian and "
    "Ubuntu `sudo apt install nats-server`."
)
CANNOT_BE_A_HUB = "A hub needs Linux or macOS. This computer can join one, with `relay-fsm join`."
# Debian's is not on a user's PATH, nor Homebrew's on a desktop app's.
_FOLDERS = ("/usr/sbin", "/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin")
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_OBSTACLES = {
    errno.EADDRINUSE: "another program listens there, so choose another port",
    errno.EACCES: "only root may use that port, so choose one above 1023",
}
_ELSEWHERE = (
    "that is not an address of this computer right now. `relay-fsm machines add` takes one with "
    "--listen, if the machines know it by another"
)

STARTING_TIME = 2.0  # one that exits by itself sooner never worked
STOPPING_TIME = 2.0


class BrokerError(Exception):
    """Its message says what to do."""


def program() -> str:
    if not system.HAS_SHELL:
        raise BrokerError(CANNOT_BE_A_HUB)
    path = os.pathsep.join((os.environ.get("PATH", os.defpath), *_FOLDERS))
    if found := shutil.which("nats-server", path=path):
        return os.path.abspath(found)
    raise BrokerError(MISSING)


def bindable(listen: str, *, holds_port: bool = False) -> str:
    """The same address in numbers, provided that it is this computer's, and free or ours."""
    if not listen:
        raise BrokerError("Set `nats_url` again, or add the machines afresh with --address.")
    host, port = split(listen)
    try:
        found = socket.getaddrinfo(host, 0 if holds_port else port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        socket.create_server(address, family=family).close()
    except OSError as error:
        why = _OBSTACLES.get(error.errno or 0, _ELSEWHERE)
        raise BrokerError(f"The hub cannot listen at {listen}: {why}.") from None
    return joined(str(address[0]), port)


def url_of(listen: str) -> str:
    """The hub's own way to a broker that listens there."""
    host, port = split(listen)
    return f"nats://{joined(_EVERYWHERE.get(host, host), port)}"


def is_running(home: Home) -> bool:
    return system.is_locked(_lock_file(home))


def end_stray(home: Home) -> None:
    """End one that a killed desk left."""
    if is_running(home):
        with suppress(OSError, ValueError):
            if processes.holds(pid := int(_pid_file(home).read_text()), _lock_file(home)):
                os.kill(pid, signal.SIGKILL)
        system.wait_for(lambda: not is_running(home), STOPPING_TIME)


class Broker:
    def __init__(self, home: Home, log: Logger) -> None:
        self._home, self._log = home, log
        self._folder = home.root / "broker"
        self._settings = self._folder / "nats-server.conf"
        self._child: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._served: Roster | None = None
        self._address = ""

    def serve(self, roster: Roster) -> str:
        """See that it runs and lets in just these machines. Return the hub's way to it."""
        if self._child and (status := self._child.poll()) is not None:
            self._child = None
            if status > 0 and time.monotonic() - self._started < STARTING_TIME:
                command = f"{program()} -c {self._settings}"
                raise BrokerError(f"nats-server does not start. Run `{command}` to see why.")
            self._log.warning("nats-server ended with status %d", status)
        if not (self._child and self._served and self._served.listen == roster.listen):
            self._start(roster)
        elif roster != self._served:
            self._configure(roster)
            self._child.send_signal(signal.SIGHUP)
        return url_of(self._address)

    def note_silence(self) -> None:
        """It does not answer. Unless it is still starting, it is stuck and must be replaced."""
        if time.monotonic() - self._started > STARTING_TIME:
            self.stop()

    def stop(self) -> None:
        """It has nothing to save, so it is killed."""
        if child := self._child:
            self._child = None
            child.kill()
            child.wait()
        with suppress(FileNotFoundError):  # the home has been removed
            end_stray(self._home)

    def _start(self, roster: Roster) -> None:
        self.stop()
        path = program()
        if (lock := system.lock(_lock_file(self._home), timeout=0.2)) is None:
            raise BrokerError("An earlier nats-server of this hub is still running. End it.")
        try:
            _pid_file(self._home).unlink(missing_ok=True)
            self._address = bindable(roster.listen)
            self._configure(roster)
            self._started = time.monotonic()
            self._child = subprocess.Popen(
                [path, "--config", str(self._settings), "--pid", str(_pid_file(self._home))],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # anyone who can reach it could fill a log
                cwd=self._folder,
                pass_fds=[lock],
                start_new_session=True,
                umask=0o077,
            )
        except OSError as error:
            raise BrokerError(f"nats-server does not start: {error.strerror}.") from None
        finally:
            os.close(lock)

    def _configure(self, roster: Roster) -> None:
        lines = [
            "# The hub writes this file afresh, from roster.json.",
            f'listen: "{self._address}"',
            f"jetstream {{ store_dir: {json.dumps(str(self._folder), ensure_ascii=False)} }}",
            f"authorization {{ {users(roster)} }}",
        ]
        self._folder.mkdir(mode=0o700, exist_ok=True)
        system.replace_file(self._settings, "\n".join([*lines, ""]).encode())
        self._served = roster


def users(roster: Roster) -> str:
    """The hub and each machine, as a server's configuration lists them."""
    entries = {"hub": subjects.hub_user(Keys(roster.seed).public)}
    entries |= {name: subjects.machine_user(it) for name, it in roster.machines.items()}
    return "users: [\n" + "".join(f"  # {name}\n  {it}\n" for name, it in entries.items()) + "]"


def _lock_file(home: Home) -> Path:
    return home.run / "nats-server.lock"


def _pid_file(home: Home) -> Path:
    return home.run / "nats-server.pid"
