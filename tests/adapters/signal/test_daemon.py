import os
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from relay_fsm import locks
from relay_fsm.adapters.signal.endpoints import Socket
from relay_fsm.ports import Link
from tests.adapters.signal.rig import (
    ENDED,
    HELLO,
    OURS,
    PATIENCE,
    Ear,
    connected,
    eventually,
    free_port,
)
from tests.support.signal import BOT, STRANGER

DESK = """
import os, signal, sys
from pathlib import Path
from relay_fsm.adapters.signal.channel import open_signal
from relay_fsm.home import Home
from relay_fsm.ports import Link

for news in open_signal(Home(Path(sys.argv[1])), **{settings}).listen():
    if news is Link.CONNECTED:
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(params=OURS)
def way(request):
    return request.param


def orphan(rig):
    """The daemon of a desk that was killed."""
    desk = subprocess.run([sys.executable, "-c", DESK.format(settings=rig.settings), rig.home.root])
    assert desk.returncode == -9
    return rig.signal.wait_for_start()


def script(rig, body):
    path = rig.home.root.with_name("script")
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def hold_account(rig):
    """Run a signal-cli that is not the relay's."""
    command = [
        rig.settings["program"],
        "-a",
        BOT.number,
        "daemon",
        "--http",
        f"127.0.0.1:{free_port()}",
    ]
    other = rig.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
    rig.callback(other.kill)
    assert b"Started" in other.stderr.readline()
    return other


def logged(rig):
    return rig.home.daemon_log.read_text() if rig.home.daemon_log.exists() else ""


def test_opening_touches_nothing(build, way):
    rig = build(way)
    rig.open().close()
    assert not list(rig.home.root.iterdir())
    assert not rig.signal.starts


def test_the_daemon_runs_with_private_flags_until_close(build, way, mode):
    rig = build(way, mode)
    channel, _ = rig.connect()
    (start,) = rig.signal.starts
    path = Socket.of(rig.home).path
    address = f"--socket {path}" if way == "socket" else f"--http 127.0.0.1:{rig.settings['port']}"
    assert " ".join(start.argv) == (
        f"--scrub-log -a {rig.signal.account.number} daemon {address} --receive-mode on-connection "
        "--no-receive-stdout --ignore-attachments --ignore-stories --ignore-avatars "
        "--ignore-stickers"
    )
    assert not any(file.stat().st_mode & 0o077 for file in rig.home.root.rglob("*"))
    channel.close()
    assert not psutil.pid_exists(start.pid)
    assert not path.exists()


def test_the_program_is_found_on_path(build, monkeypatch):
    rig = build()
    monkeypatch.setenv("PATH", str(Path(rig.settings["program"]).parent))
    connected(rig.open(program="signal-cli"))
    assert len(rig.signal.starts) == 1


def test_a_missing_program_fails_before_connecting(build, way):
    error = Ear(build(way).open(program="no-such-signal-cli")).next()
    assert (error.name, error.final) == ("FileNotFoundError", True)


def test_a_program_that_cannot_run_is_final(build):
    rig = build()
    Path(rig.settings["program"]).write_text("#!/no/such/shell\n")
    assert Ear(rig.open()).failure().final


@pytest.mark.parametrize("version", ["0.13.24", "0.14.4"])
def test_an_old_version_is_final_until_it_is_updated(build, way, version):
    rig = build(way, version=version)
    channel = rig.open()
    error = Ear(channel).failure()
    assert (error.name, error.final) == ("OldVersion", True)
    rig.signal.starts[0].wait_for_exit()
    rig.signal.version = "0.14.10-SNAPSHOT"
    connected(channel)


def test_an_unknown_account_is_final(build, way):
    error = Ear(build(way, registered=False).open()).failure()
    assert (error.name, error.final) == ("UnknownAccount", True)


def test_an_unknown_owner_is_final(build, way):
    error = Ear(build(way).open(owner="+15555550199")).failure()
    assert (error.name, error.final) == ("UnknownOwner", True)


@pytest.mark.parametrize(
    ("said", "name", "final"),
    [
        ("java.lang.UnsupportedClassVersionError: Main", "JavaMissing", True),
        (f"Error while checking account {BOT.number}: timeout", "DaemonExited", False),
        ("INFO  AccountsStore - Config file is in use by another instance", "DaemonExited", False),
    ],
)
def test_an_early_exit_is_explained(build, said, name, final):
    rig = build()
    error = Ear(rig.open(program=script(rig, f"echo '{said}' >&2; exit 1"))).failure()
    assert (error.name, error.final) == (name, final)


def test_a_held_account_starts_nothing(build, way):
    rig = build(way)
    other = hold_account(rig)
    channel = rig.open()
    error = Ear(channel).next()
    assert (error.name, error.final) == ("AccountHeld", True)
    assert "`port`" in str(error)
    channel.close()
    assert len(rig.signal.starts) == 1
    assert other.poll() is None


