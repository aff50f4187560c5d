"""Permissions and questions, and their race with the dialog."""

import pytest

from tests.opencode.standin import ABORTED
from tests.support.waiting import wait_until


def has_no_tick(phone):
    return not any("✓" in text for text in phone.texts())


def test_an_allow_is_masked_and_recorded(relay, phone, opencode):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    request = opencode.bash(f"GH_TOKEN={secret} gh pr create", words="Opening the pull request.")
    prompt = phone.sees("gh pr create", "Opening the pull request.")
    assert secret not in phone.text(prompt)
    phone.approve(prompt)
    phone.sees("✓ Allowed")
    assert opencode.posts == [(f"/permission/{request}/reply", {"reply": "once"})]
    assert relay.sql("SELECT program, tool FROM prompts") == [
        {"program": "opencode", "tool": "bash"}
    ]


@pytest.mark.parametrize(("said", "ending"), [("n", "phone."), ("use make", "reason: use make")])
def test_a_denial_always_has_a_message_so_that_the_turn_goes_on(phone, opencode, said, ending):
    opencode.bash()
    phone.say(said, quote=phone.sees("touch made.txt"))
    phone.sees("🚫 Denied")
    reply = opencode.posted("/reply")
    assert reply["reply"] == "reject"
    assert reply["message"].endswith(ending)


def test_questions_take_the_owners_words_and_several_options(phone, opencode):
    opencode.question()
    phone.say("1: something else\n2: 1,2", quote=phone.sees("has 2 questions"))
    assert opencode.posted("/reply") == {"answers": [["something else"], ["Lint", "Tests"]]}


def test_nothing_is_sent_while_the_owner_is_at_the_computer(relay, phone, opencode):
    relay.set_idle(0)
    request = opencode.bash("touch early")
    relay.wait_for_row("SELECT 1 FROM prompts WHERE state = 'held'")
    opencode.settle(request, reply="once")
    relay.wait_for_row("SELECT 1 FROM prompts WHERE why = 'settled_locally'")
    opencode.bash("touch late")
    relay.set_idle(100)
    phone.sees("touch late")
    assert not any("touch early" in text for text in phone.texts())


@pytest.mark.parametrize(("local", "told"), [("reject", "did not count"), ("once", "not arrive")])
def test_a_lost_race_gets_no_tick(phone, opencode, local, told):
    request = opencode.bash()
    opencode.before_reply = lambda: opencode.settle(request, reply=local)
    phone.approve(phone.sees("touch made.txt"))
    phone.sees(told)
    assert has_no_tick(phone)


@pytest.mark.parametrize(
    ("response", "told"),
    [((500, None), "no word"), ((200, "<html>"), "no word"), ((400, None), "did not arrive")],
)
def test_only_opencodes_own_yes_gets_a_tick(phone, opencode, response, told):
    opencode.bash()
    opencode.before_reply = lambda: response
    phone.approve(phone.sees("touch made.txt"))
    phone.sees(told)
    assert has_no_tick(phone)


def test_an_allow_after_an_abort_is_not_passed_on(phone, opencode):
    opencode.bash()
    prompt = phone.sees("touch made.txt")
    opencode.abort()
    phone.sees("The session stopped waiting")
    opencode.prompt("Something else")
    phone.say("y", quote=prompt)
    phone.sees("Not used")
    assert opencode.posts == []


def test_nor_is_one_that_overtakes_word_of_the_abort(phone, opencode):
    opencode.bash()
    prompt = phone.sees("touch made.txt")
    opencode.working.clear()
    phone.approve(prompt)
    phone.sees("did not arrive")
    assert opencode.posts == []


@pytest.mark.parametrize("has_gone_on", [False, True])
def test_a_request_that_comes_after_its_abort_is_not_sent(relay, phone, opencode, has_gone_on):
    with opencode.lock:
        opencode.abort()
        if has_gone_on:
            opencode.prompt("Something else")
        request = opencode.bash("touch late")
        if has_gone_on:
            message = opencode.messages[opencode.pending[request]["tool"]["messageID"]]
            message["info"]["error"] = ABORTED
    opencode.sessions["ses_2"] = {"id": "ses_2", "title": "Another"}
    opencode.prompt(session="ses_2")
    opencode.bash("touch marker", "ses_2")
    phone.sees("touch marker")
    assert len(relay.sql("SELECT * FROM prompts")) == 1


def test_always_is_passed_on_for_a_request_that_waits_alone(phone, opencode):
    opencode.edit()
    phone.say("always", quote=phone.sees("+ hello", "edit(*)"))
    phone.sees("✓ Allowed, and the rule is added")
    assert opencode.posted("/reply") == {"reply": "always"}


@pytest.mark.parametrize("is_left_over", [False, True])
def test_always_never_allows_another_request_unseen(phone, opencode, is_left_over):
    if is_left_over:
        opencode.bash("touch other")
        opencode.abort()
        opencode.prompt()
    request = opencode.bash("touch first")
    prompt = phone.sees("touch first", "“always” also allows")
    if not is_left_over:
        opencode.bash("touch other")
        phone.sees("touch other", "“always” is not offered")

    phone.say("always", quote=prompt)

    phone.sees("did not arrive")
    phone.approve(phone.sees("touch first", "“always” is not offered"))
    phone.sees("✓ Allowed.")
    assert opencode.posts == [(f"/permission/{request}/reply", {"reply": "once"})]


def test_a_denial_that_takes_others_with_it_says_so(phone, opencode):
    opencode.bash("touch first")
    opencode.bash("touch second")
    first, _ = phone.sees("touch first"), phone.sees("touch second")
    phone.say("n", quote=first)
    phone.sees("The session stopped waiting", "touch second")
    opencode.idle()
    phone.sees("Your denial also refused the other requests")
    assert not any("at the computer" in text for text in phone.texts())


def test_a_subagents_request_is_its_parents_and_ends_with_it(relay, phone, opencode):
    helper = opencode.subagent()
    opencode.bash(session=helper)
    phone.sees("general subagent", "touch made.txt")
    opencode.abort(helper)
    phone.sees("The session stopped waiting")
    assert len(relay.sql("SELECT * FROM session_states")) == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda opencode: opencode.edit(diff="Binary files differ"),
        lambda opencode: opencode.question(custom=False),  # any words would approve its plan
        lambda opencode: opencode.bash("echo " + "x" * 17_000_000),
        lambda opencode: opencode.emit("permission.asked", id="per_1", shape="new"),
    ],
)
def test_a_request_that_is_not_understood_is_left_to_the_dialog(relay, phone, opencode, ask):
    ask(opencode)
    relay.wait_for_row("SELECT 1 FROM prompts WHERE kind = 'dialog' AND state = 'handed_back'")
    wait_until(phone.texts, "an alert")
    opencode.close()
    assert opencode.posts == []


def test_lines_that_make_no_sense_are_passed_over(phone, opencode):
    for line in (b"", b"\xff{", b"[]", b"[" * 100_000, b'{"id": 99, "status": 200}'):
        opencode.write(line)
    opencode.emit("session.status", status=None)
    opencode.emit("permission.replied", requestID="per_unknown", reply="once")
    opencode.bash()
    phone.approve(phone.sees("touch made.txt"))
    assert opencode.posted("/reply") == {"reply": "once"}
