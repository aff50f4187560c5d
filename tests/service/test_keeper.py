"""The service's process, beside real desks, hooks and commands."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from relay_fsm.cli.desk import stop_desk, stopped
from relay_fsm.desk.process import DeskProcess
from relay_fsm.features.service import keeper
from relay_fsm.features.service.keeper import Keeper
from tests.support.waiting import PATIENCE, wait_until


class Over(Exception):
    pass


@pytest.fixture
def starts(relay, monkeypatch):
    """Run a keeper on a simulated clock, with desks that die at once. Return when it began one."""

    def run(seconds, script=None):
        clock, times = SimpleNamespace(now=0), []

        def sleep(pause):
            clock.now += pause
            (script or {}).pop(clock.now, lambda: None)()
            if clock.now >= seconds:
                raise Over

        monkeypatch.setattr(keeper, "time", SimpleNamespace(sleep=sleep))
        monkeypatch.setattr(DeskProcess, "_spawn", lambda *_: times.append(clock.now))
        with pytest.raises(Over):
            Keeper(relay.home).run()
        return times

    relay.home.secure()
    return run


def test_a_desk_that_keeps_failing_is_started_less_and_less_often(starts):
    assert starts(200) == [0, 1, 3, 7, 15, 31, 63, 123, 183]


def test_it_waits_for_whoever_has_the_lock_and_then_takes_over(relay, starts):
    lock = DeskProcess(relay.home).claim()
    assert starts(52, {50: lambda: os.close(lock)}) == [51]


def test_it_keeps_out_of_a_change_of_desks(relay, starts):
    desk = DeskProcess(relay.home)
    locks = [desk.claim()]
    script = {5: lambda: os.close(locks.pop()), 6: lambda: locks.append(desk.claim())}
    assert starts(50, script) == []
    os.close(locks.pop())


def test_a_stop_holds_until_something_else_takes_the_lock(relay, starts):
    def set_up():
        with stopped(relay.home):
            pass

    assert starts(52, {1: lambda: stop_desk(relay.home), 50: set_up}) == [0, 51]


def test_a_stop_does_not_outlast_a_restart(relay, starts):
    stop_desk(relay.home)
    assert starts(2) == [0, 1]


def test_nothing_is_started_without_a_configuration(relay, starts):
    assert starts(50, {1: relay.home.config.unlink}) == [0]


def test_it_replaces_a_killed_desk_runs_only_once_and_ends_with_its_home(relay):
    desk = DeskProcess(relay.home)
    command = [sys.executable, "-I", "-m", "relay_fsm", "service", "run"]
    with subprocess.Popen(command, env=relay.env) as process:
        try:
            (first := relay.desk()).kill()
            assert "running already" in relay.cli("service", "run").stderr
            wait_until(lambda: desk.pid() not in (None, first.pid), "another desk")
            assert "has stopped" in relay.cli("stop").stdout
            shutil.move(relay.home.root, relay.folder / "gone")
            process.wait(PATIENCE)
            assert not relay.home.root.exists()
        finally:
            process.kill()
