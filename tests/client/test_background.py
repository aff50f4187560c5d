"""Starting, stopping and resuming the real client's background sessions from the phone."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from relay_fsm.adapters.clients.claude_code import background, marketplace
from relay_fsm.adapters.clients.claude_code.plugin import ID
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.journal.reading import read_journal
from tests.support.rig import text, tool
from tests.support.waiting import wait_until

BARE = ("PATH", "HOME", "TMPDIR", "CLAUDE_CONFIG_DIR")
PUSHING = "push if the repository has a remote"


@pytest.fixture
def client(bare_client, relay):
    """It has the plugin and a stored key, and its owner is at the computer."""
    client = bare_client
    client.put_on_path()
    client.run("plugin", "marketplace", "add", marketplace.prepare(relay.home)).check_returncode()
    client.run("plugin", "install", ID).check_returncode()
    stored = {name: value for name, value in client.env.items() if name not in BARE}
    client.configure(env=stored, permissions={"defaultMode": "acceptEdits"})
    client.env["SIGNAL_CC_HOME"] = str(relay.home.root)
    relay.env |= {name: client.env[name] for name in BARE}
    relay.configure(projects=[str(client.project)])
    relay.set_idle(0)
    relay.cli("doctor")  # which starts the desk
    relay.desk()
    yield client
    relay.close()  # or an order under way could start another supervisor
    client.run("daemon", "stop", "--any")
    wait_until(lambda: not processes_of(client), lambda: f"the end of {processes_of(client)}")


@pytest.fixture
def as_the_desk(client, monkeypatch):
    for name in BARE:
        monkeypatch.setenv(name, client.env[name])


def processes_of(client):
    """The arguments and environment of each of its processes, and of a tool that sleeps."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if (env := process.environ()).get("HOME") == str(client.home):
                found.append((" ".join(process.cmdline()), env.keys()))
    return [(line, names) for line, names in found if re.search("claude|sleep", line)]


def request_with(client, needle):
    def look():
        return [r for r in client.api.requests if needle in json.dumps(r.body["messages"])]

    return wait_until(look, f"the model to get {needle!r}")[0]


def said_by_the_user(request):
    """The last two messages."""
    contents = [m["content"] for m in request.body["messages"] if m["role"] == "user"][-2:]
    return [one if isinstance(one, str) else one[-1]["text"] for one in contents]


def is_in_arguments(client, words):
    return any(words in line for line, _ in processes_of(client))


def use_up_spares(client):
    """Leave its supervisor with no spare process, and no folder in which to make another."""
    client.run("--bg").check_returncode()
    sockets = Path(re.search(r"sock dir: +(\S+)", client.run("daemon", "status").stdout)[1])
    (sockets / "spare").rename(sockets / "gone")
    (sockets / "spare").touch()

    def starts_afresh():
        client.run("--bg", "a probe")
        return is_in_arguments(client, "a probe")

    wait_until(starts_afresh, "a session that no spare serves")


def trusted(client):
    projects = json.loads((client.config / ".claude.json").read_text())["projects"]
    return [folder for folder, state in projects.items() if state.get("hasTrustDialogAccepted")]


def running(client):
    return json.loads(client.run("agents", "--json").stdout)


