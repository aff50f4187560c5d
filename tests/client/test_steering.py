"""Listing, telling and stopping a session from the phone."""

import re

import pytest

from tests.client.helpers import model_got
from tests.support.rig import DIALOG, text, tool
from tests.support.waiting import wait_until

# A tool that runs until the test lets it end.
WAIT = "sh wait.sh"
ROWS = 150  # so that nothing scrolls away


@pytest.fixture(params=["terminal", "background"])
def kind(request):
    return request.param


@pytest.fixture
def begin(client, kind):
    """Give a new session its first prompt, with a terminal that shows it."""
    (client.project / "wait.sh").write_text("touch began; until [ -e go ]; do sleep 0.1; done")
    allowed = [f"Bash({WAIT})", "Bash(touch free*)"]
    client.configure(permissions={"defaultMode": "default", "allow": allowed})
    client.put_on_path()

    def begin(prompt):
        if kind == "terminal":
            client.start(*client.plugin, rows=ROWS)
            client.submit(prompt)
        else:
            started = client.run("--bg", prompt, *client.plugin).stdout
            client.start("attach", re.search(r"claude attach (\w+)", started)[1], rows=ROWS)

    yield begin
    (client.project / "go").touch()
    if kind == "background":
        client.run("daemon", "stop", "--any")


def wait_for_state(relay, phase):
    relay.wait_for_row("SELECT * FROM session_states WHERE phase = ?", phase)


def listing(relay, phone, phase, words=""):
    wait_for_state(relay, phase)
    wait_until(lambda: words in relay.cli("status").stdout, "the transcript, which lags a little")
    phone.say("/sessions")
    return phone.wait_for_text(f"project: {phase} for").text


def tell(phone, words):
    phone.say(f"/tell project {words}")
    phone.wait_for_text("✓ project has your message")


def heard(client):
    """Every quoted line that the model has received, in order."""
    news = "\n".join(request.news_text for request in client.api.requests)
    return re.findall(r"^> (note .*)", news, re.MULTILINE)


def made(client):
    return sorted(p.name for p in client.project.iterdir() if p.name.startswith(("free", "asked")))


def test_a_session_is_listed_and_told_when_busy_blocked_and_idle(client, phone, relay, begin):
    (client.project / "inner").mkdir()
    # Such a hook of the user's own makes the client drop the watch at the first `cd`.
    client.configure(hooks={"CwdChanged": [{"hooks": [{"type": "command", "command": "true"}]}]})
    client.api.reply(text("This takes a while."), tool("Bash", command=WAIT), when="Begin")
    client.api.reply(tool("Bash", command="touch asked"), when="note 1")
    client.api.reply(tool("Bash", command="cd inner"), when="note 3")
    client.api.reply(text("All through."))
    begin("Begin")
    wait_until((client.project / "began").exists, "the tool")
    assert "“This takes a while.”" in listing(relay, phone, "working", "“This takes")

    tell(phone, "note 1")
    (client.project / "go").touch()
    request = phone.wait_for_text("touch asked")
    listing(relay, phone, "blocked")

    tell(phone, "note 2: yes")
    tell(phone, "note 3")
    assert DIALOG in client.screen()
    assert (made(client), heard(client)) == ([], ["note 1"])
    phone.react(request.timestamp, "👍")
    finished = phone.wait_for_text("has finished", "All through.")
    assert "“All through.”" in listing(relay, phone, "idle", "“All through")

    tell(phone, "note 4")
    assert "cannot stand as their consent" in model_got(client, "> note 4").news_text
    phone.wait_for_text("has finished", "Done.")
    phone.say("note 5, late", quote=finished.timestamp)
    model_got(client, "> note 5")
    latest = phone.wait_for_text("has finished", "Done.")
    phone.say("note 6", quote=latest.timestamp)
    phone.say("note 7, a second reply", quote=latest.timestamp)

    model_got(client, "> note 7")
    notes = ["1", "2: yes", "3", "4", "5, late", "6", "7, a second reply"]
    assert heard(client) == [f"note {note}" for note in notes]
    client.wait_for("> note 7")
    assert re.findall(r"> note (.*\S)", client.screen()) == notes


@pytest.mark.parametrize("kind", ["terminal"])
def test_a_stop_lets_no_other_tool_run_until_it_is_lifted(client, phone, relay, begin):
    calls = (tool("Bash", command=command) for command in (WAIT, "touch free1"))
    client.api.reply(*calls, when="Begin")
    begin("Begin")
    wait_until((client.project / "began").exists, "the tool")

    phone.say("/stop project")
    wait_for_state(relay, "stopping")
    (client.project / "go").touch()

    phone.wait_for_text("✓ project has stopped")
    client.wait_for("Stopped from the phone")
    assert (made(client), len(client.api.requests)) == ([], 1)

    calls = (tool("Bash", command=f"touch {name}") for name in ("free2", "asked", "free3"))
    client.api.reply(*calls, when="note 1")
    tell(phone, "note 1")
    phone.say("stop", quote=phone.wait_for_text("touch asked").timestamp)

    phone.wait_for_text("✓ project has stopped")
    assert DIALOG not in client.screen()
    assert (made(client), len(client.api.requests)) == (["free2"], 2)

    client.api.reply(tool("Bash", command="touch free4"), when="Carry on")
    client.submit("Carry on")
    phone.wait_for_text("has finished")
    assert "stopped this turn from their phone" in model_got(client, "Carry on").news_text
    assert made(client) == ["free2", "free4"]


@pytest.mark.parametrize("kind", ["background"])
@pytest.mark.parametrize("command", [WAIT, "touch asked"], ids=["working", "blocked"])
def test_a_stop_ends_a_background_session(client, phone, relay, begin, command):
    client.api.reply(*(tool("Bash", command=c) for c in (command, "touch free1")), when="Begin")
    begin("Begin")
    if command == WAIT:
        wait_until((client.project / "began").exists, "the tool")
        phone.say("/stop project")
    else:
        phone.say("stop", quote=phone.wait_for_text(command).timestamp)

    phone.wait_for_text("✓ project has stopped")

    wait_for_state(relay, "closed")
    assert (made(client), len(client.api.requests)) == ([], 1)
