"""The real Codex, in its terminal, answered from the stand-in phone."""

import sys

import psutil

from tests.codex.helpers import answer, kill_desk
from tests.support.agents.codex import DIALOG, command, connected, kill_attendant
from tests.support.agents.model import Call, tool
from tests.support.relay import ROOT
from tests.support.waiting import wait_until

PATCH = """apply_patch <<'EOF'
*** Begin Patch
*** Update File: old.txt
*** Move to: new.txt
@@
-before
+after
*** Add File: added.txt
+hello
*** End Patch
EOF"""
OPTIONS = [{"label": label, "description": "A store"} for label in ("SQLite", "Postgres")]
QUESTION = {"id": "db", "header": "Database", "question": "Which database?", "options": OPTIONS}


def made_in(codex):
    return {path.name for path in codex.project.iterdir()}


def model_got(codex, words):
    wait_until(lambda: any(words in str(request) for request in codex.model.requests), words)


def test_a_session_is_answered_and_steered(relay, phone):
    with connected(relay) as codex:
        server = [sys.executable, "-IS", str(ROOT / "tests/support/rig/mcp_server.py")]
        codex.run("mcp", "add", "forms", "--", *server)
        (codex.project / "old.txt").write_text("before\n")
        codex.start_trusting_hooks()
        assert "ok    codex" in relay.cli("doctor", **codex.env).stdout
        codex.model.script(
            *map(command, ["touch allowed", "touch denied", "touch local", "mkdir ruled"]),
            command("mkdir ruled by-rule -p"),
            tool("exec_command", cmd=PATCH),
            Call("ask", {}, "mcp__forms"),
            "That is all.",
        )
        codex.submit("Make some files")
        codex.wait_for(DIALOG)
        answer(phone, "touch allowed", "y", "✓ Allowed")
        answer(phone, "touch denied", "that name is taken", "🚫 Denied, with your message")
        model_got(codex, "that name is taken")
        phone.wait_for_text("touch local")
        codex.wait_for("$ touch local")
        codex.press_until("y", (codex.project / "local").exists)
        phone.wait_for_text("Answered at the computer")
        shown = answer(phone, "mkdir ruled", "always", "the rule is added")
        assert "also allows mkdir ruled with any further arguments" in shown
        assert "- before\n+ after" in answer(phone, "wants to change 2 files", "y", "✓ Allowed")
        answer(phone, "wants to use mcp__forms__ask", "y", "✓ Allowed")
        answer(phone, "be deployed?", "target: staging\nsubmit", "✓ Submitted")
        model_got(codex, "staging")
        phone_saw = phone.wait_for_text("That is all.")
        assert made_in(codex) == {"allowed", "local", "ruled", "by-rule", "new.txt", "added.txt"}

        codex.model.script(command("touch stopped"))
        phone.say("Now add tests", phone_saw.timestamp)
        phone.wait_for_text("touch stopped")
        model_got(codex, "Now add tests")
        phone.say("/stop project")
        phone.wait_for_text("✓ project has stopped")
        codex.model.outage = 400
        phone.say("/tell project try again")
        assert "scripted failure" in phone.wait_for_text("stopped on an error").text
        assert "stopped" not in made_in(codex)
        assert relay.sql("SELECT data FROM events WHERE type = 'faulted'") == []


def test_a_plan_is_made_and_nothing_that_is_killed_leaves_it_stuck(relay, phone):
    with connected(relay) as codex:
        codex.start_trusting_hooks()
        codex.type("/plan")  # Shift+Tab, pressed again on a slow computer, would leave it
        codex.press_until("Enter", lambda: "Plan mode (shift+tab" in codex.screen())
        codex.model.script(
            Call("request_user_input", {"questions": [QUESTION]}, "message_user"),
            "Anything else?",
            "<proposed_plan>\n# Use Postgres\n1. Add it\n</proposed_plan>",
            command("touch built"),
        )
        codex.submit("Plan the store")
        answer(phone, "has a question", "2", "✓ Answered “Postgres”")
        answer(phone, "Anything else?", "that will do", "✓ Passed on")
        answer(phone, "has a plan", "y", "✓ Approved")  # so the reply left it in Plan mode
        message = phone.wait_for_text("touch built")
        kill_desk(relay)
        phone.say("y", message.timestamp)
        phone.wait_for_text("has finished")
        assert made_in(codex) == {"built"}

        kill_attendant(relay)
        codex.press_until("Escape", lambda: "Implement this plan?" not in codex.screen())
        codex.model.script(command("touch never"))
        codex.submit("One more")
        phone.wait_for_text("touch never")
        codex.close_terminal()
        codex.kill_server()
        phone.wait_for_text("The session closed")
        relay.wait_for_row("SELECT * FROM session_states WHERE phase = 'closed'")
        assert made_in(codex) == {"built"}


def test_a_stop_ends_the_turns_own_command_and_no_earlier_one(relay, phone):
    def is_running(name):
        pid = wait_until(lambda: (path := codex.project / name).exists() and path.read_text(), name)
        return psutil.pid_exists(int(pid))

    def lasting(name, waited_for):
        return command(f"echo $$ > {name}; exec sleep 120", yield_time_ms=waited_for)

    with connected(relay) as codex:
        codex.start_trusting_hooks()
        codex.model.script(lasting("old", 250), "It runs.", lasting("new", 30_000))
        codex.submit("Start a server")
        answer(phone, "> old", "y", "✓ Allowed")
        answer(phone, "It runs.", "Now build it")
        answer(phone, "> new", "y", "✓ Allowed")
        assert is_running("new")
        phone.say("/stop project")
        phone.wait_for_text("✓ project has stopped")
        wait_until(lambda: not is_running("new"), "the command to end")
        assert is_running("old")
        psutil.Process(int((codex.project / "old").read_text())).kill()
