"""What `posix` has, on Windows, with idle time and staying awake. `posix` documents each name.

Every hook loads this, and a hook loads only the standard library. So it calls Windows by ctypes.
"""

import ctypes
import msvcrt
import os
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from ctypes import byref, c_uint32, c_uint64, c_void_p, c_wchar_p
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from subprocess import Popen

assert sys.platform == "win32"

T = TypeVar("T")

HAS_SHELL = HAS_UNIX_SOCKETS = MOVES_OPEN_FILES = USES_HOMEBREW = False
HAS_CERTIFICATE_STORE = True
SERVICE_MANAGER = ""
HANG_UP = 21  # SIGBREAK
DISPLAY: tuple[str, ...] = ()
ESSENTIALS = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME"),
    *("USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
)

_READ_AND_WRITE, _SHARE_READ, _OPEN_ALWAYS = 0xC0000000, 1, 4
_SYNCHRONIZE, _MODIFY_EVENT, _QUERY_TOKEN = 0x100000, 2, 8
_ACCESS_DENIED, _IN_USE, _TIMED_OUT = 5, 32, 258
_NO_WINDOW, _NEW_GROUP, _LEAVE_JOB = 0x08000000, 0x200, 0x01000000
_FILE, _OWNER, _ACL, _UNINHERITED_ACL = 1, 1, 4, 0x80000004
_STAY_AWAKE = 0x80000001
_NO_HANDLE = c_void_p(-1).value

_READER_TIME = 2.0  # for another program to close a file that is to be replaced or removed
_SLICE = 0.5  # of a wait, since Python sees Ctrl-C only between calls

# The system and administrators, who can take any file, and two names for a file's owner.
_TRUSTED = ("SY", "BA", "CO", "OW")

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
for _name in ("CreateFileW", "CreateEventW", "OpenEventW", "OpenProcess"):
    getattr(_kernel, _name).restype = c_void_p
_kernel.GetTickCount64.restype = c_uint64
_kernel.CloseHandle.argtypes = _kernel.SetEvent.argtypes = [c_void_p]
_kernel.WaitForSingleObject.argtypes = [c_void_p, c_uint32]


def _checked(result: T) -> T:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _patiently(act: Callable[[], T], timeout: float, errors: tuple[int, ...]) -> T:
    """Try again while it fails in one of these ways, since Windows does not queue for a file."""
    deadline, pause = time.monotonic() + timeout, 0.001
    while True:
        try:
            return act()
        except OSError as error:
            if error.winerror not in errors or time.monotonic() >= deadline:
                raise
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02)


# Locks and doorbells.


def lock(path: Path, timeout: float = 0) -> int | None:
    """Here it is the file itself, open and shared only with readers."""

    def take() -> int:
        access = c_uint32(_READ_AND_WRITE)
        handle = _kernel.CreateFileW(str(path), access, _SHARE_READ, None, _OPEN_ALWAYS, 0, None)
        _checked(handle != _NO_HANDLE)
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    try:
        return _patiently(take, timeout, (_IN_USE,))
    except OSError as error:
        if error.winerror != _IN_USE:
            raise
    return None


def number_in_child(lock: int) -> int:
    return msvcrt.get_osfhandle(lock)


def keep_from_children(number: int) -> None:
    os.set_handle_inheritable(number, False)


def lock_contents(file: IO[bytes]) -> None:
    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)


def are_contents_locked(file: IO[bytes]) -> bool:
    try:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    except OSError:
        return True
    msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
    return False


class _Attributes(ctypes.Structure):
    _fields_ = (("size", c_uint32), ("descriptor", c_void_p), ("is_inherited", c_uint32))


class Doorbell:
    """A named event, which lasts as long as its listener. No file is made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # By default, the same user could not ring a listener that runs as an administrator.
        ours = _parsed(f"D:(A;;GA;;;{_user()})")
        attributes = _Attributes(ctypes.sizeof(_Attributes), ctypes.addressof(ours), False)
        self._event = _checked(_kernel.CreateEventW(byref(attributes), 0, 0, _event_name(path)))

    def wait(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while True:
            left = max(0.0, deadline - time.monotonic())
            result = _kernel.WaitForSingleObject(self._event, int(min(left, _SLICE) * 1000 + 0.999))
            if result != _TIMED_OUT or left <= _SLICE:
                return

    def close(self) -> None:
        _kernel.CloseHandle(self._event)


def ring(bell: Path) -> None:
    if event := _open_event(bell):
        _kernel.SetEvent(event)
        _kernel.CloseHandle(event)


def is_attended(bell: Path) -> bool:
    if event := _open_event(bell):
        _kernel.CloseHandle(event)
    return bool(event)


def _open_event(bell: Path) -> int | None:
    with suppress(OSError):
        event: int | None = _kernel.OpenEventW(_MODIFY_EVENT, 0, _event_name(bell))
        return event
    return None


def _event_name(bell: Path) -> str:
    """The same however the folder is spelled, and in every login, such as one over SSH."""
    folder = bell.parent.stat()
    return f"Global\\relay-fsm.{folder.st_dev % 2**32:x}.{folder.st_ino % 2**64:x}.{bell.name}"


# Files.


def private(path: str, flags: int) -> int:
    """A new file takes its folder's permissions."""
    return os.open(path, flags | os.O_BINARY)


