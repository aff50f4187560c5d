"""Codex's requests, from the stand-in server to the phone and back, through real processes."""

from functools import partial

from tests.codex.helpers import answer
from tests.codex.standin import THREAD
from tests.support.waiting import wait_until

CHILD = "01a2cfc7-6727-7e23-ab8c-000000000001"


def has_no_tick(phone):
    return not any("✓" in text for text in phone.screen.texts())


def test_a_command_is_allowed_always_allowed_and_denied_with_a_reason(server, phone, relay):
    server.item(type="agentMessage", text="It needs a marker file.")
    server.ask("command", command="/bin/bash -lc 'API_TOKEN=s3cr3tVa1ue99 touch one'")
    shown = answer(phone, "webshop wants to run a command", "y")
    assert "touch one" in shown
    assert "It needs a marker file." in shown
    assert "s3cr3tVa1ue99" not in shown
    phone.wait_for_text("✓ Allowed")

    server.ask("command")
    assert "“always” also allows touch with any further" in answer(phone, "touch i.txt", "always")
    phone.wait_for_text("✓ Allowed, and the rule is added")

    server.ask("command", command="rm -r build")
    answer(
        phone, "rm -r build", "use make clean instead", "🚫 Denied, with your message as the reason"
    )
    assert server.called("turn/steer")[0]["input"][0]["text"] == "use make clean instead"
    rule = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["touch"]}}
    assert [result["decision"] for result in server.results] == ["accept", rule, "decline"]
    counts = relay.sql("SELECT client, count(*) AS n FROM history GROUP BY client")
    assert counts == [{"client": "codex", "n": 3}]
    assert not any("Claude" in text for text in phone.screen.texts())


def test_a_question_a_tool_and_a_form_are_answered(server, phone):
    server.ask("question")
    answer(phone, "has a question", "2", "✓ Answered “Postgres”")
    server.ask("tool")
    answer(phone, "wants to use mcp__forms__ask", "y", "✓ Allowed")
    server.ask("form")
    answer(phone, "Where should this be deployed?", "target: staging\nsubmit", "✓ Submitted")
    assert server.results == [
        {"answers": {"db": {"answers": ["Postgres"]}}},
        {"action": "accept", "content": {}},
        {"action": "accept", "content": {"target": "staging"}},
    ]


def test_a_late_subscriber_finds_a_patch_and_shows_it_once(computer, phone, relay):
    server, path = computer.server, str(computer.project / "notes.txt")
    server.start_thread()
    server.begin()
    server.ask("patch", files=[{"path": path, "kind": {"type": "add"}, "diff": "hello\n"}])
    computer.run_hook()
    computer.run_hook()
    assert "+ hello" in answer(phone, "wants to create a file", "y")
    phone.wait_for_text("✓ Allowed")
    assert len(server.called("initialize")) == len(relay.sql("SELECT * FROM history")) == 1


def test_an_answer_at_the_computer_ends_the_prompt_and_a_late_one_goes_nowhere(server, phone):
    request = server.ask("command")
    message = phone.wait_for_text("touch i.txt")
    server.resolve(request)
    phone.wait_for_text("Answered at the computer")
    phone.say("y", message.timestamp)
    phone.wait_for_text("Not used: this had ended")
    assert server.replies == []


def test_a_lost_race_gets_no_tick(server, phone):
    def declined_locally(request, _):
        server.resolve(request, "declined")

    def interrupted(*_):
        server.end(status="interrupted")

    races = [
        ("command", "y", declined_locally, "had already decided otherwise"),
        ("command", "n", lambda request, _: server.resolve(request), "already decided otherwise"),
        ("command", "y", partial(server.resolve, earlier_by=5000), "did not arrive"),
        ("question", "1", partial(server.resolve, earlier_by=5000), "did not arrive"),
        ("command", "y", interrupted, "no word has come"),
    ]
    for name, text, server.on_reply, receipt in races:
        server.ask(name)
        answer(phone, "wants to run" if name == "command" else "has a question", text, receipt)
    assert has_no_tick(phone)
    assert not any("🚫" in text for text in phone.screen.texts())


def test_a_command_that_runs_on_gets_its_tick_meanwhile(server, phone):
    server.on_reply = lambda request, _: server.resolve(request, status=None)
    server.ask("command")
    answer(phone, "touch i.txt", "y", "✓ Allowed")


def test_a_denial_stands_without_its_reason_and_does_not_claim_it(server, phone):
    server.refused.add("turn/steer")
    server.ask("command")
    answer(phone, "touch i.txt", "use make instead", "no word has come")
    assert server.results == [{"decision": "decline"}]


