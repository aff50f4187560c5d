"""Keeping a session's hooks in order, although the client does not wait for those that observe.

The launcher makes a marker file for an observer before it lets the client go on, and removes it
when the observer has finished. It tells each hook which markers it found.
"""

import os
import time
from contextlib import suppress

from relay_fsm.adapters import system

LONGEST_TURN = 5.0  # an observer that takes longer has been killed or suspended


def wait_for_turn(own: str = "", *ahead: str) -> bool:
    """Return False if a later hook has gone ahead, whose prompt this one must not settle."""
    system.wait_for(lambda: not any(map(_is_current, ahead)), LONGEST_TURN, every=0.002)
    for marker in ahead:
        with suppress(FileNotFoundError):
            os.unlink(marker)
    return not own or os.path.exists(own)


def _is_current(marker: str) -> bool:
    try:
        return time.time() < os.stat(marker).st_mtime + LONGEST_TURN
    except FileNotFoundError:
        return False
