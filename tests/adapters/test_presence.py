import os
import pty
import sys
import time

import pytest

from relay_fsm.adapters import presence


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A PATH with nothing on it, and a desktop session that leads nowhere."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":none")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "none")
    monkeypatch.setattr(presence, "terminal_idle", lambda: None)

    def add(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    return add


@pytest.mark.parametrize(
    ("body", "idle"),
    [
        ("echo 12", 12),
        ("echo ' 0.5 '", 0.5),
        ("echo soon", None),
        ("echo -3", None),
        ("echo 9; exit 1", None),
    ],
)
def test_idle_command(programs, body, idle):
    programs("idle", body)
    programs("xprintidle", "echo 0")
    assert presence.reader_for(["idle"])() == idle


def test_a_command_that_hangs_reads_as_unknown(monkeypatch):
    monkeypatch.setattr(presence, "TIMEOUT", 0.1)
    assert presence.reader_for([sys.executable, "-c", "import signal; signal.pause()"])() is None


def test_macos(programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    programs("ioreg", """echo '    | {\n      "HIDIdleTime" = 61500000000\n    }'""")
    assert presence.reader_for(None)() == 61.5


def test_linux_takes_the_smallest_reading(programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert presence.reader_for(None)() is None
    programs("xprintidle", "echo 90000")
    assert presence.reader_for(None)() == 90
    programs("dbus-send", "echo '   uint64 70000'")
    assert presence.reader_for(None)() == 70
    monkeypatch.setattr(presence, "terminal_idle", lambda: 3)
    assert presence.reader_for(None)() == 3


def test_a_terminal_counts_input_and_not_output(tmp_path):
    assert presence.terminal_idle(tmp_path) is None
    keyboard, terminal = pty.openpty()
    (tmp_path / "tty1").symlink_to(os.ttyname(terminal))
    assert presence.terminal_idle(tmp_path) is None, "opening one is not typing"
    os.utime(tmp_path / "tty1", (time.time() - 1000,) * 2)

    os.write(terminal, b"output\n")
    assert presence.terminal_idle(tmp_path) >= 1000

    os.write(keyboard, b"typed\n")
    os.read(terminal, 100)
    assert presence.terminal_idle(tmp_path) < 500
    os.close(keyboard)
    os.close(terminal)
