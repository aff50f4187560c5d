"""Stand-ins for Codex and OpenCode on a joined machine, each beside a session of Claude Code."""

from contextlib import closing

import pytest

from tests.support.agents.standins import Codex, OpenCode
from tests.support.payloads import recorded


@pytest.mark.parametrize("start", [Codex, OpenCode])
def test_it_is_answered_stopped_and_told_through_the_hub(network, phone, start):
    box, name = network.box, f"box:{start.project}"
    folder = str(box.folder / start.project)
    box.hook(recorded("PermissionRequest.Bash.rule") | {"cwd": folder}, CLAUDE_PROJECT_DIR=folder)
    phone.approve(phone.sees(f"{name} wants to run"))
    phone.sees("✓ Allowed")
    with box.namespace.entered():
        agent = start(box)
    with closing(agent):
        agent.ask("touch allowed")
        phone.approve(phone.sees(f"{name} ({agent.name}) wants to run", "touch allowed"))
        phone.sees("✓ Allowed", "touch allowed")
        agent.ask("touch stopped")
        phone.sees("touch stopped")

        phone.say(f"/stop {name}")
        phone.sees(f"✓ {name} has stopped")
        assert agent.is_idle()
        phone.say(f"/tell {name} try another way")
        phone.sees(f"✓ {name} has your message")

        assert (agent.allowed(), agent.told()) == (1, ["try another way"])
    counts = "SELECT count(*) AS n FROM history WHERE client = ?"
    assert network.hub.sql(counts, agent.name) == [{"n": 2}]
