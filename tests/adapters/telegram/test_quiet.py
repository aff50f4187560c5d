"""What rings, and how an ending or a quote reaches the phone."""

from dataclasses import replace

import pytest

from relay_fsm.core.chat import Button, Message, Poll
from relay_fsm.core.display.text import Text, code, paragraphs
from tests.adapters.signal.rig import HELLO, connected, failure_of
from tests.support.telegram import STRANGER_ID
from tests.support.waiting import wait_until

BUTTONS = (Button("Allow", "y"), Button("Always", "always"), Button("Deny", "n"))
PROMPT = Message(paragraphs(code("make"), "Tap one."), buttons=BUTTONS)
ENDED = replace(PROMPT, text=paragraphs(code("make"), "✓ Allowed"))
POLL = Poll("Which?", ("Ham", "Egg"))


def test_only_a_message_that_is_not_quiet_rings(telegram, channel):
    for item in (PROMPT, POLL, replace(HELLO, quiet=True, attachment="the whole")):
        channel.send(item)
    assert [received.rings for received in telegram.received] == [True, False, False, False]


def test_yes_is_green_and_no_is_red(telegram, channel):
    channel.send(PROMPT)
    buttons = telegram.buttons(telegram.wait_for_text("make"))
    assert [button.get("style") for button in buttons] == ["success", None, "danger"]


def test_a_message_may_fill_the_chats_limit(telegram, channel):
    channel.send(Message(Text("🚀" * (channel.chat.limit // 4))))
    assert telegram.messages[0]["text"] == "🚀" * 2048


def test_an_amended_prompt_shows_its_outcome_in_silence(telegram, channel):
    assert channel.chat.can_amend
    ref = channel.send(PROMPT)
    prompt = telegram.wait_for_text("make")

    assert [channel.amend(ref, ENDED) for _ in range(2)] == [ref, ref]

    assert telegram.wait_for_text("✓ Allowed") is prompt
    assert (prompt["text"], telegram.buttons(prompt)) == ("make\n\n✓ Allowed", [])
    assert prompt["entities"] == [{"type": "code", "offset": 0, "length": 4}]
    assert [(r.kind, r.rings) for r in telegram.received] == [("message", True), ("edit", False)]
    channel.send(PROMPT)
    assert telegram.wait_for_text("make") is not prompt


def test_a_late_tap_brings_no_buttons_back(telegram, channel_for):
    ref = channel_for().send(POLL)
    poll = telegram.wait_for_text("Which?")
    late = telegram.press(poll, "Ham")
    channel_for().amend(ref, ENDED)
    assert connected(channel_for()).next().about == ref
    wait_until(lambda: telegram.queries[late] and not telegram.updates, "the late tap")
    assert "editMessageReplyMarkup" not in telegram.calls


@pytest.mark.parametrize("how", [429, 502, b"<html>"])
def test_an_edit_that_may_yet_work_is_the_desks_to_try_again(telegram, channel, how):
    ref = channel.send(PROMPT)
    telegram.fail_next("editMessageText", how)
    assert not failure_of(channel.amend, ref, ENDED).final
    channel.amend(ref, ENDED)
    telegram.wait_for_text("✓ Allowed")


def test_an_edit_that_can_never_work_is_final(telegram, channel, channel_for):
    ref = channel.send(PROMPT)
    assert failure_of(channel_for(chat_id=STRANGER_ID).amend, ref, ENDED).final
    assert failure_of(channel.amend, "1790000000000", ENDED).final
    assert telegram.calls == ["sendMessage"]
    telegram.delete(telegram.wait_for_text("make"))
    assert failure_of(channel.amend, ref, ENDED).final


def test_a_quote_points_to_its_message(telegram, channel):
    channel.send(replace(HELLO, quotes=channel.send(PROMPT)))
    prompt, hello = telegram.messages
    assert hello["reply_to_message"]["message_id"] == prompt["message_id"]


def test_a_quote_of_nothing_here_is_left_out(telegram, channel):
    deleted = channel.send(PROMPT)
    telegram.delete(telegram.wait_for_text("make"))
    telegram.say("y", external_reply={"message_id": 41})
    for ref in (deleted, connected(channel).next().about, "1790000000000", "t0f3a:41"):
        channel.send(replace(HELLO, quotes=ref))
    assert [message.get("reply_to_message") for message in telegram.messages] == [None] * 4
    assert telegram.calls.count("sendMessage") == 5


def test_a_refused_quote_costs_neither_the_message_nor_its_topic(telegram, channel):
    telegram.say("status", is_topic_message=True, message_thread_id=7)
    connected(channel).next()
    quoting = replace(HELLO, quotes=channel.send(PROMPT))
    channel.send(quoting)
    telegram.fail_next("sendMessage", 400)
    channel.send(quoting)
    shown = [(m["message_thread_id"], "reply_to_message" in m) for m in telegram.messages]
    assert shown == [(7, False), (7, True), (7, False)]


def test_a_quoting_message_that_may_have_gone_is_not_sent_twice(telegram, channel):
    quoting = replace(HELLO, quotes=channel.send(PROMPT))
    telegram.fail_next("sendMessage", 502)
    assert failure_of(channel.send, quoting).unsure
