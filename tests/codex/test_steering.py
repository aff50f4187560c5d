"""/tell and /stop, where they cross each other or the server's word goes missing."""

from tests.codex.standin import THREAD
from tests.support.agents.codex import kill_attendant
from tests.support.waiting import wait_until

CHILD = f"{THREAD[:-1]}5"


def rest(server, phone):
    server.end("Done.")
    phone.wait_for_text("Done.")


def test_words_that_were_never_confirmed_go_once_and_are_not_called_lost(
    computer, server, phone, relay
):
    server.unanswered.add("turn/start")
    phone.say("/tell webshop run the tests")
    server.wait_for_call("turn/start")
    kill_attendant(relay)
    assert "may or may not" in phone.wait_for_text("⚠").text
    server.unanswered.clear()
    computer.run_hook()
    wait_until(lambda: len(server.called("thread/resume")) == 2, "the next attendant")
    assert len(server.called("turn/start")) == 1


def test_a_stop_does_not_disown_words_that_have_left(server, phone):
    server.unanswered.add("turn/start")
    phone.say("/tell webshop run the tests")
    server.wait_for_call("turn/start")
    phone.say("/stop webshop")
    assert "may or may not" in phone.wait_for_text("⚠").text
    phone.wait_for_text("✓ webshop has stopped")


def test_a_stop_waits_for_the_turn_that_is_about_to_begin(server, phone, relay):
    rest(server, phone)
    server.on_start = lambda *_: None
    phone.say("/tell webshop delete it all")
    server.wait_for_call("turn/start")
    phone.say("/stop webshop")
    server.wait_for_call("turn/interrupt")  # too early, so it does nothing
    server.begin("delete it all")
    phone.wait_for_text("✓ webshop has stopped")
    assert server.is_idle()


def test_words_that_begin_no_turn_do_not_leave_it_working(server, phone, relay):
    rest(server, phone)
    server.on_start = lambda *_: None
    phone.say("/tell webshop go on")
    phone.wait_for_text("✓ webshop has your message")
    relay.wait_for_row("SELECT 1 FROM session_states WHERE phase = 'idle'")


def test_words_that_were_refused_count_as_typing_if_they_are_then_typed(server, phone, relay):
    rest(server, phone)
    relay.cli("away")
    server.refused.add("turn/start")
    phone.say("/tell webshop continue")
    phone.wait_for_text("Not passed on")
    server.begin("continue")
    wait_until(lambda: not (relay.home.run / "away").exists(), "away to end")


def test_words_that_an_interrupt_drops_are_not_lost_in_silence(server, phone, relay):
    server.is_reading = False
    phone.say("/tell webshop continue")
    phone.wait_for_text("✓ webshop has your message")
    phone.say("/stop webshop")
    phone.wait_for_text("before it read your last message")
    relay.wait_for_row("SELECT 1 FROM session_states WHERE phase = 'stopped'")
    server.begin("continue")  # typed this time, so it lifts the stop
    server.ask("command")
    phone.wait_for_text("touch i.txt")


def test_a_subagent_that_outlasts_its_parents_turn_can_be_stopped(server, phone):
    server.start_thread(CHILD, parentThreadId=THREAD)
    server.begin(thread=CHILD)
    rest(server, phone)
    phone.say("/stop webshop")
    phone.wait_for_text("✓ webshop has stopped")
    assert server.is_idle(CHILD)


def test_nothing_is_promised_or_advised_that_only_claude_code_does(server, phone, relay):
    server.refused.add("turn/interrupt")
    phone.say("/stop webshop")
    server.wait_for_call("turn/interrupt")
    phone.say("/stop webshop")
    phone.wait_for_text("webshop has been asked to stop, and has not yet done so.")
    server.close_thread()
    assert phone.wait_for_text("✓").text == "✓ webshop has stopped. It has closed."
