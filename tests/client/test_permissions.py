import json

import pytest

from tests.client.helpers import model_got
from tests.support.relay import ROOT
from tests.support.rig import DIALOG, text, tool
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    "target", [".claude-plugin/marketplace.json", ".claude-plugin/plugin.json"]
)
def test_the_plugin_validates_strictly(bare_client, target):
    result = bare_client.run("plugin", "validate", "--strict", str(ROOT / target))
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("mode", ["bot", "own"])
def test_a_thumbs_up_runs_the_command(client, phone, relay):
    client.api.reply(text("I will make the file."), tool("Bash", command="touch made.txt"))
    client.open()
    client.submit("Make a file")
    prompt = phone.wait_for_text("project wants to run a command", "touch made.txt")
    client.wait_for(DIALOG)
    assert not (client.project / "made.txt").exists()
    assert "Claude: “I will make the file.”" in prompt.text

    phone.react(prompt.timestamp, "👍")

    wait_until((client.project / "made.txt").exists, "the command to run")
    phone.wait_for_text("✓ Allowed")
    assert relay.outcomes(1)[0] == "answered"
    assert "AskUserQuestion tool rather than" in json.dumps(client.api.requests[0].body["messages"])


def test_a_reason_denies_and_reaches_the_model(client, phone):
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.open()
    client.submit("Make a file")

    phone.say("use the test database", quote=phone.wait_for_text("touch made.txt").timestamp)

    [result] = model_got(client, "Their reason: use the test database").tool_results
    assert result["is_error"]
    assert not (client.project / "made.txt").exists()
    phone.wait_for_text("🚫 Denied, with your message")


def test_always_adds_the_rule_that_was_shown(client, phone, relay):
    for _ in range(2):
        client.api.reply(tool("Bash", command="python3 -m platform"))
    client.open()
    client.submit("Which platform, twice")
    prompt = phone.wait_for_text("“always” also allows Bash(python3 -m platform) in this project")

    phone.say("always", quote=prompt.timestamp)

    phone.wait_for_text("has finished")
    local = json.loads((client.project / ".claude/settings.local.json").read_text())
    assert local["permissions"] == {"allow": ["Bash(python3 -m platform)"]}
    assert len(relay.sql("SELECT * FROM prompts WHERE kind = 'permission'")) == 1


def test_always_accepts_edits_as_shown_and_grants_nothing_else(client, phone, relay):
    added, outside = client.home / "added", client.home / "outside"
    for folder in (added, outside):
        folder.mkdir()
    (client.project / "old.txt").touch()
    # For a file outside the project, the client also suggests opening up its folder.
    for path in (outside / "first", client.project / "new.txt", added / "new.txt"):
        client.api.reply(tool("Write", file_path=str(path), content="x"))
    client.api.reply(tool("Bash", command="rm old.txt"))
    client.api.reply(tool("Write", file_path=str(outside / "second"), content="x"))
    client.api.reply(tool("Bash", command="python3 -m platform"))
    client.configure(permissions={"defaultMode": "default", "additionalDirectories": [str(added)]})
    client.open()
    client.submit("Tidy up")
    offer = "edits and file commands, even rm, in the project and added folders for this session"

    phone.say("always", quote=phone.wait_for_text("outside/first", offer).timestamp)

    second = phone.wait_for_text("outside/second")
    assert "always" not in second.text
    assert (added / "new.txt").exists()
    assert [path.name for path in client.project.iterdir()] == ["new.txt"]  # and no settings
    phone.react(second.timestamp, "👎")
    phone.wait_for_text("wants to run a command", "python3 -m platform")
    assert len(relay.sql("SELECT * FROM prompts WHERE kind = 'permission'")) == 3


def test_accepting_edits_is_not_offered_where_it_would_end_planning(client, phone):
    client.configure(useAutoModeDuringPlan=False)
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.open("--permission-mode", "plan")
    client.submit("Make a file")
    assert "always" not in phone.wait_for_text("touch made.txt").text


