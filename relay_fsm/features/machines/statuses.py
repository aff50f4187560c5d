"""How each machine is doing, as the hub's desk last published it."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from relay_fsm.adapters import system
from relay_fsm.core.display.row import one_line
from relay_fsm.core.wording import age
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from . import roster

if TYPE_CHECKING:
    from .hub.guest import Guest

RECENT = 30.0
PUBLISHING = 5.0

_FILE = "machines.json"


class MachineStatus(NamedTuple):
    name: str
    connected: bool
    heard: float | None  # when, in seconds since 1970
    version: str
    trouble: str

    @property
    def words(self) -> str:
        if self.trouble:
            return self.trouble
        if self.connected:
            return f"Connected, with version {self.version}."
        if self.heard:
            return f"Last heard {age(max(0, time.time() - self.heard))} ago."
        return "Not heard from yet."


def statuses(home: Home) -> list[MachineStatus]:
    published, has_desk, found = _read(home), DeskProcess(home).is_running(), []
    for name in roster.names(home):
        said = published.get(name, {})
        heard = said.get("heard") or None
        is_recent = has_desk and heard is not None and time.time() - heard < RECENT
        version, trouble = (one_line(said.get(key, "")) for key in ("version", "trouble"))
        found.append(MachineStatus(name, is_recent and not trouble, heard, version, trouble))
    return found


class Publisher:
    """The hub's side, for `machines list`, `status` and `doctor`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._earlier = _read(home)  # by the desk before this one
        self._last = -math.inf
        self._caught_up: list[bool] = []

    def step(self, guests: "Sequence[Guest]", now: float) -> None:
        caught_up = [guest.is_caught_up for guest in guests]
        if caught_up != self._caught_up or now >= self._last + PUBLISHING:
            self._last, self._caught_up = now, caught_up
            found = {guest.name: self._entry(guest, now) for guest in guests}
            with suppress(OSError):
                system.replace_file(self._home.run / _FILE, json.dumps(found).encode())

    def _entry(self, guest: "Guest", now: float) -> dict[str, Any]:
        earlier = self._earlier.get(guest.name, {})
        return {
            "heard": max(guest.line.written, earlier.get("heard", 0)),
            "version": guest.version or earlier.get("version", ""),
            "trouble": " ".join(one.words(guest.version) for one in guest.troubles(now)),
        }


def _read(home: Home) -> dict[str, dict[str, Any]]:
    with suppress(OSError, ValueError):
        return dict(json.loads((home.run / _FILE).read_bytes()))
    return {}
