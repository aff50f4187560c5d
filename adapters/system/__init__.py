"""The system seam: what the relay needs from the operating system.

Locks, doorbells and files are here. `processes` looks at other programs, `presence` reads idle
time, and `awake` holds off sleep. `posix` and `windows` have the same public names, and nothing
outside this package asks which is in use: it asks what the system can do, as with `HAS_SHELL`.
"""

# ruff: noqa: F403, F405

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

if sys.platform == "win32":
    from relay_fsm.adapters.system.windows import *
else:
    from relay_fsm.adapters.system.posix import *

T = TypeVar("T")


def is_locked(path: Path) -> bool:
    if (descriptor := lock(path)) is not None:
        os.close(descriptor)
    return descriptor is None


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """In one step, since someone may be reading it. A failure leaves the old file, and no copy."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "wb", opener=private) as file:
            file.write(content)
            if durable:
                file.flush()
                sync(file.fileno())
        move_over(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def wait_for(look: Callable[[], T], timeout: float, every: float = 0.02) -> T:
    """Look until there is something to see or the time is up, and return what was seen last."""
    deadline = time.monotonic() + timeout
    while not (seen := look()) and time.monotonic() < deadline:
        time.sleep(every)
    return seen
