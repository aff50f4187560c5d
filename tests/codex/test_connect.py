"""`connect codex`, `disconnect codex`, and Codex's lines in `setup` and `doctor`."""

import json
import shlex
import sys

import click
import pytest

from relay_fsm.adapters.clients.codex.folder import HOOK
from relay_fsm.adapters.clients.codex.setup import TESTED, HookSetup
from relay_fsm.home import Home

THEIRS = '{"type": "command", "command": "echo \\"é ]},\\""}'
FILES = [
    '{"hooks":{"Stop":[{"hooks":[%s]}]}}',
    '{\r\n\t"description": "mine",\r\n\t"hooks": {\r\n\t\t"Stop": [ {"hooks": [%s]} ]\r\n\t}\r\n}',
    '{"hooks": {"UserPromptSubmit": [\n  {"hooks": [%s]}\n]}}\n',
]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "my $relay")


@pytest.fixture
def hooks(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / ".codex"))
    (tmp_path / ".codex").mkdir()
    return tmp_path / ".codex/hooks.json"


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(version=TESTED):
        program = tmp_path / "bin/codex"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\necho codex-cli {version}\n")
        program.chmod(0o755)
        return f"{program.parent}:/usr/bin:/bin"

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return install


def commands(hooks):
    groups = json.loads(hooks.read_bytes())["hooks"]["UserPromptSubmit"]
    return [handler["command"] for group in groups for handler in group["hooks"]]


@pytest.mark.parametrize("layout", FILES)
def test_a_linked_file_keeps_every_byte_and_its_mode(hooks, home, tmp_path, layout):
    dotfile, before = tmp_path / "dotfile", (layout % THEIRS).encode()
    dotfile.write_bytes(before)
    dotfile.chmod(0o644)
    hooks.symlink_to(dotfile)
    assert "Hooks need review" in HookSetup().connect(home)
    assert "connected already" in HookSetup().connect(home)
    assert shlex.split(commands(hooks)[-1]) == [sys.executable, "-I", "-m", HOOK, str(home.root)]
    HookSetup().disconnect(home)
    assert (dotfile.read_bytes(), dotfile.stat().st_mode & 0o777) == (before, 0o644)
    assert hooks.is_symlink()


@pytest.mark.parametrize("before", ["", " \n", "{}", '{"hooks": {"UserPromptSubmit": []}}'])
def test_a_file_with_nothing_in_it_is_filled(hooks, home, before):
    hooks.write_text(before)
    HookSetup().connect(home)
    assert len(commands(hooks)) == 1


def test_an_outdated_entry_is_replaced_even_among_the_users_own(hooks, home):
    old = json.dumps({"type": "command", "command": f"/gone/python -I -m {HOOK} /old"})
    hooks.write_text(FILES[2] % f"{old}, {THEIRS}")
    assert "out of date" in HookSetup().fault(home)
    HookSetup().connect(home)
    theirs, ours = commands(hooks)
    assert (theirs, ours.split()[0]) == (json.loads(THEIRS)["command"], sys.executable)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'// mine\n{"hooks": {}}', "line 1: JSON has no comments"),
        (b'{"hooks": {},}', "trailing comma"),
        (b'\xef\xbb\xbf{"hooks": {}}', "Codex cannot read it, as it begins with a BOM"),
        ('{"hooks": {}}'.encode("utf-16"), "not saved as UTF-8"),
        (b'{"hooks": {}, "hooks": {}}', "given twice"),
        (b"[]", "it must be one object."),
        (b'{"hooks": []}', "not laid out"),
        (b'{"hooks": {"UserPromptSubmit": [{"hooks": ["x"]}]}}', "not laid out"),
    ],
)
def test_a_file_that_codex_cannot_read_is_refused_and_kept(hooks, home, content, cause):
    hooks.write_bytes(content)
    with pytest.raises(click.ClickException, match=cause):
        HookSetup().connect(home)
    assert hooks.read_bytes() == content


def test_disconnect_keeps_a_bom_that_came_later(hooks, home):
    hooks.write_text(FILES[0] % THEIRS)
    HookSetup().connect(home)
    hooks.write_text(f"\ufeff{hooks.read_text()}")
    HookSetup().disconnect(home)
    assert hooks.read_text() == "\ufeff" + FILES[0] % THEIRS


def test_doctor_follows_each_step(hooks, home, install):
    def findings():
        return [f"{found.status} {found.detail}" for found in HookSetup().check(home)]

    assert findings() == []
    install()
    assert findings()[0].startswith(f"warn Version {TESTED} is not connected.")
    HookSetup().connect(home)
    assert findings()[0].startswith("fail When Codex next starts")
    state = f'[hooks.state."{hooks}:user_prompt_submit:0:0"]\ntrusted_hash = "sha256:0"\n'
    hooks.with_name("config.toml").write_text(state)
    assert findings() == [f"ok Version {TESTED} is connected."]
    install("0.9.0")
    assert findings() == [f"warn Version 0.9.0 is connected. Update it to {TESTED}."]


def test_setup_offers_it_and_doctor_passes_with_no_other_agent(relay, hooks, install):
    path = install()
    unasked = relay.cli("setup", "--no-test", PATH=path)
    assert unasked.returncode == 0, unasked.stderr
    assert "run `relay-fsm connect codex`" in unasked.stdout
    assert not hooks.exists()
    assert relay.cli("doctor", PATH=path).returncode == 0
    assert "Hooks need review" in relay.cli("setup", "--no-test", "--codex", PATH=path).stdout
    assert relay.cli("disconnect", "Codex").returncode == 0
    assert not hooks.exists()
    assert relay.cli("disconnect", "codex").stdout == "Codex is not connected.\n"
    assert "is not on PATH" in relay.cli("connect", "codex").stdout


def test_claude_code_is_missed_only_if_there_is_no_other_agent(relay, install):
    assert "warn  plugin" in relay.cli("doctor").stdout
    assert "Leaving out the plugin" in relay.cli("setup", "--no-test").stdout
    assert "Not needed without Claude Code" in relay.cli("doctor", PATH=install()).stdout
    assert "Leaving out the plugin" not in relay.cli("setup", "--no-test", PATH=install()).stdout
