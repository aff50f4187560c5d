"""Finished turns, steering, and the life of the relay's process."""

from contextlib import closing

import pytest

from tests.opencode.standin import MAIN, MODEL, Standin, recorded

ERROR = recorded("session.error")["error"]


def turns(relay):
    return relay.sql("SELECT state FROM prompts WHERE kind = 'continue'")


def catch_up(phone, opencode):
    """Events are handled in order, so all before this one have been."""
    opencode.step()
    opencode.bash("touch marker")
    phone.sees("touch marker")


def test_a_reply_keeps_the_agent_model_and_effort(phone, opencode):
    opencode.prompt("Plan it", "plan", model=MODEL | {"variant": "high"})
    opencode.finish("Here is the plan.", agent="compaction")
    phone.say("refine it", quote=phone.sees("has finished", "Here is the plan."))
    phone.sees("✓ Passed on")
    assert opencode.posted("/prompt_async") == {
        "agent": "plan",
        "model": MODEL,
        "variant": "high",
        "parts": [{"type": "text", "text": "refine it"}],
    }


def test_no_reply_is_sent_without_knowing_the_agent(phone, opencode):
    opencode.finish(parentID="msg_unknown")
    phone.say("go on", quote=phone.sees("has finished"))
    phone.sees("did not arrive")
    assert opencode.posts == []


def test_an_error_is_one_message_however_often_it_is_reported(relay, phone, opencode):
    opencode.fail(ERROR)
    opencode.emit("session.error", error=ERROR)
    phone.sees("stopped on an error", "scripted failure")
    catch_up(phone, opencode)
    assert len(turns(relay)) == 1


def test_a_reply_that_fails_before_its_turn_begins_is_reported(phone, opencode):
    opencode.fail(ERROR)
    opencode.before_reply = lambda: (204, {})
    phone.say("try again", quote=phone.sees("scripted failure"))
    phone.sees("✓ Passed on")
    opencode.emit("session.error", error={"name": "UnknownError", "data": {"message": "No agent"}})
    phone.sees("stopped on an error", "No agent")


def test_an_error_that_the_turn_gets_past_is_not_reported(phone, opencode):
    opencode.emit("session.error", error={"name": "ContextOverflowError"})
    opencode.step()
    opencode.finish("Made it.")
    phone.sees("has finished", "Made it.")


def test_what_is_no_finished_turn_sends_nothing(relay, phone, opencode):
    opencode.finish("A subagent's report.", opencode.subagent())
    opencode.fail(ERROR, opencode.subagent())
    opencode.abort()  # Esc
    opencode.prompt()
    opencode.finish("A summary.", summary=True)  # /compact
    opencode.prompt()
    opencode.settle(opencode.bash(), reply="reject")  # Esc at a dialog
    opencode.idle()
    catch_up(phone, opencode)
    assert turns(relay) == []


def test_only_typing_at_the_computer_ends_away(relay, phone, opencode):
    away = relay.home.run / "away"
    relay.desk()
    relay.cli("away")
    opencode.finish("First.")
    phone.say("go on", quote=phone.sees("First."))
    phone.sees("✓ Passed on")
    opencode.subagent()
    opencode.finish("Second.")
    phone.sees("Second.")
    assert away.exists()
    opencode.prompt("Typed here")
    phone.sees("You carried on at the computer")
    assert not away.exists()


def test_two_sessions_go_by_their_titles_and_are_answered_apart(relay, phone, opencode):
    opencode.sessions["ses_2"] = {"id": "ses_2", "title": "Fix the lexer"}
    opencode.prompt(session="ses_2")
    opencode.bash("touch lexer", "ses_2")
    phone.sees("touch lexer")
    opencode.emit("session.updated", info={"id": MAIN, "title": "Ship the parser"})
    request = opencode.bash("touch parser")
    phone.say("always", quote=phone.sees("touch parser", "Ship the parser"))
    phone.sees("✓ Allowed")
    assert opencode.posts == [(f"/permission/{request}/reply", {"reply": "always"})]


def test_it_is_listed_told_and_stopped_with_its_subagent(relay, phone, opencode):
    question = opencode.question()
    request = opencode.bash(session=opencode.subagent())
    phone.sees("touch made.txt")
    phone.say("/sessions")
    phone.sees("project: blocked")
    opencode.pending["per_other"] = {"id": "per_other", "kind": "permission", "sessionID": "ses_2"}

    phone.say("/stop project")

    relay.wait_for_row("SELECT 1 FROM session_states WHERE phase = 'stopped'")
    urls = [url for url, _ in opencode.posts]
    assert set(urls[: urls.index(f"/session/{MAIN}/abort")]) == {
        f"/permission/{request}/reply",
        f"/question/{question}/reject",
    }
    assert opencode.posted("/reply") == {"reply": "reject"}
    assert list(opencode.pending) == ["per_other"]
    phone.say("/tell project try another way")
    assert opencode.posted("/prompt_async")["parts"][0]["text"] == "try another way"
    opencode.finish("Another way.")
    phone.sees("has finished", "Another way.")
    assert len(turns(relay)) == 1


@pytest.mark.parametrize("end", [Standin.close, lambda opencode: opencode.emit("session.deleted")])
def test_a_prompt_does_not_outlive_its_session(phone, opencode, end):
    opencode.bash()
    phone.sees("touch made.txt")
    end(opencode)
    phone.sees("The session closed")
    assert opencode.posts == []


def test_a_mistake_in_the_settings_keeps_it_out_only_until_mended(relay, phone):
    relay.home.config.write_text("{")
    with closing(Standin(relay)) as opencode:
        opencode.prompt()
        opencode.emit("session.updated", info={"id": MAIN, "title": "Off"})
        relay.configure()
        opencode.bash("touch late")
        phone.sees("touch late")


@pytest.mark.parametrize("arguments", [("run", "hi"), ("--print-logs", "run"), ()])
def test_it_leaves_at_once_for_a_script_or_a_relay_that_is_not_set_up(relay, arguments):
    if not arguments:
        relay.home.config.unlink()
    with closing(Standin(relay, *arguments)) as opencode:
        assert opencode.process.wait(timeout=30) == 0
    assert not relay.home.run.exists()
