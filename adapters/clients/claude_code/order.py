"""Keeping a session's hooks in order, although the client does not wait for those that observe.

The launcher makes a marker file for an observer before it lets the client go on, and removes it
when the observer has finished. It tells each hook which markers it found.
"""

import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from relay_fsm.adapters import system

LONGEST_TURN = 5.0  # an observer that takes longer has been killed or suspended
FORGOTTEN = 3600.0


def wait_for_turn(ahead: Sequence[str]) -> None:
    system.wait_for(lambda: all(age(m) >= LONGEST_TURN for m in ahead), LONGEST_TURN, every=0.002)
    for marker in ahead:
        if not 0 <= age(marker) < FORGOTTEN:  # below 0 if the clock was set back
            with suppress(FileNotFoundError):
                os.unlink(marker)


def age(marker: str) -> float:
    """Seconds since that observer's event. Infinite once it is over."""
    try:
        return time.time() - os.stat(marker).st_mtime
    except FileNotFoundError:
        return math.inf
