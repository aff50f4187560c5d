import json

import pytest

from tests.client.helpers import model_got
from tests.support.payloads import question
from tests.support.rig import mcp_config, tool
from tests.support.waiting import wait_until

DATABASE = question("Which database?", "Postgres", "SQLite")
CHECKS = question("Which checks?", "Lint", "Types", "Tests, slow", multiple=True)


def poll(phone, needle):
    return phone.wait_for_call("sendPollCreate", lambda call: needle in call.text).timestamp


def assert_never_overruled(relay, kind):
    assert relay.wait_for_row("SELECT overruled FROM prompts WHERE kind = ? AND settled", kind) == {
        "overruled": 0
    }


@pytest.mark.parametrize("permission_mode", ["default", "plan", "acceptEdits", "auto"])
def test_a_question_is_one_answerable_message_in_every_mode(client, phone, relay, permission_mode):
    client.api.reply(tool("AskUserQuestion", questions=[DATABASE]))
    client.open("--permission-mode", permission_mode)
    client.submit("Ask me")

    phone.vote(poll(phone, "Which database?"), [1])

    model_got(client, '"Which database?"="SQLite"')
    phone.wait_for_text("✓ Answered")
    assert len([text for text in phone.screen.texts() if "has a question" in text]) == 1
    assert_never_overruled(relay, "question")


def test_several_questions_are_answered_in_any_order(client, phone, relay):
    client.api.reply(tool("AskUserQuestion", questions=[DATABASE, CHECKS]))
    client.open()
    client.submit("Ask me")
    prompt = phone.wait_for_text("has 2 questions")

    phone.vote(poll(phone, "Which checks?"), [0, 2])
    phone.say("whichever is cheaper", quote=poll(phone, "Which database?"))
    phone.say("done", quote=prompt.timestamp)

    news = model_got(client, "whichever is cheaper").news_text
    assert "Lint" in news
    assert "Tests, slow" in news
    assert "Types" not in news
    assert_never_overruled(relay, "question")


def start_planning(client, phone):
    """From `acceptEdits`, to which a plan approved with no mode would return."""
    client.api.reply(tool("EnterPlanMode"))
    client.api.reply(tool("ExitPlanMode"))
    client.api.reply(tool("Write", file_path=str(client.project / "notes.txt"), content="hi\n"))
    client.open("--permission-mode", "acceptEdits")
    client.submit("Plan it")
    prompt = phone.wait_for_text("has a plan for you to approve")
    assert "auto mode" not in prompt.text
    return prompt


def test_an_approved_plan_leaves_plan_mode_and_the_next_edit_asks(client, phone, relay):
    phone.react(start_planning(client, phone).timestamp, "👍")

    edit = phone.wait_for_text("wants to create a file", "+ hi")
    assert not (client.project / "notes.txt").exists()
    phone.react(edit.timestamp, "👍")
    client.wait_for("manual mode on")
    assert_never_overruled(relay, "plan")


def test_the_second_choice_accepts_edits(client, phone, relay):
    start_planning(client, phone)
    phone.vote(poll(phone, "Go ahead?"), [1])

    wait_until((client.project / "notes.txt").exists, "the edit")
    client.wait_for("accept edits on")
    assert_never_overruled(relay, "plan")


def plan_from_auto_mode(client, phone, way="tool"):
    client.open("--permission-mode", "auto")
    client.submit("Hello")
    phone.wait_for_text("has finished")
    if way == "tool":
        client.api.reply(tool("EnterPlanMode"))
    else:  # not by Shift+Tab, whose modes on the way the client writes down only at times
        client.submit("/plan")
        client.wait_for("plan mode on")
    client.api.reply(tool("ExitPlanMode"))
    client.submit("Plan it")
    return phone.wait_for_text("has a plan", "4 – Approve, and return to auto mode")


@pytest.mark.parametrize("way", ["tool", "command"])
@pytest.mark.parametrize("auto_while_planning", [True, False])
def test_a_plan_can_return_to_auto_mode(client, phone, relay, way, auto_while_planning):
    client.configure(useAutoModeDuringPlan=auto_while_planning)
    phone.say("4", quote=plan_from_auto_mode(client, phone, way).timestamp)

    assert_never_overruled(relay, "plan")
    client.wait_for("auto mode on")


def test_a_yes_does_not_return_to_auto_mode_and_the_next_plan_cannot(client, phone):
    first = plan_from_auto_mode(client, phone)
    client.api.reply(tool("Write", file_path=str(client.project / "notes.txt"), content="hi\n"))
    client.api.reply(tool("EnterPlanMode"))
    client.api.reply(tool("ExitPlanMode"))

    phone.react(first.timestamp, "👍")

    phone.react(phone.wait_for_text("wants to create a file\n\nnotes.txt\n").timestamp, "👍")
    second = phone.wait_for_text("has a plan")
    assert "auto mode" not in second.text


def test_feedback_keeps_planning(client, phone):
    client.api.reply(tool("ExitPlanMode"))
    client.open("--permission-mode", "plan")
    client.submit("Plan it")

    phone.say("add a rollback step", quote=phone.wait_for_text("has a plan").timestamp)

    model_got(client, "keep planning. Their feedback: add a rollback step")
    client.wait_for("plan mode on")


def start_form(client, **arguments):
    client.api.reply(tool("mcp__forms__ask", **arguments))
    client.open("--mcp-config", json.dumps(mcp_config()))
    client.submit("Deploy")


def server_got(client):
    return json.loads(model_got(client, '"action"').tool_results[0]["content"][0]["text"])


def test_a_form_reaches_the_server_with_typed_values(client, phone):
    start_form(client)
    prompt = phone.wait_for_text("has a form from forms").timestamp

    phone.vote(poll(phone, "Target"), [1])
    phone.say("replicas: 99", quote=prompt)
    phone.wait_for_text("Replicas was not set: it must be at most 9")
    phone.say("Replicas: 3\nnotify the team: no\nsubmit", quote=prompt)

    content = {"target": "production", "replicas": 3, "notify": False}
    assert server_got(client) == {"action": "accept", "content": content}


def test_a_form_is_declined(client, phone):
    start_form(client)
    phone.react(phone.wait_for_text("has a form").timestamp, "👎")
    assert server_got(client) == {"action": "decline"}


def test_a_link_is_shown_and_accepted(client, phone):
    link = {"mode": "url", "message": "Sign in", "url": "http://127.0.0.1/in", "elicitationId": "e"}
    start_form(client, params=link)
    phone.react(phone.wait_for_text("has a link", "http://127.0.0.1/in").timestamp, "👍")
    assert server_got(client)["action"] == "accept"


def test_an_unanswered_form_falls_back_to_the_local_one(client, phone, relay):
    relay.configure(elicitation_timeout=2)
    start_form(client)
    phone.wait_for_text("Timed out")
    client.wait_for("Notify the team")