def test_a_held_account_that_the_relay_cannot_see_is_noticed_on_stderr(build, way, tmp_path):
    rig = build(way)
    other = hold_account(rig)
    (tmp_path / "share/signal-cli/data/accounts.json").unlink()
    assert Ear(rig.open()).failure().name == "AccountHeld"
    rig.signal.starts[1].wait_for_exit()
    assert other.poll() is None


def test_an_orphan_is_adopted_with_its_log_and_stopped_by_close(build, way):
    rig = build(way, keepalive=0.05)
    start = orphan(rig)
    rig.signal.wait_for_no_subscriber()
    rig.signal.say("y")
    channel, ear = rig.connect()
    assert ear.next().text == "y"
    assert rig.signal.starts == [start]
    start.log("WARN  ReceiveHelper - Connection closed unexpectedly")
    eventually(lambda: "Connection closed" in logged(rig))
    channel.close()
    start.wait_for_exit()


@pytest.mark.parametrize("change", ["port", "account"])
def test_an_orphan_for_other_settings_is_replaced(build, way, change):
    rig = build(way)
    start = orphan(rig)
    if change == "port":
        connected(rig.open(port=free_port()))
    else:
        assert Ear(rig.open(bot=STRANGER.number)).failure().name == "UnknownAccount"
    start.wait_for_exit()
    assert len(rig.signal.starts) == 2


def test_a_killed_daemon_is_started_again_and_loses_nothing(build, way):
    rig = build(way)
    channel, ear = rig.connect()
    rig.signal.starts[0].kill()
    rig.signal.say("y")
    assert not ear.failure().final
    os.close(locks.acquire(rig.home.run / "signal-cli.lock", PATIENCE))  # its last thread has gone
    assert connected(channel).next().text == "y"


def test_a_hung_daemon_is_noticed_and_replaced(build, way):
    rig = build(way)
    channel, ear = rig.connect(between_checks=0.05, health=3, stop=1)
    rig.signal.starts[0].freeze()
    assert ear.failure().name == "TimeoutError"
    rig.signal.starts[0].wait_for_exit()
    connected(channel)
    assert channel.send(HELLO).isdigit()


def test_a_daemon_that_never_listens_is_stopped(build):
    rig = build()
    channel = rig.open({"start": 0.2}, program=script(rig, "exec sleep 600"))
    assert not Ear(channel).failure().final
    assert "sleep" not in [child.name() for child in psutil.Process().children()]


def test_closing_interrupts_a_start(build):
    rig = build()
    channel = rig.open(program=script(rig, "echo 'INFO  Main - Starting' >&2; exec sleep 600"))
    ear = Ear(channel)
    eventually(lambda: "Starting" in logged(rig))
    channel.close()
    assert [ear.next(), ear.next()] == [Link.CONNECTING, ENDED]


def test_a_daemon_under_a_wrapper_is_stopped_too(build):
    rig = build()
    channel = rig.open(program=script(rig, f'{shlex.quote(rig.settings["program"])} "$@"; exit'))
    connected(channel)
    channel.close()
    assert not rig.signal.starts[0].running


def test_a_pid_in_an_unlocked_file_is_never_signalled(build):
    rig = build()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        rig.home.run.mkdir()
        (rig.home.run / "signal-cli.lock").write_text(f"{bystander.pid} settings")
        rig.connect()[0].close()
    assert bystander.returncode == 0


def test_closing_twice_leaves_the_next_desks_daemon_alone(build):
    rig = build()
    first, _ = rig.connect()
    first.close()
    second, _ = rig.connect()
    first.close()
    assert second.send(HELLO).isdigit()


def test_the_log_keeps_what_happened_and_nothing_private(build):
    rig = build()
    rig.connect()
    for line in (
        f"WARN  SendHelper - Failed to send to {BOT.number} ({BOT.uuid}): secret",
        "com.fasterxml.JsonParseException: Unrecognized token 'secret'",
        "a secret on a line of its own",
        "INFO  Main - The end",
    ):
        rig.signal.starts[0].log(line)
    eventually(lambda: "The end" in logged(rig))
    assert "WARN  SendHelper - Failed to send to\n" in logged(rig)
    assert "JsonParseException" in logged(rig)
    assert "secret" not in logged(rig)
    assert BOT.number[1:] not in logged(rig)


def test_a_long_home_gets_a_short_private_socket(build, tmp_path):
    rig = build(folder=tmp_path / ("é" * 60))
    channel, _ = rig.connect()
    argv = rig.signal.starts[0].argv
    path = Path(argv[argv.index("--socket") + 1])
    assert len(os.fsencode(path)) <= 103
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    channel.close()
    assert not path.parent.exists()


@pytest.mark.parametrize("flaw", ["open", "link"])
def test_a_socket_folder_that_is_not_private_is_refused(build, tmp_path, flaw):
    rig = build(folder=tmp_path / ("x" * 100))
    folder = Socket.of(rig.home).path.parent
    if flaw == "open":
        folder.mkdir()
        folder.chmod(0o755)
    else:
        folder.symlink_to(tmp_path)
    rig.callback(folder.rmdir if flaw == "open" else folder.unlink)
    assert Ear(rig.open()).failure().name == "UnsafeFolder"
    assert not rig.signal.starts