def test_a_prompt_that_expires_is_no_refusal(client, phone, relay):
    relay.configure(wait=2)
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.open()
    relay.desk()
    client.submit("Make a file")

    phone.wait_for_text("Timed out. It waits at the computer.")

    assert len(client.api.requests) == 1
    client.answer_dialog("Enter")
    wait_until((client.project / "made.txt").exists, "the dialog to work")


def test_a_local_yes_closes_the_phones_copy_while_the_tool_still_runs(client, phone, relay):
    client.api.reply(tool("Bash", command="touch begun && until [ -e go ]; do sleep 0.1; done"))
    client.open()
    client.submit("Run it")
    prompt = phone.wait_for_text("touch begun")

    client.answer_dialog("Enter")

    phone.wait_for_text("Answered at the computer")
    assert relay.outcomes(1) == ["answered at the Mac"]
    phone.react(prompt.timestamp, "👎")
    phone.wait_for_text("Not used: this had ended")
    (client.project / "go").touch()
    phone.wait_for_text("has finished")


def test_a_local_no_closes_the_phones_copy(client, phone, relay):
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.open()
    client.submit("Make a file")
    prompt = phone.wait_for_text("touch made.txt")

    client.answer_dialog("Escape")

    phone.wait_for_text("Answered at the computer")
    phone.react(prompt.timestamp, "👍")
    phone.wait_for_text("Not used: this had ended")
    assert relay.outcomes(1) == ["answered at the Mac"]
    assert not (client.project / "made.txt").exists()


def test_two_reads_wait_together_and_each_gets_its_own_answer(client, phone, relay):
    for name in "ab":
        (client.home / name).write_text(f"contents of {name}")
    client.api.reply(*(tool("Read", file_path=str(client.home / name)) for name in "ab"))
    client.open()
    client.submit("Read both")
    first, second = (phone.wait_for_text(f"file_path: {client.home / name}") for name in "ab")

    phone.react(first.timestamp, "👍")
    relay.wait_for_row("SELECT 1 FROM prompts WHERE settled")
    phone.say("not that one", quote=second.timestamp)

    news = model_got(client, "not that one").news_text
    assert "contents of a" in news
    assert "contents of b" not in news


def test_a_background_subagents_dialog_shows_when_the_owner_returns(client, phone, relay):
    relay.set_idle(1000)
    client.api.reply(tool("Agent", description="Make", prompt="SUBTASK", run_in_background=True))
    client.api.reply(tool("Bash", command="touch sub.txt"), when="SUBTASK")
    client.open()
    client.submit("Delegate")
    phone.wait_for_text("subagent) wants to run a command", "touch sub.txt")
    client.wait_for("Done.")  # the main turn is over, and that settles nothing
    assert DIALOG not in client.screen()

    relay.set_idle(0)

    phone.wait_for_text("You are back at the computer")
    client.wait_for(DIALOG)
    assert relay.outcomes(1) == ["back at the Mac"]

    relay.set_idle(1000)
    phone.wait_for_text("needs you at the keyboard: touch sub.txt")
    client.answer_dialog("Enter")
    wait_until((client.project / "sub.txt").exists, "the subagent's command")


def test_a_headless_run_is_answered_and_leaves_no_listener(client, phone, relay):
    client.api.reply(tool("Bash", command="touch made.txt"))
    run = client.spawn("-p", "Make a file", *client.plugin)

    phone.react(phone.wait_for_text("touch made.txt").timestamp, "👍")

    assert run.communicate(timeout=60)[0].strip().endswith("Done.")
    assert (client.project / "made.txt").exists()
    assert relay.sql("SELECT kind FROM prompts") == [{"kind": "permission"}]


def test_a_headless_run_denies_what_nobody_answers(client, phone, relay):
    relay.configure(wait=2)
    client.api.reply(tool("Bash", command="touch made.txt"))
    assert client.run("-p", "Make a file", *client.plugin).returncode == 0
    phone.wait_for_text("With no answer, it was denied")
    assert not (client.project / "made.txt").exists()


def test_a_mistake_in_the_configuration_shows_at_session_start(client, relay):
    relay.configure(wiat=5)
    client.api.reply(tool("Bash", command="touch made.txt"))
    client.open()
    client.wait_for("relay-fsm is off")
    client.submit("Make a file")
    client.wait_for(DIALOG)
