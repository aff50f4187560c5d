"""Every snippet of docs/library.md, and its example, run as a user would run them."""

import os
import re
from importlib.util import find_spec

import pytest

import relay_fsm
from tests.support.relay import ROOT, tag_of
from tests.support.rig import text, tool
from tests.support.waiting import PATIENCE

PAGE = (ROOT / "docs/library.md").read_text()
BLOCKING, ASYNC, REPLAY, FOLLOW, *PURE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def output(program):
    printed, _ = program.communicate(timeout=PATIENCE)
    assert program.returncode == 0, printed
    return printed


def test_the_page_has_every_public_name():
    assert [name for name in relay_fsm.__all__ if not re.search(rf"\b{name}\b", PAGE)] == []


def test_asking_following_and_replaying(python, phone):
    follower, asker = python("-c", FOLLOW), python("-c", BLOCKING)
    prompt = phone.wait_for_text("shop wants to run a command", "./deploy.sh production")
    phone.say("not on a Friday", quote=prompt.timestamp)

    assert output(asker) == "Not deploying: not on a Friday\n"
    assert output(follower) == "The first answer was deny\n"
    assert output(python("-c", REPLAY)).startswith(f"{tag_of(prompt.text)} permission answered ")


def test_asking_two_things_at_once(python, phone):
    program = python("-c", ASYNC)
    phone.say("replicas: 3\ny", quote=phone.wait_for_text("How large?").timestamp)
    phone.say("asia", quote=phone.wait_for_text("Which region?").timestamp)
    assert output(program) == "[['Asia']] {'replicas': 3}\n"


@pytest.mark.parametrize("snippet", PURE, ids=["machine", "routing"])
def test_the_machine_and_routing_need_no_home(python, tmp_path, snippet):
    assert output(python("-c", snippet, env={"SIGNAL_CC_HOME": str(tmp_path / "none")})) == ""
    assert not (tmp_path / "none").exists()


def test_the_agent_sdk_example(bare_client, python, relay, phone):
    if not find_spec("claude_agent_sdk"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Agent SDK: run `make client`")
    client = bare_client
    options = [{"label": label, "description": "A database"} for label in ("SQLite", "Postgres")]
    asked = {"question": "Which one?", "header": "Store", "options": options, "multiSelect": False}
    for name in ("allowed", "denied", "dismissed"):
        client.api.reply(tool("Bash", command=f"touch {name}.txt"))
    client.api.reply(tool("AskUserQuestion", questions=[asked]))
    client.api.reply(text("All done."))
    client.put_on_path()
    env = client.env | {"SIGNAL_CC_HOME": str(relay.home.root)}

    agent = python(ROOT / "docs/examples/agent.py", "Make files", env=env, cwd=client.project)
    for shown, reply in [
        ("command: touch allowed.txt", "y"),
        ("command: touch denied.txt", "one is enough"),
        ("command: touch dismissed.txt", "dismiss"),
        ("2. Postgres", "2"),
    ]:
        phone.say(reply, quote=phone.wait_for_text(shown).timestamp)

    assert output(agent).endswith("All done.\n")
    assert [path.name for path in client.project.glob("*.txt")] == ["allowed.txt"]
    *_, denied, dismissed, answered = (request.news_text for request in client.api.requests)
    assert "The user said no. one is enough" in denied
    assert "The user did not answer: quieted." in dismissed
    assert '"Which one?"="Postgres"' in answered
