"""The system seam: what the relay needs from the operating system.

Locks, doorbells and files are here. `processes` looks at other programs, `presence` reads idle
time, and `awake` holds off sleep. Another system needs a module with the public names of `posix`,
in its place.
"""

import time
from collections.abc import Callable
from typing import TypeVar

from relay_fsm.adapters.system.posix import *  # noqa: F403

T = TypeVar("T")


def wait_for(look: Callable[[], T], timeout: float, every: float = 0.02) -> T:
    """Look until there is something to see or the time is up, and return what was seen last."""
    deadline = time.monotonic() + timeout
    while not (seen := look()) and time.monotonic() < deadline:
        time.sleep(every)
    return seen