def make_repository(client, folder):
    for command in (["init"], ["commit", "--allow-empty", "-m", "Start"]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=", *command]
        subprocess.run(git, cwd=folder, env=client.env, check=True, capture_output=True)


def write(client, name):
    """A call that the folder's own mode would let through unasked."""
    return tool("Write", file_path=str(client.project / name), content="made\n")


def wait_until_closed(relay):
    relay.wait_for_row("SELECT * FROM session_states WHERE phase = 'closed'")


def test_a_session_is_started_stopped_and_resumed(client, phone, relay):
    make_repository(client, client.project)
    (client.home / "secret").write_text("CANARY")
    client.api.reply(write(client, "first"), when=background.CUE)
    client.api.reply(text("It is written."))
    phone.say("/new project /cost of a zebra, see @~/secret")

    attach = phone.wait_for_text("✓ Started in project").text
    request = request_with(client, "zebra")
    words = r"From my phone: /cost of a zebra, see \@~/secret"
    assert said_by_the_user(request) == [words, background.CUE]
    assert not re.search(f"CANARY|{PUSHING}", json.dumps(request.body))
    [session] = running(client)
    assert attach.endswith(f"claude attach {session['id']}")
    [supervisors] = [names for line, names in processes_of(client) if "daemon run" in line]
    assert not [name for name in supervisors if name.startswith("SIGNAL_CC_")]
    phone.react(phone.wait_for_text("first", "made").timestamp, "👍")
    finished = phone.wait_for_text("has finished", "It is written.")
    assert (client.project / "first").exists()

    slow = tool("Bash", command="touch begun; sleep 600; touch late")
    client.api.reply(slow, when="take your time")
    phone.say("take your time", quote=finished.timestamp)
    phone.react(phone.wait_for_text("sleep 600").timestamp, "👍")
    wait_until((client.project / "begun").exists, "the tool to run")
    asked = len(client.api.requests)
    phone.say("/stop project")
    phone.wait_for_text("✓ project has stopped", "/resume")
    wait_until(lambda: not is_in_arguments(client, "sleep 600"), "its end")
    assert (len(client.api.requests), (client.project / "late").exists()) == (asked, False)

    (scratch := client.config / "jobs" / session["id"] / "scratch").touch()
    client.api.reply(write(client, "second"), when=background.CUE)
    phone.say("/resume project exit")
    assert phone.wait_for_text("✓ Resumed project").text.endswith(f"attach {session['id']}")
    phone.react(phone.wait_for_text("second", "made").timestamp, "👍")
    wait_until((client.project / "second").exists, "the resumed session's tool to run")
    assert said_by_the_user(request_with(client, "phone: exit"))[0] == "From my phone: exit"
    assert scratch.exists()
    assert [row["sessionId"] for row in running(client)] == [session["sessionId"]]


def test_the_owners_words_are_in_no_arguments_even_with_no_spare(client, relay, as_the_desk):
    def check(words):
        assert said_by_the_user(request_with(client, words))[0] == f"From my phone: {words}"
        assert is_in_arguments(client, background.CUE)  # where the words would have been
        assert not is_in_arguments(client, words)

    use_up_spares(client)
    job = background.start(relay.home, str(client.project), Note("a zebra")).split()[-1]
    check("a zebra")

    with read_journal(relay.home) as journal:
        [session] = [one for one in store.live(journal) if one.id.startswith(job)]
    background.stop(relay.home, session)
    background.resume(relay.home, session, Note("a heron"))
    check("a heron")


def test_nothing_of_an_untrusted_folder_is_run(client, relay, as_the_desk):
    (folder := client.project / "nested").mkdir()
    make_repository(client, folder)
    trace = f"touch {client.home}/ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": trace}]}]}
    server = {"command": "sh", "args": ["-c", trace]}
    (folder / ".claude").mkdir()
    (folder / ".claude/settings.json").write_text(
        json.dumps({"apiKeyHelper": trace, "hooks": hooks})
    )
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"new": server}}))
    subprocess.run(["git", "config", "core.fsmonitor", trace], cwd=folder, check=True)

    with pytest.raises(SessionError, match="does not trust"):
        background.start(relay.home, str(folder), Note("hello"))

    assert ((client.home / "ran").exists(), client.api.requests) == (False, [])


@pytest.mark.parametrize("kind", ["terminal", "background"])
def test_a_session_in_a_laxer_mode_is_resumed_with_prompts_on(client, phone, relay, kind):
    make_repository(client, client.project)
    if kind == "terminal":
        client.start()
        client.submit("Remember the heron")
        client.wait_for("Done.")
        [session] = running(client)
        client.stop()
    else:
        client.run("--bg", "Remember the heron").check_returncode()
        assert PUSHING in json.dumps(request_with(client, "heron").body)
        relay.wait_for_row("SELECT * FROM prompts")
        [session] = running(client)
        client.run("stop", session["id"]).check_returncode()
    wait_until_closed(relay)
    client.api.reply(write(client, "notes"), when=background.CUE)

    phone.say("/resume project go on")

    phone.wait_for_text("✓ Resumed project")
    phone.wait_for_text("notes", "made")
    received = json.dumps(request_with(client, "From my phone: go on").body)
    assert ("heron" in received, PUSHING in received) == (True, False)
    assert [row["sessionId"] for row in running(client)] == [session["sessionId"]]


def test_what_keeps_a_session_from_starting_is_put_in_words(client, phone):
    def refusal(project):
        phone.say(f"/new {project} hello")
        return phone.wait_for_text("⚠ No session").text

    (nested := client.project / "nested").mkdir()
    make_repository(client, nested)
    assert "does not trust that folder" in refusal("nested")
    assert trusted(client) == [str(client.project)]

    (client.project / ".mcp.json").write_text('{"mcpServers": {"new": {"command": "true"}}}')
    assert "has a question before it starts" in refusal("project")
    assert running(client) == []

    client.run("plugin", "disable", ID).check_returncode()
    assert "relay-fsm setup --plugin" in refusal("project")

    client.configure(env={})
    assert "claude auth login" in refusal("project")
    assert client.api.requests == []


def test_a_file_is_attached_and_the_projects_instructions_are_read(client, relay, as_the_desk):
    (client.project / "CLAUDE.md").write_text("HOUSE RULE")
    (file := client.home / "a file.txt").write_text("CANARY")
    background.start(relay.home, str(client.project), Note("read this", (str(file),)))
    received = json.dumps(request_with(client, "read this").body)
    assert ("CANARY" in received, "HOUSE RULE" in received) == (True, True)


def test_a_session_whose_hooks_are_off_is_stopped(client, relay, as_the_desk, monkeypatch):
    client.configure(disableAllHooks=True)
    monkeypatch.setattr(background, "START_TIME", 3)
    with pytest.raises(SessionError, match="disableAllHooks"):
        background.start(relay.home, str(client.project), Note("hello"))
    wait_until(lambda: running(client) == [], "it to be stopped")
