"""The plugin under Codex and under an old Claude Code, which both drop a hook's `args`."""

import pytest

from relay_fsm.adapters.clients.claude_code.marketplace import prepare
from relay_fsm.adapters.clients.claude_code.plugin import OLDEST_CLIENT
from tests.support.agents.codex import Codex
from tests.support.plugin import with_one_hooks_file, with_unsafe_hooks
from tests.support.rig import OLD_BINARY, text, tool
from tests.support.waiting import wait_until

PROMPT, REPLY = "Explain `touch by-prompt`", "It is like `touch by-reply`."
INHERITED = {"CLAUDE_PID": "1", "CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDECODE": "1"}

on_the_old_client = pytest.mark.parametrize("binary", [OLD_BINARY], ids=["old"])


@pytest.fixture
def plugin(relay):
    """As `setup` writes it, with no file executable, and at an awkward path."""
    return prepare(relay.home).rename(relay.folder / "my $plugin")


@pytest.fixture
def codex(relay):
    with Codex({"SIGNAL_CC_HOME": str(relay.home.root)}) as codex:
        yield codex


def made_in(agent):
    return {path.name for path in agent.project.iterdir()}


def test_codex_runs_the_payloads_of_the_unsafe_hooks(codex, plugin):
    codex.install(with_unsafe_hooks(plugin))
    codex.take_a_turn(PROMPT, REPLY)
    assert made_in(codex) == {"by-prompt", "by-reply"}


@pytest.mark.parametrize("environ", [{}, INHERITED], ids=["alone", "from Claude Code's shell"])
@pytest.mark.parametrize("loads_all_hooks", [False, True])
def test_codex_runs_no_payload_and_no_python(codex, plugin, relay, environ, loads_all_hooks):
    codex.env |= environ
    codex.install(with_one_hooks_file(plugin) if loads_all_hooks else plugin)
    assert codex.take_a_turn(PROMPT, REPLY).strip() == REPLY
    assert made_in(codex) == set()
    assert not relay.home.journal.exists()


def test_doctor_fails_until_codex_is_rid_of_the_unsafe_hooks(codex, plugin, relay):
    codex.install(with_unsafe_hooks(plugin))
    doctor = relay.cli("doctor", HOME=str(codex.home))
    assert doctor.returncode == 1
    assert "`codex plugin remove relay-fsm@relay-fsm`" in doctor.stdout
    codex.run("plugin", "remove", "relay-fsm@relay-fsm")
    assert "unsafe hooks" not in relay.cli("doctor", HOME=str(codex.home)).stdout


@on_the_old_client
def test_the_old_client_runs_the_payloads_of_unsafe_hooks_that_it_can_load(client, plugin):
    client.api.reply(text(REPLY))
    client.run("-p", PROMPT, "--plugin-dir", with_unsafe_hooks(plugin, without=["Interrupt"]))
    assert made_in(client) == {"by-prompt", "by-reply"}


@on_the_old_client
def test_the_old_client_runs_no_payload_and_is_told_the_version_needed(client, plugin, relay):
    client.api.reply(tool("Bash", command="touch made"))
    client.api.reply(text(REPLY))
    client.start("--plugin-dir", str(plugin))
    client.wait_for(f"relay-fsm is off: it needs Claude Code {OLDEST_CLIENT} or later.")
    client.submit(PROMPT)
    client.answer_dialog("Enter")
    client.wait_for("It is like")
    client.submit("And again")
    client.wait_for("Done.")
    assert made_in(client) == {"made"}
    assert not relay.home.journal.exists()


def test_claude_code_relays_from_that_folder_despite_a_stray_plugin_root(client, plugin, phone):
    client.env["PLUGIN_ROOT"] = str(plugin)
    client.api.reply(tool("Bash", command="touch made"))
    client.api.reply(text(REPLY))
    client.start("--plugin-dir", str(plugin))
    client.submit(PROMPT)
    phone.react(phone.wait_for_text("touch made").timestamp, "👍")
    wait_until((client.project / "made").exists, "the command to run")
    phone.wait_for_text("has finished")
    assert made_in(client) == {"made"}
