"""The desk as a process: one per home, started on demand, and seen from outside."""

import json
import os
import re
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from relay_fsm import __version__, registry
from relay_fsm.adapters import system
from relay_fsm.adapters.system import private, processes
from relay_fsm.home import Home

PROXY = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
)
OFFERED = ("PATH", *system.DISPLAY, *PROXY)  # and no others, since a session's hold its API key
LOCALE_AND_TRUST = ("TZ", "LANG", "LANGUAGE", "SSL_CERT_FILE", "SSL_CERT_DIR")

# A hook's environment holds the client's API key, so the desk gets only these and what specs name.
_INHERITED = (*OFFERED, *system.ESSENTIALS, *LOCALE_AND_TRUST)

QUIET_SILENCE = 6.0  # a desk with nothing to do still beats this often
UNRESPONSIVE = 30.0
RETRY_TIME = 3.0  # for a desk that is down to try a session's PATH or proxy
NO_START = "The background process does not start. Run `relay-fsm desk` to see why."

_STAGES = {"dev": -4, "a": -3, "b": -2, "rc": -1, "post": 1}
_FINAL = (0, 0)


class Offer(NamedTuple):
    session: str  # or nothing, from a command or a program
    variables: dict[str, str]

    def only(self, names: tuple[str, ...]) -> dict[str, str]:
        return {name: self.variables[name] for name in names if name in self.variables}


def of_this_process() -> Offer:
    variables = {name: os.environ[name] for name in OFFERED if os.environ.get(name)}
    ids = (os.environ.get(client.session_variable) for client in registry.clients())
    return Offer(next(filter(None, ids), ""), variables)


class OfferFolder:
    """Where offers wait. A proxy's address may hold a password, so they are private and brief."""

    def __init__(self, home: Home) -> None:
        self._folder = home.run / "offers"
        self._ours = self._folder / f"{os.getpid()}.json"

    def leave(self, offer: Offer) -> None:
        with suppress(OSError):  # the desk carries on with what it has
            self._folder.mkdir(mode=0o700, exist_ok=True)
            system.replace_file(self._ours, json.dumps(offer._asdict()).encode())

    def holds_ours(self) -> bool:
        return self._ours.exists()

    def waiting(self) -> dict[Path, Offer]:
        """Oldest first. The caller removes each file once it has acted on it."""
        found = []
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                fields = json.loads(path.read_bytes())
                offer = Offer(fields["session"], fields["variables"])
                found.append((path.stat().st_mtime_ns, path, offer))
        return {path: offer for _, path, offer in sorted(found)}

    def empty(self) -> None:
        for path in self._folder.glob("*"):
            system.remove(path)


class LinkState(StrEnum):
    """How far the channel has come."""

    STARTING = "starting"
    CONNECTING = "connecting"
    UP = "up"
    DOWN = "down"


class Report(NamedTuple):
    """What a running desk says of itself."""

    pid: int
    version: str
    link: LinkState
    trouble: str


