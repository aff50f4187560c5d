"""The README's chat is one that the relay really has."""

import re
from unittest.mock import patch

from relay_fsm.journal import store
from tests.support.payloads import permission, result_of, turn
from tests.support.relay import ROOT

WEBSHOP = {"CLAUDE_PROJECT_DIR": "/home/user/webshop"}


def test_the_example_chat(world):
    push = permission("Bash", {"command": "git push origin main"}, cwd="/home/user/webshop")
    with patch.object(store, "urandom", side_effect=[b"\xa3\xf1", b"\x7c\x02"]):
        world.react(world.fire(push, **WEBSHOP).message)
        world.fire(result_of(push))
        world.wait(10)
        world.fire(turn("Pushed. All 14 tests pass.", cwd="/home/user/webshop"), **WEBSHOP)
        world.wait(20)
        world.say("now update the changelog")

    example = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    relays = [
        line for line in example.splitlines() if line.strip() and not line.startswith(" " * 8)
    ]
    assert relays == [line for text in world.messages for line in text.splitlines() if line]
