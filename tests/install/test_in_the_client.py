"""Each way to install, with the real client and installers, as far as an answered prompt."""

import json
import re
from pathlib import Path

import pytest

from relay_fsm import __version__
from tests.client.helpers import model_got
from tests.install.machine import SLOW
from tests.support.rig import tool
from tests.support.waiting import wait_until

PLUGIN = "relay-fsm@relay-fsm"


@pytest.fixture
def client(relay, bare_client, machine):
    for env in (bare_client.env, machine.env):
        env["SIGNAL_CC_HOME"] = str(relay.home.root)
    return bare_client


def plugin(client, *arguments):
    result = client.run("plugin", *arguments)
    assert result.returncode == 0, result.stdout


def install_from_git(client, machine, repository):
    client.env |= machine.env
    # `marketplace add` refuses a file URL. Declared like this, it is cloned at the next start.
    source = {"source": "git", "url": repository.url}
    client.configure(extraKnownMarketplaces={"relay-fsm": {"source": source}})
    client.start()
    known = client.config / "plugins/known_marketplaces.json"
    wait_until(lambda: known.exists() and "relay-fsm" in known.read_text(), "the marketplace")
    client.stop()
    plugin(client, "install", PLUGIN)
    return client.config / "plugins/data/relay-fsm-relay-fsm"


def wait_for_build(data, version):
    def logs():
        return "the build:\n" + "".join(log.read_text() for log in data.glob("versions/*/*.log"))

    wait_until((data / "versions" / version / "ready").exists, logs, SLOW)


def approve_a_command(client, phone, name, once=lambda: True):
    client.api.reply(tool("Bash", command=f"touch {name}"), when=f"Make {name}")
    client.submit(f"Make {name}")
    prompt = phone.wait_for_text("wants to run", f"touch {name}")
    wait_until(once, "the moment to answer")
    phone.react(prompt.timestamp, "👍")
    wait_until((client.project / name).exists, "the command to run")


def command_of(client, skill):
    """The first command that the skill gives the model."""
    client.submit(f"/relay-fsm:{skill} now")
    return re.search(r'sh ".*', model_got(client, "hooks/run").news_text)[0]


def test_a_git_marketplace_with_only_uv_builds_and_updates(
    client, machine, repository, relay, phone
):
    machine.install("uv")
    data = install_from_git(client, machine, repository)
    client.start()
    client.wait_for("relay-fsm is off: it is building")
    wait_for_build(data, __version__)
    approve_a_command(client, phone, "first.txt")
    client.stop()

    repository.release("99.0.0")
    plugin(client, "marketplace", "update", "relay-fsm")
    plugin(client, "update", PLUGIN)
    client.start()
    client.wait_for("still on its previous version")
    wait_for_build(data, "99.0.0")

    def the_new_desk_listens():
        return (desk := relay.report()) and (desk.version, desk.link) == ("99.0.0", "up")

    approve_a_command(client, phone, "second.txt", once=the_new_desk_listens)


def test_a_new_user_with_only_python_gets_there_by_the_setup_skill(
    client, machine, repository, relay, phone
):
    relay.home.config.unlink()
    machine.install("python3")
    data = install_from_git(client, machine, repository)
    client.start()

    where = command_of(client, "setup")
    assert not (data / "versions").exists()
    command = machine.run("sh", "-c", where).strip()
    assert Path(command).is_relative_to(data)
    assert __version__ in machine.run(command, "--version")

    relay.configure()
    approve_a_command(client, phone, "made.txt")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_package_runs_the_demo_and_installs_the_plugin(
    client, machine, repository, relay, phone, source
):
    machine.install("uv")
    package = f"git+{repository.url}"
    if source == "wheel":
        machine.run("uv", "build", "--out-dir", "dist", repository.folder)  # by way of an sdist
        [package] = machine.folder.glob("dist/*.whl")
    machine.run("uv", "tool", "install", package)
    repository.folder.rename(repository.folder.with_name("gone"))
    command = machine.folder / ".local/bin/relay-fsm"

    demo = machine.run(command, "demo", input="y\n")
    assert json.loads(demo.rpartition("\nrelay.log\n")[2].splitlines()[0])["outcome"] == "answered"

    client.env |= machine.env
    client.put_on_path()
    machine.env = client.env
    assert "Installed the plugin" in machine.run(command, "setup", "--plugin", "--no-test")
    plugin(client, "validate", "--strict", str(relay.home.root / "plugin"))
    client.start()
    status = command_of(client, "status")
    approve_a_command(client, phone, "made.txt")
    assert "away" in machine.run("sh", "-c", status).lower()
    assert list(client.config.glob("plugins/data/*/versions")) == []
