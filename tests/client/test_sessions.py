"""Sessions and waits that are easy to misread."""

import os
import re
import subprocess
from contextlib import suppress

import psutil
import pytest

from relay_fsm.desk.process import DeskProcess
from tests.client.helpers import model_got
from tests.support.payloads import bash, question
from tests.support.rig import text, tool
from tests.support.waiting import wait_until


@pytest.fixture
def supervisor(client):
    """It outlives the command that starts a background session."""
    yield
    client.run("daemon", "stop", "--any")


def runs_hook(client, event):
    for process in psutil.Process(client.pid).children():
        with suppress(psutil.Error):
            if event in " ".join(process.cmdline()[-1:]).split():
                return True
    return False


def test_a_background_session_is_attended(client, supervisor, phone, relay):
    client.api.reply(tool("Bash", command="touch made"), when="Make a file")
    client.run("--bg", "Make a file", *client.plugin).check_returncode()

    phone.react(phone.wait_for_text("touch made").timestamp, "👍")
    phone.say("now test it", quote=phone.wait_for_text("has finished").timestamp)

    model_got(client, "> now test it")
    assert (client.project / "made").exists()
    assert relay.sql("SELECT standing FROM prompts")[0] == {"standing": "beside_dialog"}


def test_a_headless_run_started_from_a_session_is_not_kept_waiting(client, relay):
    client.env |= {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1"}
    assert "Done." in client.run("-p", "go", *client.plugin).stdout
    assert relay.sql("SELECT * FROM prompts") == []


def test_a_scheduled_prompt_is_not_typing(client, phone, relay):
    prompt = "Check the build. " * 100  # longer than the client lists
    client.api.reply(tool("CronCreate", cron="* * * * *", prompt=prompt, recurring=True))
    client.api.reply(text("It is scheduled."))
    client.api.reply(text("The build is fine."))
    client.open()
    client.submit("Watch the build")
    phone.wait_for_text("It is scheduled.")
    relay.cli("away")

    wait_until(lambda: len(client.api.requests) > 2, "the next minute", timeout=180)

    phone.wait_for_text("The build is fine.")
    assert relay.sql("SELECT * FROM flags WHERE flag = 'away'") == [{"flag": "away"}]
    assert relay.outcomes(1) == ["quieted"]


def test_a_dialog_with_only_a_notification_gives_the_alert(client, phone):
    client.configure(permissions={"defaultMode": "auto"})
    client.api.reply(tool("Bash", command="python3 -m platform"))
    client.open()
    client.submit("Which platform?")
    client.wait_for("Auto mode can't check actions")
    phone.wait_for_text("project needs you at the keyboard")


def test_a_turn_is_finished_once_its_teammate_is_idle(client, phone, relay):
    client.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    helper = {"description": "help", "prompt": "Be a teammate", "name": "helper"}
    client.api.reply(tool("Agent", **helper), when="Get help")
    client.api.reply(tool("Bash", command="touch made"), when="Be a teammate")
    client.api.reply(text("It is under way."), when="Spawned successfully")
    client.api.reply(text("We are through."), when="idle_notification")
    client.open()
    client.submit("Get help")
    request = phone.wait_for_text("touch made")
    client.wait_for("It is under way.")
    wait_until(lambda: not runs_hook(client, "Stop"), "the first turn's hook to leave")

    phone.react(request.timestamp, "👍")

    finished = phone.wait_for_text("has finished", "We are through.")
    assert len(relay.sql("SELECT * FROM prompts WHERE kind = 'continue'")) == 1
    phone.say("more", quote=finished.timestamp)
    assert "teammate-message" not in phone.wait_for_text("Get help").text


def test_the_summary_of_a_compaction_is_not_the_owners_words(client, phone, relay):
    client.open()
    client.submit("First")
    phone.wait_for_text("has finished")
    client.submit("/compact")
    client.wait_for("Compacted")
    client.api.reply(text("The end."), when="Second")
    client.submit("Second")
    phone.say("more", quote=phone.wait_for_text("The end.").timestamp)
    assert "being continued" not in phone.wait_for_text("Second").text


def test_a_worktree_has_its_repositorys_name(client, phone):
    for command in (["init"], ["commit", "--allow-empty", "-m", "Start"]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=", *command]
        subprocess.run(git, cwd=client.project, env=client.env, check=True, capture_output=True)
    client.open("--worktree", "feat")
    client.submit("Go")
    assert "project has finished" in phone.wait_for_text("has finished").text


@pytest.mark.parametrize(
    ("arguments", "name"),
    [(["--name", "billing"], "billing"), ([], "Mend the login page")],
    ids=["name", "task"],
)
def test_a_second_session_goes_by_its_name_or_task(client, phone, relay, arguments, name):
    relay.hook(bash("other"))
    phone.wait_for_text("other")
    client.env["CLAUDE_CODE_DISABLE_TERMINAL_TITLE"] = "1"  # or the model is asked for a name
    client.open(*arguments)
    client.submit("Mend the login page")
    assert f"project (“{name}”) has finished" in phone.wait_for_text("has finished").text


def test_words_are_previewed_only_with_the_call_that_follows_them(client, phone):
    write = tool("Write", file_path=str(client.project / "notes.txt"), content="third \n")
    first, second = (tool("Bash", command=f"touch {name}") for name in ("first", "second"))
    client.api.reply(text("Two files are missing."), first, second)
    client.api.reply(text("Something else is needed."), write)
    client.open()
    client.submit("Go")
    previews = []
    for needle in ("touch first", "touch second", "third"):
        prompt = phone.wait_for_text(needle)
        previews.append(re.findall("Claude: “(.*)”", prompt.text))
        phone.react(prompt.timestamp, "👍")
    assert previews == [["Two files are missing."], [], ["Something else is needed."]]


@pytest.mark.parametrize("name", ["Bash", "Edit", "AskUserQuestion", "ExitPlanMode"])
def test_a_call_is_found_though_the_client_rewrites_its_arguments(client, phone, name):
    (client.project / "notes.txt").write_text("old\n")
    arguments = {
        "Bash": {"command": f"cd {client.project} && touch made"},
        "Edit": {"file_path": "notes.txt", "old_string": "old", "new_string": "new "},
        "AskUserQuestion": {"questions": [question("Which?", "This", "That")]},
        "ExitPlanMode": {},
    }
    client.api.reply(tool("Read", file_path="notes.txt"))
    client.api.reply(text("Something is missing."), tool(name, **arguments[name]))
    client.open("--permission-mode", "plan" if name == "ExitPlanMode" else "default")
    client.submit("Go")
    assert "Claude: “Something is missing.”" in phone.wait_for_text("project").text


def test_a_desk_that_fails_after_the_sessions_start_is_reported_in_the_terminal(client, relay):
    relay.configure(signal_cli=str(relay.folder / "missing"))
    relay.home.secure()
    starting = DeskProcess(relay.home).claim()
    client.open()
    wait_until(lambda: any(relay.home.run.glob("warn.*")), "the session to start")
    os.close(starting)
    relay.hook(bash(session_id="another")).finish()

    client.submit("Hello")

    client.wait_for("relay-fsm cannot reach your phone.")
