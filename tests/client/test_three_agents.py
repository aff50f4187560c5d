"""Claude Code, Codex and OpenCode, all real, waiting at once."""

from tests.client.helpers import model_got
from tests.support.agents import codex as codex_rig
from tests.support.agents import opencode as opencode_rig
from tests.support.rig import tool
from tests.support.waiting import wait_until


def made_in(agent):
    return {path.name for path in agent.project.iterdir()}


def test_each_gets_its_own_answer_out_of_order(client, relay, phone):
    with codex_rig.connected(relay) as codex, opencode_rig.OpenCode() as opencode:
        assert relay.cli("connect", "opencode", HOME=str(opencode.home)).returncode == 0
        client.api.reply(tool("Bash", command="touch first"))
        codex.model.script(codex_rig.command("touch second"))
        opencode.model.script(opencode_rig.command("touch third"))
        client.open()
        codex.start_trusting_hooks()
        opencode.start()
        client.submit("Make a file")
        first = phone.wait_for_text("touch first")
        codex.submit("Make a file")
        second = phone.wait_for_text("project (codex) wants", "touch second")
        opencode.submit("Make a file")
        third = phone.wait_for_text("project (opencode) wants", "touch third")
        relay.wait_for_row("SELECT 1 WHERE (SELECT count(DISTINCT client) FROM waiting) = 3")

        phone.react(second.timestamp, "👍")
        wait_until(lambda: made_in(codex), "Codex's command")
        assert made_in(client) == made_in(opencode) == set()
        phone.react(third.timestamp, "👍")
        wait_until(lambda: made_in(opencode), "OpenCode's command")
        phone.say("not that name", first.timestamp)
        model_got(client, "not that name")
        for name in ("claude code", "codex", "opencode"):
            phone.wait_for_text(f"project ({name}) has finished")
        assert list(map(made_in, (client, codex, opencode))) == [set(), {"second"}, {"third"}]
