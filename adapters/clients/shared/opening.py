"""What every client puts in the event that opens a prompt."""

import os
from typing import NamedTuple

from relay_fsm.config import Config
from relay_fsm.core.events import Standing
from relay_fsm.core.prompt import LONGEST_WAIT
from .paths import repository_of


class Timings(NamedTuple):
    """As in `Opened`."""

    wait: float
    hold: float
    idle: float
    escalation: float | None


def timings(kind: str, standing: Standing, config: Config) -> Timings:
    wait, hold = config.wait, LONGEST_WAIT
    if standing is Standing.AFTER_TURN:
        wait, hold = config.listen, config.wait
    elif standing is Standing.BESIDE_DIALOG and "wait" not in config:
        wait = LONGEST_WAIT  # it keeps nobody waiting, so it can last as long as its dialog
    if kind == "form":
        wait = config.elicitation_timeout or wait
    return Timings(wait, hold, config.idle, config.escalation_seconds)


def project_at(folder: str) -> str:
    """The folder's name or, for a git worktree, its repository's."""
    return short(os.path.basename(repository_of(folder) or folder.rstrip(os.sep + "/")))


def short(name: str) -> str:
    """And valid, since events are kept for good."""
    return name[:200].encode(errors="replace").decode()
