"""Installing and removing the service, with stand-ins for launchd and systemd."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from relay_fsm.adapters import system
from relay_fsm.desk.process import DeskProcess
from relay_fsm.features.service import SPEC, installation
from relay_fsm.features.service.cli import service
from relay_fsm.features.service.keeper import Keeper
from relay_fsm.features.service.launchd import Launchd
from relay_fsm.features.service.manager import name_for
from relay_fsm.features.service.systemd import Systemd
from relay_fsm.home import DEFAULT, Home
from tests.support.offline import needs

AWKWARD = """a b %h $HOME ${USER} 'c' "d" \\n & é;"""
PROXY = "http://me:hunter2@127.0.0.1:9"


@pytest.fixture
def tmp_path(tmp_path):
    (folder := tmp_path / AWKWARD).mkdir()
    return folder


@pytest.fixture
def kind():
    return Systemd


@pytest.fixture
def state(relay):
    """The stand-in's files."""
    (folder := relay.folder / "manager").mkdir()
    for program in ("launchctl", "systemctl", "loginctl"):
        standin = [sys.executable, "-IS", str(Path(__file__).with_name("standin.py")), program]
        (folder / program).write_text(f'#!/bin/sh\nexec {shlex.join(standin)} "$@"\n')
        (folder / program).chmod(0o700)
    return folder


@pytest.fixture
def manager(kind, relay, state, monkeypatch):
    for name, value in (relay.env | {"PATH": f"{state}:{relay.env['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(installation, "MANAGERS", {system.SERVICE_MANAGER: kind})
    yield kind(relay.home)
    run("remove")


def run(command, **env):
    return CliRunner().invoke(service, [command], env=env, catch_exceptions=False)


def line_in_doctor(relay):
    return " ".join(f"{found.status} {found.detail}" for found in SPEC.check(relay.home, {}))


@pytest.mark.parametrize("kind", [Systemd, Launchd])
def test_it_is_installed_renewed_and_removed(relay, manager):
    assert line_in_doctor(relay) == ""
    assert run("install").exit_code == 0
    first = relay.desk()
    assert line_in_doctor(relay).startswith(f"ok {manager.file.name} is running")

    assert run("install", https_proxy=PROXY, ANTHROPIC_API_KEY="CANARY").exit_code == 0
    second = relay.desk()
    assert second != first
    assert (second.environ()["PATH"], second.environ()["https_proxy"]) == (
        os.environ["PATH"],
        PROXY,
    )
    record = relay.home.root / "service.json"
    assert b"hunter2" not in manager.file.read_bytes()
    assert (record.stat().st_mode & 0o777, "CANARY" in record.read_text()) == (0o600, False)

    assert "Removed" in run("remove").output
    assert (manager.file.exists(), record.exists(), manager.is_loaded()) == (False, False, False)
    assert not Keeper(relay.home).is_running()
    assert not DeskProcess(relay.home).is_running()
    assert "No service is installed" in run("remove").output


def test_doctor_names_what_is_wrong(relay, manager, state):
    assert "loginctl enable-linger" in run("install").output
    (state / "lingers").touch()
    assert line_in_doctor(relay).endswith("whenever the computer is on.")

    subprocess.run([state / "systemctl", "stop", manager.name], check=True)
    assert line_in_doctor(relay).startswith(f"fail {manager.file.name} is not running.")
    (state / "enabled").unlink()
    assert "is not loaded" in line_in_doctor(relay)
    (record := relay.home.root / "service.json").write_text(
        json.dumps({"python": "/gone/python", "variables": {}})
    )
    assert "needs /gone/python, which is gone" in line_in_doctor(relay)
    record.write_text("[")
    assert "lost its PATH" in line_in_doctor(relay)

    shutil.rmtree(relay.home.root)
    assert "Removed" in run("remove").output


@pytest.mark.parametrize(
    ("kind", "reason"), [(Systemd, "no systemd for your user"), (Launchd, "at the Mac's screen")]
)
def test_it_is_refused_where_nothing_could_run_it(manager, state, reason):
    (state / "absent").touch()
    refusal = run("install")
    assert (refusal.exit_code, refusal.output.count("\n"), reason in refusal.output) == (1, 1, True)
    assert not manager.file.exists()


def test_it_is_refused_on_another_system(manager, relay, monkeypatch):
    monkeypatch.setattr(installation, "MANAGERS", {})
    assert run("install").output == "Error: a service needs macOS, or Linux with systemd\n"
    assert line_in_doctor(relay) == ""


def test_a_path_cannot_add_a_line_to_the_unit(manager, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/a\nExecStartPre=/b")
    assert "unprintable" in run("install").output
    assert not manager.file.exists()


def test_each_home_has_its_own_service(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(tmp_path / "a")
    roots = (Path(DEFAULT).expanduser(), tmp_path / "a", tmp_path / "b", tmp_path / "link")
    usual, a, b, link = (name_for(Home(root)) for root in roots)
    assert (usual, len({usual, a, b}), link) == ("relay-fsm", 3, a)


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path_factory):
    needs(not shutil.which("systemd-analyze") and "systemd is not installed")
    folder = tmp_path_factory.mktemp("systemd")
    unit = folder / "relay-fsm.service"
    unit.write_bytes(Systemd(Home(folder)).definition([f"/{AWKWARD}/python", "run"]))
    env = {"PATH": os.defpath, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}

    def verify(**more):
        command = ["systemd-analyze", "--user", "verify", unit]
        return subprocess.run(command, env=env | more, capture_output=True, text=True, check=True)

    assert "relay-fsm" not in verify().stderr
    dump = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    [line] = [line for line in dump.splitlines() if "Command Line:" in line]
    # It shows the words quoted for a shell, and turns $$ into $ only as it runs them.
    words = shlex.split(line.replace("\\$", "$"))[2:]
    python = f"/{AWKWARD}/python".replace("$", "$$")
    assert words == ["/bin/sh", "-c", 'exec "$$@"', "relay-fsm", python, "run"]
    assert "KillMode: process" in dump  # or ending it would end sessions started with /new
