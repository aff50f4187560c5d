"""How each machine is doing, as the hub's desk last published it."""

import json
import time
from contextlib import suppress
from typing import NamedTuple

from relay_fsm.core.display.row import one_line
from relay_fsm.core.wording import age
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from . import roster

RECENT = 30.0


class Standing(NamedTuple):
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


def standings(home: Home) -> list[Standing]:
    published = {}
    with suppress(OSError, ValueError):
        published = json.loads((home.run / "machines.json").read_bytes())
    has_desk, found = DeskProcess(home).is_running(), []
    for name in roster.names(home):
        said = published.get(name, {})
        heard = said.get("heard") or None
        is_recent = has_desk and heard is not None and time.time() - heard < RECENT
        version, trouble = (one_line(said.get(key, "")) for key in ("version", "trouble"))
        found.append(Standing(name, is_recent and not trouble, heard, version, trouble))
    return found
