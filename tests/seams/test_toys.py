"""A channel and a feature are each one module and one line in the registry, in a real install."""

import json
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.payloads import bash
from tests.support.relay import ROOT, Relay
from tests.support.waiting import PATIENCE, wait_until

HERE = Path(__file__).parent


def install_with_toys(folder):
    """Return a Python that has a copy of the package, and this one's other packages."""
    venv.create(folder, symlinks=True)
    [site] = folder.glob("lib/*/site-packages")
    (site / "others.pth").write_text(sysconfig.get_path("purelib"))
    package = shutil.copytree(ROOT / "relay_fsm", site / "relay_fsm")
    for name in ("adapters", "hooks", "migrations"):
        shutil.copytree(ROOT / name, package / name)

    shutil.copy(HERE / "toy_channel.py", package / "adapters/channels/folder.py")
    shutil.copy(HERE / "toy_feature.py", package / "features/cheer.py")
    registry = package / "registry.py"
    lines = registry.read_text().splitlines()
    channel = '    "folder": "relay_fsm.adapters.channels.folder",'
    lines.insert(lines.index("}", lines.index("CHANNELS = {")), channel)
    lines.insert(lines.index("FEATURES = {") + 1, '    "cheer": "relay_fsm.features.cheer",')
    registry.write_text("\n".join(lines))
    return folder / "bin/python"


@pytest.fixture
def relay(tmp_path):
    relay = Relay(tmp_path)
    relay.env["SIGNAL_CC_PYTHON"] = str(install_with_toys(tmp_path / "python"))
    yield relay
    relay.close()


def run(relay, *arguments):
    command = [relay.env["SIGNAL_CC_PYTHON"], "-I", "-m", "relay_fsm", *arguments]
    options = {"capture_output": True, "text": True, "timeout": PATIENCE}
    return subprocess.run(command, env=relay.env, stdin=subprocess.DEVNULL, **options)


def test_a_prompt_goes_through_a_toy_channel_and_a_toy_feature(relay, tmp_path):
    (chat := tmp_path / "chat").mkdir()

    def shown(words):
        def found():
            return [path for path in chat.glob("*.sent") if words in path.read_text("utf-8")]

        return wait_until(found, words)[0]

    def say(text, quote="0"):
        (chat / "draft").write_text(text)
        (chat / "draft").rename(path := chat / f"{quote}.reply")
        wait_until(lambda: not path.exists(), "the reply to be read")

    run(relay, "setup", "--chat-folder", chat, "--no-test").check_returncode()
    relay.settings = json.loads(relay.home.config.read_bytes())
    assert relay.settings == {"channel_type": "folder", "chat_folder": str(chat)}
    relay.configure(idle=0, cheer="Bravo")

    hook = relay.hook(bash("git push"))
    prompt = shown("wants to run a command\n\ngit push")
    say("y", quote=prompt.stem)
    assert hook.decision == {"behavior": "allow"}
    tag = prompt.read_text("utf-8")[1:5]
    shown(f"[{tag}] ✓ Allowed.")
    shown(f"Bravo for {tag}!")

    say("cheers")
    shown("Cheers so far: 1")
    say("help")
    shown("status – what is waiting\n")
    shown("\n/cheers – how many approvals there have been")

    checks = json.loads(run(relay, "doctor", "--json").stdout)["checks"]
    statuses = {check["check"]: check["status"] for check in checks}
    assert (statuses["folder"], statuses["cheer"], statuses["replies"]) == ("ok", "ok", "ok")
    assert '"type": "cheered"' in run(relay, "log", "--events", "--json").stdout
    # A version without the feature passes over its events.
    without = relay.cli("log", "--events", "--json")
    assert (without.returncode, "cheered" in without.stdout) == (0, False)