def move_over(source: Path, target: Path) -> None:
    _patiently(lambda: source.replace(target), _READER_TIME, (_ACCESS_DENIED, _IN_USE))


def remove(path: Path) -> None:
    _patiently(lambda: path.unlink(missing_ok=True), _READER_TIME, (_ACCESS_DENIED, _IN_USE))


def sync(descriptor: int) -> None:
    os.fsync(descriptor)


def is_ours(path: Path) -> bool:
    """What an administrator makes belongs to the administrators' group."""
    return _permissions(path, _OWNER).removeprefix("O:") in (_user(), "BA")


def is_open_to_others(path: Path) -> bool:
    acl = _permissions(path, _ACL)
    admitted = re.findall(r"\([XOZ]?A;(?:[^;]*;){4}([^;)]*)", acl)
    has_none = not acl or "NO_ACCESS_CONTROL" in acl
    return has_none or not {*admitted} <= {_user(), *_TRUSTED}


def is_read_only(path: Path) -> bool:
    return False  # the attribute says nothing of who could change it


def close_to_others(path: Path) -> None:
    """Whatever is in a folder follows it."""
    descriptor = _parsed(f"D:P(A;OICI;FA;;;{_user()})(A;OICI;FA;;;SY)")
    acl, unused = c_void_p(), byref(c_uint32())
    _checked(_security.GetSecurityDescriptorDacl(descriptor, unused, byref(acl), unused))
    what = c_uint32(_UNINHERITED_ACL)
    if error := _security.SetNamedSecurityInfoW(str(path), _FILE, what, None, None, acl, None):
        raise ctypes.WinError(error)


def command_to_close(folder: Path) -> str:
    return f'icacls "{folder}\\*" /reset /t'


def is_safe_to_follow(path: str, cwd: str) -> bool:
    r"""Not `\\host\share`, since a mere look sends that host the user's credentials.

    Nor what programs read in different ways: `\\?\C:\a`, `D:a`, `\a`, `a.` and `a:stream`.
    """
    drive, rest = os.path.splitdrive(path.replace("/", "\\"))
    is_far = drive.startswith("\\") and drive.lower() != os.path.splitdrive(cwd)[0].lower()
    names = (name for name in rest.split("\\") if name not in (".", ".."))
    is_odd = any(":" in name or name.endswith((".", " ")) for name in names)
    return bool(drive) == rest.startswith("\\") and not (is_far or is_odd)


def _permissions(path: Path, part: int) -> str:
    """In SDDL, the text in which Windows writes them."""
    descriptor = c_void_p()
    unwanted = (None,) * 4
    if error := _security.GetNamedSecurityInfoW(
        str(path), _FILE, part, *unwanted, byref(descriptor)
    ):
        raise ctypes.WinError(error)
    try:
        return _written(descriptor, part)
    finally:
        _kernel.LocalFree(descriptor)


def _written(descriptor: object, part: int) -> str:
    text = c_wchar_p()
    write = _security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    _checked(write(descriptor, 1, part, byref(text), None))
    return _taken(text)


def _parsed(sddl: str) -> "ctypes.Array[ctypes.c_char]":
    descriptor, size = c_void_p(), c_uint32()
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _checked(parse(sddl, 1, byref(descriptor), byref(size)))
    copy = ctypes.create_string_buffer(ctypes.string_at(descriptor, size.value))
    _kernel.LocalFree(descriptor)
    return copy


@cache
def _user() -> str:
    """As SDDL names this user, which for a built-in account is not by its number."""
    token, found, text = c_void_p(), (c_void_p * 32)(), c_wchar_p()
    _checked(_security.OpenProcessToken(c_void_p(-1), _QUERY_TOKEN, byref(token)))
    try:
        size = ctypes.sizeof(found)
        _checked(_security.GetTokenInformation(token, 1, found, size, byref(c_uint32())))
    finally:
        _kernel.CloseHandle(token)
    _checked(_security.ConvertSidToStringSidW(c_void_p(found[0]), byref(text)))
    return _written(_parsed(f"O:{_taken(text)}"), _OWNER).removeprefix("O:")


