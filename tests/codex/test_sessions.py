"""Codex's sessions and its attendant: starting, steering, and dying."""

import json

from tests.codex.helpers import kill_desk
from tests.codex.standin import THREAD
from tests.support.agents.codex import attendant_of, kill_attendant
from tests.support.waiting import wait_until

TWIN = f"{THREAD[:-1]}4"


def wait_for_phase(relay, phase):
    return relay.wait_for_row("SELECT * FROM session_states WHERE phase = ?", phase)


def test_a_session_is_listed_stopped_and_told(server, phone, relay):
    server.item(type="agentMessage", text="Reading the code.")
    server.ask("command")
    phone.wait_for_text("touch i.txt")
    phone.say("/sessions")
    assert "Reading the code." in phone.wait_for_text("webshop: blocked for").text
    phone.say("/stop webshop")
    phone.wait_for_text("✓ webshop has stopped")
    assert server.replies == []

    phone.say("/tell webshop try the other way")
    phone.wait_for_text("✓ webshop has your message")
    assert server.called("turn/start")[0]["input"][0]["text"] == "try the other way"
    server.ask("command", command="touch other")
    phone.react(phone.wait_for_text("touch other").timestamp, "👍")
    phone.wait_for_text("✓ Allowed")

    phone.say("/stop webshop")
    phone.wait_for_text("✓ webshop has stopped")
    server.begin("typed, which lifts the stop")
    server.ask("command", command="touch typed")
    phone.wait_for_text("touch typed")


def test_two_sessions_of_one_project_are_told_apart(server, phone, relay):
    server.start_thread("errand", ephemeral=True)
    server.start_thread(TWIN, name="Fix the search")
    server.begin(thread=TWIN)
    server.ask("command", command="touch first")
    first = phone.wait_for_text("touch first")
    server.ask("command", TWIN, command="touch second")
    assert "webshop (“Fix the search”)" in phone.wait_for_text("touch second").text
    phone.say("n", first.timestamp)
    phone.wait_for_text("🚫 Denied")
    assert server.replies == [{"id": 0, "result": {"decision": "decline"}}]
    ids = [row["id"] for row in relay.sql("SELECT id FROM session_states")]
    assert len({one[:3] for one in ids}) == len(ids) == 2


def test_an_idle_thread_is_let_go_and_closes_with_its_terminal(computer, server, phone, relay):
    relay.configure(projects=[str(computer.project)])
    server.end("First.")
    phone.wait_for_text("First.")
    wait_until(lambda: not server.subscribed, "it to unsubscribe")
    with server.lock:  # a whole turn, before it can subscribe again
        server.begin()
        server.end("Second.")
    phone.wait_for_text("Second.")
    server.close_thread()
    phone.wait_for_text("The session closed")
    wait_for_phase(relay, "closed")
    assert not list(relay.home.run.glob("attended.*"))
    phone.say("/resume webshop go on")
    phone.wait_for_text("Codex can take up a closed session only at the computer")


def test_a_killed_desk_is_replaced(server, phone, relay):
    server.ask("command")
    message = phone.wait_for_text("touch i.txt")
    kill_desk(relay)
    phone.react(message.timestamp, "👍")
    phone.wait_for_text("✓ Allowed")


def test_a_killed_attendant_leaves_the_dialog_and_the_next_prompt_replaces_it(
    computer, server, phone, relay
):
    server.ask("command")
    phone.wait_for_text("touch i.txt")
    kill_attendant(relay)
    phone.wait_for_text("The session stopped waiting")
    wait_for_phase(relay, "closed")
    assert server.replies == []
    computer.run_hook()
    phone.react(phone.wait_for_text("wants to run").timestamp, "👍")
    phone.wait_for_text("✓ Allowed")


def test_disconnect_ends_the_attendant_and_a_remembered_hook_starts_none(computer, server, relay):
    assert relay.cli("disconnect", "codex").returncode == 0
    wait_until(lambda: not attendant_of(relay), "the attendant to leave")
    wait_for_phase(relay, "closed")
    computer.run_hook()
    assert not attendant_of(relay)


def test_a_wait_that_the_server_will_not_show_still_alerts(computer, phone):
    computer.server.refused.add("thread/resume")
    computer.server.start_thread()
    computer.server.begin()
    computer.server.ask("command")
    computer.run_hook()
    phone.wait_for_text("webshop needs you at the keyboard")
    computer.server.refused.clear()
    phone.wait_for_text("touch i.txt")


def test_a_server_that_turns_the_attendant_away_is_a_fault_on_record(computer, relay):
    computer.server.refused.add("initialize")
    computer.run_hook()
    assert "codex" in relay.wait_for_row("SELECT data FROM events WHERE type = 'faulted'")["data"]
    wait_until(lambda: not attendant_of(relay), "the attendant to leave")
    assert len(computer.server.called("initialize")) == 1


def test_the_hook_tells_of_broken_settings(computer, relay):
    relay.home.config.write_text("{,}")
    assert json.loads(computer.run_hook())["systemMessage"].startswith("relay-fsm is off: ")
    assert not attendant_of(relay)
