"""Other processes, by ids that may come from another namespace, such as a container's.

There the same id names another process or none, so an id is checked before it is believed.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from relay_fsm.adapters.system import is_running

_HOST = 0xEFFFFFFC  # Linux gives its first namespace this number
_PIDS = 10**7  # more than any system has


def identify(pid: int) -> int:
    """A number for that process which means the same in every namespace, or 0 if there is none.

    On the host it is the id itself.
    """
    namespace = _namespace()
    # A sandbox inherits variables that name processes outside it.
    if not pid or namespace is None or (namespace and not is_running(pid)):
        return 0
    return namespace * _PIDS + pid


def is_checkable(identity: int) -> bool:
    """Only its own namespace can tell whether an identified process has ended."""
    namespace, pid = divmod(identity, _PIDS)
    return pid != 0 and namespace == _namespace()


def is_gone(identity: int) -> bool:
    """Whether it is known to have ended."""
    return is_checkable(identity) and not is_running(identity % _PIDS)


def holds(pid: int, lock: Path) -> bool:
    """Whether the process that wrote down this id, and holds the lock, has that id here too."""
    if sys.platform != "linux":
        return True  # there is only one namespace
    with suppress(OSError):
        if os.readlink("/proc/self") != str(os.getpid()):
            return False  # /proc is another namespace's
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                is_open = lock.samefile(f"/proc/{pid}/fd/{descriptor}")
                if is_open and "FLOCK" in Path(f"/proc/{pid}/fdinfo/{descriptor}").read_text():
                    return True
    return False


def group_holds(group: int, lock: Path) -> bool:
    """The same for a group, whose leader may have left the lock to a child."""
    return holds(group, lock) or any(holds(pid, lock) for pid in _members(group))


def is_suspended(pid: int) -> bool:
    """Whether a signal has stopped it, as Ctrl-Z does."""
    if sys.platform == "win32":
        return False
    try:
        if sys.platform == "linux":
            return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"T")
        import subprocess

        ps = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True)
    except OSError:
        return False
    return ps.stdout.strip().startswith(b"T")


def _namespace() -> int | None:
    """0 on the host, and None where a sandbox hides it."""
    if sys.platform != "linux":
        return 0
    try:
        number = os.stat("/proc/self/ns/pid").st_ino
    except OSError:
        return None
    return 0 if number == _HOST else number


def _members(group: int) -> list[int]:
    members = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(pid := int(folder.name)) == group:
                members.append(pid)
    return members
