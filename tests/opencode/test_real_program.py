"""The real OpenCode in its terminal. It is slow to start, so each test covers much."""

import sys

import psutil
import pytest

from tests.support.agents.model import tool
from tests.support.agents.opencode import DIALOG, OpenCode, command
from tests.support.waiting import wait_until


@pytest.fixture
def real(relay):
    with OpenCode() as real:
        assert relay.cli("connect", "opencode", HOME=str(real.home)).returncode == 0
        yield real


def retarget(real, python):
    plugin = real.config / "plugins/relay-fsm.js"
    assert sys.executable in plugin.read_text()
    plugin.write_text(plugin.read_text().replace(sys.executable, str(python)))


def model_got(real, needle):
    wait_until(lambda: needle in real.model.news, lambda: f"{needle!r} in {real.model.news}")


def test_a_conversation_from_the_phone(relay, phone, real):
    (real.project / "sub").mkdir()
    (real.project / "notes.txt").write_text("one\ntwo\n")
    options = [{"label": name, "description": ""} for name in ("Postgres", "SQLite")]
    real.model.script(
        command("touch allowed", workdir="sub"),
        command("touch denied"),
        tool("edit", filePath=str(real.project / "notes.txt"), oldString="two", newString="three"),
        tool(
            "question", questions=[{"header": "Db", "question": "Which one?", "options": options}]
        ),
        command("touch local"),
        "All set.",
        command("touch ruled"),
        command("touch unasked"),
        command("mkdir stopped"),
    )
    real.start()
    real.submit("Make the files")

    phone.approve(phone.sees("touch allowed", "in: sub"))
    phone.sees("✓ Allowed")
    phone.say("use the other folder", quote=phone.sees("touch denied"))
    edit = phone.sees("edit a file", "notes.txt", "- two\n+ three")
    model_got(real, "use the other folder")
    phone.approve(edit)
    phone.vote(phone.sees_poll("Which one?"), 1)
    local = phone.sees("touch local")
    model_got(real, "SQLite")
    real.answer_dialog(DIALOG, "Enter")
    phone.sees("Answered at the computer")
    phone.say("n", quote=local)
    phone.sees("Not used")
    turn = phone.sees("has finished", "All set.")
    phone.say("now the rest", quote=turn)
    phone.sees("✓ Passed on")
    ruled = phone.sees("touch ruled", "bash(touch *)")
    model_got(real, "now the rest")
    phone.say("always", quote=ruled)
    phone.sees("mkdir stopped")
    phone.say("/stop project")
    relay.wait_for_row("SELECT 1 FROM session_states WHERE phase = 'stopped'")
    wait_until(lambda: DIALOG not in real.screen(), "the dialog to close")

    made = {str(path.relative_to(real.project)) for path in real.project.rglob("*")}
    assert made == {"sub", "sub/allowed", "local", "notes.txt", "ruled", "unasked"}
    assert (real.project / "notes.txt").read_text() == "one\nthree\n"
    assert not relay.sql("SELECT * FROM events WHERE type = 'faulted'")


def test_plan_stays_plan_and_nothing_that_is_killed_leaves_a_session_stuck(relay, phone, real):
    real.model.script("A plan.", *(command(f"touch {n}") for n in ("first", "second", "third")))
    real.start("--agent", "plan")
    real.submit("Plan it")
    phone.say("refine it", quote=phone.sees("A plan."))
    first = phone.sees("touch first")
    assert "Plan Mode" in real.model.news

    relay.wait_for_row("SELECT 1 FROM waiting WHERE sent")
    relay.desk().kill()
    wait_until(lambda: phone.signal.listening() == 0, "the desk to go")
    phone.signal.wait_for_subscriber()
    phone.approve(first)
    phone.sees("touch second")

    real.attendant.kill()
    phone.sees("touch second", "The session stopped waiting")
    real.wait_for("$ touch second")
    real.press_until("Enter", (real.project / "second").exists)
    phone.sees("touch third")

    attendant = real.attendant
    psutil.Process(real.pid).kill()
    phone.sees("touch third", "The session closed")
    attendant.wait(timeout=10)
    assert relay.sql("SELECT phase FROM session_states") == [{"phase": "closed"}]


def test_a_scripted_run_is_left_alone(relay, real):
    assert real.run("run", "hello") == "Done.\n"
    assert not relay.home.journal.exists()


def test_it_carries_on_if_the_relays_python_is_gone(relay, real):
    retarget(real, "/no/such/python")
    assert real.run("run", "hello") == "Done.\n"


def test_it_carries_on_if_the_relays_process_babbles_and_never_reads(relay, real):
    python, record = real.root / "python", real.root / "python.pid"
    python.write_text('#!/bin/sh\necho $$ >"$0.pid"; echo what; echo {}; exec sleep 600\n')
    python.chmod(0o755)
    retarget(real, python)
    try:
        assert real.run("run", *["x" * 100_000] * 8) == "Done.\n"  # more than a pipe holds
    finally:
        psutil.Process(int(record.read_text())).kill()
