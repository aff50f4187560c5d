import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from relay_fsm.adapters import system
from relay_fsm.adapters.system import awake, processes
from relay_fsm.adapters.system.presence import Presence, Source
from relay_fsm.home import Home, HomeError
from tests.support.waiting import PATIENCE, wait_until

WAITS = [sys.executable, "-c", "import time; time.sleep(600)"]


def test_a_child_holds_the_lock_until_it_is_killed(tmp_path):
    lock = system.lock(tmp_path / "lock")
    child = system.start_apart(WAITS, lock)
    os.close(lock)
    assert system.lock(tmp_path / "lock", 0.05) is None
    assert not processes.is_gone(processes.identify(child.pid))
    system.end_group(child.pid)
    os.close(system.lock(tmp_path / "lock", PATIENCE))
    child.wait()
    assert processes.is_gone(processes.identify(child.pid))


def test_a_lock_in_a_missing_folder_is_an_error_and_not_a_busy_lock(tmp_path):
    with pytest.raises(FileNotFoundError):
        system.lock(tmp_path / "gone/lock")


def test_a_bell_is_rung_however_its_folder_is_spelled_and_goes_with_its_listener(tmp_path):
    path = tmp_path / "a.bell"
    with closing(system.Doorbell(path)) as bell:
        assert system.is_attended(path)
        assert not system.is_attended(tmp_path / "b.bell")
        waiter = threading.Thread(target=bell.wait, args=(600,), daemon=True)
        waiter.start()
        system.ring(type(path)(str(tmp_path).upper(), "a.bell"))
        waiter.join(PATIENCE)
        assert not waiter.is_alive()
    assert not system.is_attended(path)


def test_a_file_is_replaced_once_its_reader_is_done(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    threading.Timer(0.2, path.open("rb").close).start()
    system.replace_file(path, b"new\n\x1a")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new\n\x1a"]


def test_contents_that_are_locked_are_seen_to_be(tmp_path):
    path = tmp_path / "account"
    path.write_text("{}")
    with path.open("r+b") as holder, path.open("rb") as other:
        assert not system.are_contents_locked(other)
        system.lock_contents(holder)
        assert system.are_contents_locked(other)


def grant_everyone(path):
    import win32security as security

    sddl = security.ConvertStringSecurityDescriptorToSecurityDescriptor("D:(A;OICI;FA;;;WD)", 1)
    security.SetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION, sddl)


def test_a_home_that_is_open_to_everyone_is_closed(tmp_path):
    home = Home(tmp_path)
    home.config.touch()
    for path in (home.root, home.config):
        grant_everyone(path)
        assert home.is_loose(path)
    home.secure()
    assert not any(map(home.is_loose, (home.root, home.run, home.config)))


def test_another_users_home_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(system.windows, "_permissions", lambda *_: "O:S-1-5-21-1-2-3-1234")
    with pytest.raises(HomeError):
        Home(tmp_path).secure()


def test_idle_time_is_read():
    assert list(Presence().read(None)) == [Source.WINDOWS]


def test_the_computer_is_held_awake_until_it_is_released():
    hold = awake.Hold()
    assert hold.take() == ""
    hold.release()
    hold.wait()


def test_the_clocks_count_seconds():
    def read():
        return time.monotonic(), system.time_awake(), system.uptime()

    before = read()
    wait_until(lambda: time.monotonic() > before[0] + 1, "a second to pass")
    real, *others = (now - then for now, then in zip(read(), before, strict=True))
    assert others == [pytest.approx(real, abs=0.5)] * 2


def test_ending_a_group_ends_what_its_leader_started():
    starts = f"import subprocess as s; c = s.Popen({WAITS}); print(c.pid, flush=True); c.wait()"
    with system.start_apart([sys.executable, "-c", starts], None, stdout=subprocess.PIPE) as leader:
        child = int(leader.stdout.readline())
        system.end_group(leader.pid)
    wait_until(lambda: not system.is_running(child), "its child to end")