def _taken(text: c_wchar_p) -> str:
    copy = text.value or ""
    _kernel.LocalFree(text)
    return copy


# Processes.

# A second start, since a client ends a hook's descendants, which it finds by their parents.
_GO_BETWEEN = f"""
import subprocess, sys
flags = {_NO_WINDOW | _NEW_GROUP}
try:
    subprocess.Popen(sys.argv[1:], close_fds=False, creationflags=flags | {_LEAVE_JOB})
except PermissionError:  # a job can forbid leaving it
    subprocess.Popen(sys.argv[1:], close_fds=False, creationflags=flags)
"""


def start_detached(command: Sequence[str], env: Mapping[str, str], lock: int) -> None:
    from subprocess import DEVNULL, CalledProcessError

    go_between = start_apart(
        [sys.executable, "-I", "-S", "-c", _GO_BETWEEN, *command],
        lock,
        env=env,
        cwd=os.environ["SYSTEMROOT"],  # programs are looked for there first
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
    )
    if status := go_between.wait():
        raise CalledProcessError(status, command)


def start_apart(command: Sequence[str], lock: int | None, **options: Any) -> "Popen[bytes]":
    import subprocess

    handles = [] if lock is None else [number_in_child(lock)]
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    inheriting = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
    flags = _NO_WINDOW | _NEW_GROUP
    return subprocess.Popen(command, startupinfo=inheriting, creationflags=flags, **options)


def end_group(leader: int, *, at_once: bool = False) -> None:
    """Always at once, since Windows has no way to ask."""
    import psutil

    with suppress(psutil.Error):
        first = psutil.Process(leader)
        for process in (*first.children(recursive=True), first):
            with suppress(psutil.Error):
                process.kill()


def end(pid: int, *, at_once: bool = False) -> None:
    with suppress(OSError):
        os.kill(pid, 9)  # only its exit status, though 0 and 1 would stand for keys


def resume(pid: int) -> None:
    """No key suspends a process here."""


def is_running(pid: int) -> bool:
    """Never by `os.kill(pid, 0)`, which here sends Ctrl-C."""
    if not (process := _kernel.OpenProcess(_SYNCHRONIZE, 0, pid)):
        return ctypes.get_last_error() == _ACCESS_DENIED
    has_not_ended: bool = _kernel.WaitForSingleObject(process, 0) == _TIMED_OUT
    _kernel.CloseHandle(process)
    return has_not_ended


def parent() -> int:
    return 0  # an orphan gets no new one


def prepare_command() -> None:
    # Or a `claude.bat` in the current folder would be run in place of the one on PATH.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    # Pipes and files would get the computer's old code page.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            newline = None if stream is sys.stdin else "\n"
            reconfigure(encoding="utf-8", errors="replace", newline=newline)


# Time, presence and sleep.


def uptime() -> float:
    milliseconds: int = _kernel.GetTickCount64()
    return milliseconds / 1000


def time_awake() -> float:
    ticks = c_uint64()
    _kernel.QueryUnbiasedInterruptTime(byref(ticks))
    return ticks.value / 10**7


def idle_seconds() -> float | None:
    """Since the last input in this login."""
    size_and_time = (c_uint32 * 2)(8, 0)
    if not ctypes.windll.user32.GetLastInputInfo(size_and_time):
        return None
    # That time wraps round every 49 days, and can be a little ahead.
    return max(0, ctypes.c_int32(_kernel.GetTickCount64() - size_and_time[1]).value) / 1000


class Hold:
    """As `awake.Hold`. Windows ties it to a thread, so it has one of its own."""

    program = "SetThreadExecutionState"

    def __init__(self) -> None:
        import threading

        self._has_tried, self._released = threading.Event(), threading.Event()
        self._is_held = False
        self._thread = threading.Thread(target=self._hold, daemon=True)

    def take(self) -> str:
        self._thread.start()
        self._has_tried.wait()
        return "" if self._is_held else "Windows refused"

    def wait(self) -> None:
        self._thread.join()

    def release(self) -> None:
        self._released.set()

    def _hold(self) -> None:
        self._is_held = bool(_kernel.SetThreadExecutionState(c_uint32(_STAY_AWAKE)))
        self._has_tried.set()
        if self._is_held:
            self._released.wait()