class DeskProcess:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = home.run / "desk.lock"
        self._report = home.run / "desk.json"
        self._beat = home.run / "desk.beat"
        self._stop = home.run / "desk.stop"
        self._offers = OfferFolder(home)
        self._published: Report | None = None

    # From outside.

    def ensure(self) -> None:
        """Start a desk unless one runs, and offer it this process's display, proxy and PATH.

        An older version is asked to give way.
        """
        lock = self.claim()
        report = self.report()
        if lock is None and report and is_older(report.version, than=__version__):
            self._end()
            lock = self.claim(timeout=1)
        self._start(lock)

    def replace_if_suspended(self, silent_for: float = 0) -> bool:
        """Return whether it was. `silent_for` spares a caller in a hurry most of the looking."""
        if not (self.silence() >= silent_for and self.is_suspended()):
            return False
        self._end(at_once=True)
        self._start(self.claim(timeout=1))
        return True

    def resume(self) -> None:
        if pid := self.pid():
            system.resume(pid)

    def is_suspended(self) -> bool:
        pid = self.pid()
        return pid is not None and processes.is_suspended(pid)

    def pid(self) -> int | None:
        """Its process, unless that is in another namespace."""
        report = self.report()
        is_here = report and self.is_running() and processes.holds(report.pid, self._lock)
        return report.pid if report and is_here else None

    def report(self) -> Report | None:
        try:
            found = json.loads(self._report.read_bytes())
            return Report(*(found[field] for field in Report._fields))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def trouble(self) -> str:
        """What stands in the desk's way, as it last said."""
        return report.trouble if (report := self.report()) else ""

    def trouble_for(self, session: str, timeout: float = 0) -> str:
        """The same, for a session that starts. A desk that is starting too gets `timeout` s.

        While the desk has yet to find out, the marker `run/warn.ID` has the session ask again.
        """
        marker = self._warning(session)
        # The session's PATH or proxy may be about to mend what is known to be wrong.
        report = system.wait_for(self._settled_report, RETRY_TIME if self.trouble() else timeout)
        if (report is None or report.link == LinkState.CONNECTING) and self.is_running():
            marker.touch(mode=0o600)
            return ""
        system.remove(marker)
        return report.trouble if report else self.trouble() or NO_START

    def owes_word(self, session: str) -> bool:
        return self._warning(session).exists()

    def pulse(self) -> float:
        """When the desk last reported. Good only for seeing it change, since clocks get set."""
        try:
            return os.stat(self._report).st_mtime
        except (FileNotFoundError, PermissionError):  # on Windows, while it is replaced
            return 0

    def silence(self) -> float:
        """Seconds since the desk last beat, not counting sleep. 0 if it never has."""
        try:
            return max(0.0, system.time_awake() - float(self._beat.read_bytes()))
        except (OSError, ValueError):
            return 0

    def is_running(self) -> bool:
        return system.is_locked(self._lock)

    def ask_to_stop(self) -> None:
        self._stop.touch(mode=0o600)

    def has_stopped(self, timeout: float) -> bool:
        """Wait for the desk that was asked to stop. The next one to start clears the request."""
        return system.wait_for(lambda: not (self.should_stop() and self.is_running()), timeout)

    def claim(self, timeout: float = 0) -> int | None:
        """The right to be this home's desk, as a descriptor to keep open."""
        lock = system.lock(self._lock, timeout)
        if lock is not None:
            for path in (self._report, self._beat, self._stop):
                system.remove(path)
            self._offers.empty()
        return lock

    # From the desk itself.

    def beat(self) -> None:
        # Written over in place, so that no reader finds it empty.
        with suppress(OSError), open(private(str(self._beat), os.O_WRONLY | os.O_CREAT), "w") as f:
            f.write(f"{system.time_awake():20.3f}")

    def publish(self, link: LinkState, trouble: str) -> None:
        report = Report(os.getpid(), __version__, link, trouble)
        if report == self._published:
            os.utime(self._report)
            return
        if link == LinkState.UP and not trouble:
            for marker in self._home.run.glob("warn.*"):
                system.remove(marker)
        try:
            system.replace_file(self._report, json.dumps(report._asdict()).encode())
        except FileNotFoundError:
            raise  # the lock went with the folder, so this desk must go too
        except OSError:
            return  # a full disk
        self._published = report

    def should_stop(self) -> bool:
        return self._stop.exists()

    def _start(self, lock: int | None) -> None:
        """Leave this process's offer, and start a desk if the lock was won."""
        self._offers.leave(of_this_process())
        if lock is not None:
            try:
                self._spawn(lock)
            finally:
                os.close(lock)

    def _warning(self, session: str) -> Path:
        return self._home.run / f"warn.{session}"

    def _end(self, *, at_once: bool = False) -> None:
        if pid := self.pid():
            system.end(pid, at_once=at_once)

    def _settled_report(self) -> Report | None:
        """Not from a desk that is starting, or down and yet to try what we offered."""
        is_offering = self._offers.holds_ours()  # first, since the desk reports and then takes it
        report = self.report()
        if (
            report is None
            or report.link == LinkState.STARTING
            or (report.link == LinkState.DOWN and is_offering)
        ):
            return None
        return report

    def _spawn(self, lock: int) -> None:
        wanted = {*_INHERITED, *(name for s in registry.everything() for name in s.variables)}
        env = {k: v for k, v in os.environ.items() if k in wanted or k.startswith("LC_")}
        # The desk inherits the lock, so a burst of hooks starts one and not a dozen.
        number = str(system.number_in_child(lock))
        desk = [sys.executable, "-I", "-m", "relay_fsm", "desk", "--lock", number]
        system.start_detached(desk, env | {"SIGNAL_CC_HOME": str(self._home.root)}, lock)


class PresenceQuery:
    """Asking the desk what it sees of presence, which may not be what the asker's terminal sees."""

    def __init__(self, home: Home) -> None:
        self._bell = home.desk_bell
        self._question = home.run / "presence.asked"
        self._answer = home.run / "presence.json"

    def ask(self, timeout: float) -> dict[str, float] | None:
        """The idle seconds by each source, or None if the desk does not say."""
        system.remove(self._answer)
        self._question.touch(mode=0o600)
        system.ring(self._bell)
        has_come = system.wait_for(self._answer.exists, timeout)
        return dict(json.loads(self._answer.read_bytes())) if has_come else None

    def take(self) -> bool:
        """For the desk: whether it was asked, once for each time."""
        with suppress(OSError):
            self._question.unlink()
            return True
        return False

    def answer(self, readings: object) -> None:
        with suppress(OSError):
            system.replace_file(self._answer, json.dumps(readings).encode())


def is_older(version: str, than: str) -> bool:
    """In the order of this project's versions. A hook cannot afford to import `packaging`."""
    return version != than and _rank(version) < _rank(than)


def _rank(version: str) -> tuple[list[int], list[tuple[int, int]]]:
    public = version.partition("+")[0]
    release = [int(n) for n in re.findall(r"\d+", re.split(r"[^\d.]", public)[0])]
    stages = [(_STAGES[name], int(n)) for name, n in re.findall(r"(dev|a|b|rc|post)(\d+)", public)]
    return [*release, 0, 0, 0][:3], [*stages, _FINAL]
