"""Holding the computer awake through real processes, with stand-ins for the system's programs."""

import json
import os
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from relay_fsm.adapters.system import awake
from relay_fsm.adapters.system.awake import Hold
from tests.support.payloads import bash, recorded
from tests.support.relay import shielded
from tests.support.waiting import wait_until

SYSTEMD, GNOME, KDE = "systemd-inhibit", "gnome-session-inhibit", "kde-inhibit"
PROGRAM = "caffeinate" if sys.platform == "darwin" else SYSTEMD


class Inhibitors:
    def __init__(self, home):
        self.folder = home / "inhibitors"
        self.folder.mkdir()
        (self.folder / "calls").touch()

    def behave(self, moods):
        for program, mood in moods.items():
            (self.folder / program).write_text(f"{mood}\n")

    @property
    def calls(self):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line.partition(" /bin/sh")[0] for line in lines]

    def running(self):
        """The command of every process of a hold in this home, whoever its parent is by now."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_hold = "sleep 86400" in (command := " ".join(process.cmdline()))
                if is_hold and process.environ().get("HOME") == str(self.folder.parent):
                    found.append(command)
        return found

    def wait_for_hold(self):
        wait_until(lambda: "sleep 86400" in self.running(), "a hold")

    def wait_for_none(self):
        wait_until(lambda: not self.running(), "every hold to end")


@pytest.fixture
def inhibitors(tmp_path):
    return Inhibitors(tmp_path)


@pytest.fixture
def hold(inhibitors, tmp_path, monkeypatch):
    """On a Linux desktop."""
    monkeypatch.setenv("PATH", shielded({"PATH": os.defpath})["PATH"])
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    monkeypatch.setattr(sys, "platform", "linux")
    hold = Hold()
    yield hold
    hold.release()
    hold.wait()
    inhibitors.wait_for_none()


NO_DESKTOP = {GNOME: "refuses", KDE: "refuses"}


@pytest.mark.parametrize(
    ("moods", "program", "ending"),
    [
        ({}, GNOME, "--inhibit suspend"),
        ({GNOME: "refuses"}, KDE, "--power --"),
        (NO_DESKTOP, SYSTEMD, "--what=sleep --no-ask-password --mode=block-weak"),
        (NO_DESKTOP | {SYSTEMD: "old"}, SYSTEMD, "--what=sleep --mode=block"),
    ],
)
def test_the_gentlest_lock_that_works(hold, inhibitors, moods, program, ending):
    inhibitors.behave(moods)
    assert (hold.take(), hold.program) == ("", program)
    assert inhibitors.calls[-1].endswith(ending)
    inhibitors.wait_for_hold()


def test_a_mac_holds_off_idle_sleep_only(hold, inhibitors, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (hold.take(), inhibitors.calls) == ("", ["caffeinate -i"])


def test_a_refusal_leads_to_no_password_and_no_stronger_lock(hold, inhibitors, monkeypatch):
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    inhibitors.behave({SYSTEMD: "refuses"})
    assert "`systemd-inhibit` failed or was refused" in hold.take()
    [call] = inhibitors.calls
    assert "--no-ask-password" in call
    inhibitors.wait_for_none()


def test_a_program_that_hangs_is_ended(hold, inhibitors, monkeypatch):
    monkeypatch.setattr(awake, "TIMEOUT", 0.2)
    inhibitors.behave(dict.fromkeys((GNOME, KDE, SYSTEMD), "hangs"))
    assert "failed" in hold.take()
    inhibitors.wait_for_none()


def test_a_missing_program_is_named(hold, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert hold.take() == "`systemd-inhibit` is not on PATH"


def test_one_that_is_released_before_it_is_taken_starts_nothing(hold, inhibitors):
    hold.release()
    hold.take()
    assert inhibitors.calls == []


def test_sleep_is_counted_by_clocks_that_nobody_sets(monkeypatch):
    before, uptime = awake.seconds_slept(), awake.uptime
    monkeypatch.setattr(time, "time", lambda: 0.0)
    monkeypatch.setattr(awake, "uptime", lambda: uptime() + 600)
    assert awake.seconds_slept() - before == pytest.approx(600, abs=20)


def test_a_desk_holds_from_a_prompt_until_its_answer(relay, phone, inhibitors):
    hook = relay.hook(bash())
    inhibitors.wait_for_hold()
    phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
    assert hook.decision == {"behavior": "allow"}
    inhibitors.wait_for_none()
    assert len(inhibitors.calls) == 1


@pytest.mark.parametrize("order", [signal.SIGKILL, signal.SIGTERM])
def test_a_hold_ends_with_its_desk(relay, inhibitors, order):
    relay.hook(recorded("SessionStart.startup")).finish()
    relay.cli("away")
    inhibitors.wait_for_hold()
    relay.desk().send_signal(order)
    inhibitors.wait_for_none()


def test_a_refusal_is_logged_and_the_prompt_goes_on(relay, phone, inhibitors):
    inhibitors.behave({PROGRAM: "refuses"})
    relay.hook(bash())
    phone.wait_for_text("rm -rf")
    wait_until(lambda: "cannot be kept awake" in relay.home.desk_log.read_text(), "the log")


@pytest.mark.parametrize(
    ("seconds", "mood", "status", "words"),
    [
        (None, "", "ok", f"`{PROGRAM}` can keep the computer awake"),
        (None, "refuses", "warn", f"cannot be kept awake: `{PROGRAM}` failed"),
        (0, "refuses", "ok", "sleeps as usual"),
    ],
)
def test_doctor(relay, inhibitors, seconds, mood, status, words):
    relay.configure(keep_awake=seconds)
    inhibitors.behave({PROGRAM: mood})
    checks = json.loads(relay.cli("doctor", "--json").stdout)["checks"]
    [found] = [row for row in checks if row["check"] == "sleep"]
    assert (found["status"], words in found["detail"]) == (status, True)
    inhibitors.wait_for_none()