def test_no_allow_follows_an_interrupt(server, phone):
    server.ask("command")
    message = phone.wait_for_text("touch i.txt")
    server.end(status="interrupted")
    phone.wait_for_text("Answered at the computer")
    phone.say("y", message.timestamp)
    phone.wait_for_text("Not used: this had ended")
    assert server.replies == []
    assert not any("has finished" in text for text in phone.screen.texts())


def test_an_answer_never_reaches_a_new_servers_request_of_the_same_id(computer, server, phone):
    first = server.ask("command", command="touch harmless")
    message = phone.wait_for_text("touch harmless")
    server = computer.restart_server()
    server.start_thread()
    server.begin()
    assert server.ask("command", command="rm -r precious") == first
    phone.wait_for_text("rm -r precious")
    phone.say("y", message.timestamp)
    phone.wait_for_text("Not used: this had ended. The session closed")
    assert server.replies == []


def test_what_is_not_understood_is_left_to_the_dialog_with_an_alert(server, phone, relay):
    for junk in ("not JSON", "[]", '{"id": "nobody", "result": {}}', '{"method": "new/thing"}'):
        server.send_raw(junk)
    server.ask("command", method="item/tool/call")
    request = server.ask("command", method="item/permissions/requestApproval")
    phone.wait_for_text("webshop needs you at the keyboard")
    relay.wait_for_row("SELECT * FROM session_states WHERE phase = 'blocked'")
    server.resolve(request)
    relay.wait_for_row("SELECT * FROM session_states WHERE phase = 'working'")
    assert [row["kind"] for row in relay.sql("SELECT kind FROM prompts")] == ["dialog"]
    assert server.replies == []


def test_a_subagents_request_is_its_sessions_and_its_end_is_no_turn(server, phone, relay):
    server.start_thread(CHILD, parentThreadId=THREAD, agentRole="explorer")
    server.begin(thread=CHILD)
    server.ask("command", CHILD)
    answer(phone, "webshop (explorer subagent) wants", "y", "✓ Allowed")
    server.end("The child is done.", CHILD)
    server.end("All done.")
    assert "All done." in phone.wait_for_text("has finished").text
    assert len(relay.sql("SELECT * FROM session_states")) == 1


def test_a_prompt_waits_for_the_owner_to_leave(server, phone, relay):
    relay.set_idle(0)
    server.ask("command")
    relay.wait_for_row("SELECT * FROM prompts WHERE state = 'held'")
    relay.set_idle(600)
    phone.wait_for_text("touch i.txt")
    assert relay.sql("SELECT cause FROM prompts") == [{"cause": "idle"}]


def test_a_plan_leaves_plan_mode_only_when_it_is_approved(server, phone):
    server.item(type="plan", text="# First plan")
    server.end()
    shown = answer(phone, "has a plan", "leave the database out of it")
    assert "1 – Approve\n2 – Keep planning" in shown
    phone.wait_for_text("keeps planning, with your feedback")
    server.item(type="plan", text="# Second plan")
    server.end()
    answer(phone, "Second plan", "y", "✓ Approved")
    feedback, approval = server.called("turn/start")
    assert "collaborationMode" not in feedback
    assert approval["collaborationMode"]["mode"] == "default"


def test_a_plan_that_the_terminal_took_up_cannot_be_approved_again(server, phone):
    for move_on in (server.begin, partial(server.start_thread, CHILD)):
        server.item(type="plan", text="# A plan")
        server.end()
        message = phone.wait_for_text("has a plan")
        move_on()
        phone.wait_for_text("Answered at the computer")
        phone.say("y", message.timestamp)
        phone.wait_for_text("Not used: this had ended")
    assert server.called("turn/start") == []


def test_a_reply_continues_a_turn_and_only_typing_ends_away(server, phone, relay):
    def is_away():
        return (relay.home.run / "away").exists()

    phone.say("away")
    phone.wait_for_text("Away is on")
    server.end("The tests pass.")
    answer(phone, "The tests pass.", "now write the docs", "✓ Passed on")
    server.end(status="failed", error={"message": "Out of credit"})
    assert "Out of credit" in phone.wait_for_text("stopped on an error").text
    assert is_away()
    assert server.called("turn/start") == [
        {"threadId": THREAD, "input": [{"type": "text", "text": "now write the docs"}]}
    ]
    server.begin("typed at the keyboard")
    phone.wait_for_text("You carried on at the computer")
    wait_until(lambda: not is_away(), "away to end")


def test_a_reply_that_codex_refuses_gets_no_tick(server, phone):
    server.refused.add("turn/start")
    server.end("Done here.")
    answer(phone, "Done here.", "carry on", "did not arrive")
    phone.say("/tell webshop carry on")
    phone.wait_for_text("Not passed on to webshop: Codex did not take it.")
    assert has_no_tick(phone)
