"""`setup` and `doctor` with the real client's plugins."""

import json

import pytest

from relay_fsm import __version__
from relay_fsm.adapters.clients.claude_code.marketplace import prepare
from relay_fsm.adapters.clients.claude_code.plugin import OLDEST_CLIENT
from tests.cli.setup.newcomer import Newcomer
from tests.support.plugin import with_unsafe_hooks
from tests.support.rig import OLD_BINARY, tool
from tests.support.signal import BOT, OWNER

AS_BOT = ("setup", "--owner", OWNER.number, "--bot", BOT.number)


@pytest.fixture
def user(bare_client, tmp_path):
    """A newcomer whose `claude` is the rig's."""
    with Newcomer(tmp_path, "bot") as user:
        (user.program.parent / "claude").symlink_to(bare_client.binary)
        bare_client.env["SIGNAL_CC_HOME"] = str(user.home.root)
        user.relay.env = bare_client.env | {"PATH": str(user.program.parent)}
        yield user


def test_the_plugin_that_setup_installs_relays_a_prompt(user, bare_client):
    assert "--plugin or --no-plugin" in user.run(*AS_BOT).ends(2)
    assert not user.phone.starts
    run = user.confirm(user.run(*AS_BOT, terminal=True))
    run.skip_projects()
    run.answer("Install the plugin in Claude Code? [Y/n]: ", "")
    user.allow_the_test()
    assert "Installed the plugin" in run.ends(0)
    assert "is enabled" in user.run("doctor").ends(0)
    assert "Install" not in user.run("setup", "--no-test").ends(0)

    user.run("away").ends(0)
    bare_client.api.reply(tool("Bash", command="touch made"))
    client = bare_client.spawn("-p", "go")
    user.phone.react(user.phone.wait_for_text("touch made").timestamp, "👍")
    client.communicate(timeout=60)
    assert (bare_client.project / "made").exists()


def test_doctor_names_a_missing_plugin_and_an_old_one(user, bare_client, tmp_path):
    manifest = tmp_path / "old/.claude-plugin/marketplace.json"
    manifest.parent.mkdir(parents=True)
    plugins = [{"name": "signal", "source": "./"}]
    market = {"name": "signal-plugin-cc", "owner": {"name": "A test"}, "plugins": plugins}
    manifest.write_text(json.dumps(market))
    bare_client.run("plugin", "marketplace", "add", str(tmp_path / "old")).check_returncode()
    bare_client.run("plugin", "install", "signal@signal-plugin-cc").check_returncode()
    advice = "claude plugin uninstall signal@signal-plugin-cc"

    assert advice in user.confirm(user.run(*AS_BOT, "--no-plugin", "--no-test")).ends(0)
    output = user.run("doctor").ends(1)
    assert "relay-fsm setup --plugin" in output
    assert advice in output

    bare_client.run(*advice.split()[1:]).check_returncode()
    user.run("setup", "--plugin", "--no-test").ends(0)
    user.run("doctor").ends(0)


def test_setup_mends_a_plugin_that_is_disabled_or_has_lost_its_python(user, bare_client):
    installing = (*AS_BOT, "--plugin", "--no-test")
    user.confirm(user.run(*installing)).ends(0)
    bare_client.run("plugin", "disable", "relay-fsm@relay-fsm").check_returncode()
    assert "disabled" in user.run("doctor").ends(1)
    user.run(*installing).ends(0)
    (user.home.root / "plugin/interpreter").write_text("/gone/python\n")
    assert "Python" in user.run("doctor").ends(1).partition("fail  plugin")[2]
    user.run(*installing).ends(0)
    user.run("doctor").ends(0)


@pytest.mark.parametrize("binary", [OLD_BINARY], ids=["old"])
def test_setup_and_doctor_name_the_client_that_is_needed(user):
    needed = f"needs Claude Code {OLDEST_CLIENT} or later"
    assert needed in user.confirm(user.run(*AS_BOT, "--plugin", "--no-test")).ends(0)
    assert needed in user.run("doctor").ends(1).partition("fail  plugin")[2]


@pytest.mark.parametrize("remedy", ["setup", "a session"])
def test_doctor_fails_until_unsafe_hooks_are_replaced(user, bare_client, remedy):
    user.confirm(user.run(*AS_BOT, "--no-plugin", "--no-test")).ends(0)
    folder = with_unsafe_hooks(prepare(user.home))
    manifest = folder / ".claude-plugin/plugin.json"
    manifest.write_text(manifest.read_text().replace(__version__, "0.0.1"))
    bare_client.run("plugin", "marketplace", "add", str(folder)).check_returncode()
    bare_client.run("plugin", "install", "relay-fsm@relay-fsm").check_returncode()
    assert "`relay-fsm setup`" in user.run("doctor").ends(1).partition("fail  unsafe hooks")[2]

    if remedy == "setup":
        user.run("setup", "--no-test").ends(0)
        assert f"Version {__version__} is enabled" in user.run("doctor").ends(0)
    else:
        bare_client.run("-p", "hello").check_returncode()
        user.run("doctor").ends(0)
