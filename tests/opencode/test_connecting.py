"""`connect opencode`, `disconnect opencode`, and its line in `doctor`."""

import sys
from contextlib import closing

import pytest

from relay_fsm.adapters.clients.interpreter import lasting_python
from relay_fsm.adapters.clients.opencode.setup import PluginConnection
from tests.opencode.standin import Standin


@pytest.fixture
def plugin(relay):
    path = relay.folder / ".config/opencode/plugins/relay-fsm.js"
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def check(relay, monkeypatch):
    program = relay.folder / "opencode"
    program.write_text("#!/bin/sh\necho 1.19.5\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(relay.folder))
    monkeypatch.setenv("HOME", str(relay.folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", "")  # which OpenCode takes as unset
    return lambda: next(PluginConnection().check(relay.home)).detail


def test_only_our_own_file_comes_and_goes(relay):
    folder = relay.folder / "their settings/opencode/plugins"
    folder.mkdir(parents=True)
    (folder / "theirs.js").write_text("theirs")
    env = {"XDG_CONFIG_HOME": str(folder.parents[1])}
    for _ in range(2):
        assert relay.cli("connect", "opencode", **env).returncode == 0
    assert sorted(path.name for path in folder.iterdir()) == ["relay-fsm.js", "theirs.js"]
    assert relay.cli("disconnect", "opencode", **env).returncode == 0
    assert [path.name for path in folder.iterdir()] == ["theirs.js"]


def test_a_file_of_that_name_that_is_not_ours_is_left(relay, plugin):
    plugin.write_text("theirs")
    refused = relay.cli("connect", "opencode")
    assert refused.returncode == 1
    assert "is not the relay's own" in refused.stderr
    assert "not connected" in relay.cli("disconnect", "opencode").stdout
    assert plugin.read_text() == "theirs"


def test_doctor_names_the_version_or_the_fault(relay, plugin, check):
    assert check().startswith("Version 1.19.5 is not connected")
    relay.cli("connect", "opencode")
    assert check() == "Version 1.19.5 is connected."
    sound = plugin.read_text()
    for old, new, fault in [
        (sys.executable, "/gone", "Python is gone"),
        (str(relay.home.root), "/other", "for the relay in /other"),
        ('"command"', "", "damaged"),
    ]:
        plugin.write_text(sound.replace(old, new))
        assert fault in check()


@pytest.mark.parametrize("python", [sys.executable, "/another/python"], ids=["ours", "another"])
def test_an_upgrade_renews_the_plugin_unless_another_install_wrote_it(relay, plugin, python):
    relay.cli("connect", "opencode")
    current = plugin.read_text()
    plugin.write_text(older := current.replace(sys.executable, python) + "// older\n")
    with closing(Standin(relay)):
        pass
    assert plugin.read_text() == (current if python == sys.executable else older)


def test_the_python_of_claude_codes_plugin_is_named_by_its_lasting_link(tmp_path, monkeypatch):
    built = tmp_path / "versions/0.2.0/1"
    (tmp_path / "current").symlink_to(built)
    monkeypatch.setattr(sys, "prefix", str(built))
    assert lasting_python() == str(tmp_path / "current/bin/python")
