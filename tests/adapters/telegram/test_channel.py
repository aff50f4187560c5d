import logging

import pytest

from relay_fsm.adapters.channels.telegram.api import BotApi
from relay_fsm.core.chat import Button, Message, Poll
from relay_fsm.core.display.text import Text
from relay_fsm.ports import ForeignMessage, Unreadable
from tests.adapters.signal.rig import ENDED, HELLO, Ear, connected, failure_of
from tests.support.telegram import BOT_NAME, OWNER_ID, STRANGER_ID, TOKEN
from tests.support.waiting import wait_until

PROMPT = Message(Text("hello"), buttons=(Button("Allow", "y"),))
POLL = Poll("Which?", ("Ham", "Egg", "Kale"), multiple=True, takes_text=True)


def test_an_update_is_confirmed_only_once_the_desk_asks_for_the_next(telegram, channel):
    telegram.say("y")
    news = channel.listen()
    first = [next(news) for _ in range(3)][-1]
    news.close()
    assert len(telegram.updates) == 1

    assert connected(channel).next().key == first.key
    wait_until(lambda: not telegram.updates, "the confirmation")


def test_ids_may_start_anywhere_after_a_quiet_week(telegram, channel, monkeypatch):
    monkeypatch.setattr("relay_fsm.adapters.channels.telegram.channel.LONG_POLL", 1)
    telegram.say("one")
    ear = connected(channel)
    assert ear.next().text == "one"
    wait_until(lambda: telegram.calls.count("getUpdates") >= 3, "an empty poll")
    telegram.update_ids = iter([7])
    telegram.say("two")
    assert ear.next().text == "two"


def test_quick_taps_add_up_and_are_shown(telegram, channel):
    channel.send(POLL)
    poll = telegram.wait_for_text("Which?")
    telegram.fail_next("editMessageReplyMarkup", 429, retry_after=1)
    for label in ("Ham", "Kale", "Kale"):
        telegram.press(poll, label)
    ear = connected(channel)
    votes = [ear.next().vote for _ in range(3)]
    assert [vote.options for vote in votes] == [(0,), (0, 2), (0, 2)]
    assert votes[0].revision < votes[1].revision < votes[2].revision

    shown = ["☑ 1. Ham", "☐ 2. Egg", "☑ 3. Kale", "Something else…"]
    wait_until(lambda: telegram.labels(poll) == shown, "the ticks")
    telegram.press(poll, "Ham")
    assert ear.next().vote.options == (2,)


def test_data_that_no_button_holds_is_dropped(telegram, channel):
    ear, ref = connected(channel), channel.send(PROMPT)
    prompt = telegram.wait_for_text("hello")
    for data in ("say:always", "y", "pick:0", "add:x", "drop:²", ""):
        telegram.press(prompt, data=data)
    # Telegram may have lost the message, and its buttons with it.
    telegram.press({key: prompt[key] for key in ("chat", "message_id")} | {"date": 0}, data="say:y")
    reply = ear.next()
    assert (reply.text, reply.about, reply.pressed) == ("y", ref, True)
    wait_until(lambda: all(telegram.queries.values()), "every spinner to stop")


def test_the_free_text_button_only_says_how(telegram, channel):
    ear, ref = connected(channel), channel.send(POLL)
    poll = telegram.wait_for_text("Which?")
    query = telegram.press(poll, "Something else")
    assert "Reply to this message" in wait_until(lambda: telegram.queries[query], "it")["text"]
    telegram.say("Tofu", poll)
    reply = ear.next()
    assert (reply.text, reply.about) == ("Tofu", ref)


def test_a_later_channel_retires_buttons_for_good(telegram, channel_for):
    ref = channel_for().send(POLL)
    poll = telegram.wait_for_text("Which?")
    late = telegram.press(poll, "Ham")
    channel = channel_for()
    telegram.fail_next("editMessageText", 429, retry_after=1)
    channel.retire(ref, POLL, "Timed out.")
    wait_until(lambda: poll["text"] == "Which?\n\nTimed out.", "the second try")
    connected(channel)
    wait_until(lambda: telegram.queries[late] and not telegram.updates, "the late tap")

    channel.retire(ref, POLL, "Timed out.")

    assert "editMessageReplyMarkup" not in telegram.calls
    assert telegram.buttons(poll) == []


def test_a_ref_from_another_chat_is_left_alone(telegram, channel_for):
    channel_for(chat_id=STRANGER_ID).retire(channel_for().send(PROMPT), PROMPT, "Timed out.")
    assert telegram.calls == ["sendMessage"]


@pytest.mark.parametrize("length", [2100, 3700, 4096])
def test_the_pieces_of_a_reply_that_the_app_split_are_joined(telegram, channel, length):
    ear = connected(channel)
    date = telegram.say("x" * length)["date"]
    telegram.say("y" * length, date=date)
    telegram.say("the end", date=date + 1)
    telegram.say("another message", date=date + 1)
    assert ear.next().text == f"{'x' * length}\n{'y' * length}\nthe end"
    assert ear.next().text == "another message"


def test_a_long_reply_that_is_whole_is_not_held_back(telegram, channel):
    telegram.say("x" * 4096)
    reply = connected(channel).next()
    assert (len(reply.text), reply.flaw) == (4096, None)


@pytest.mark.parametrize("kind", ["photo", "document", "sticker"])
def test_a_file_with_no_caption_is_heard(telegram, channel, kind):
    telegram.say("", **{kind: {"file_id": "a"}})
    assert connected(channel).next().has_attachment


def test_in_a_forum_the_relay_hears_a_topic_and_writes_there_while_it_can(telegram, channel):
    topic = {"message_id": 7, "forum_topic_created": {"name": "Work"}}
    telegram.say("status", quote=topic, is_topic_message=True, message_thread_id=7)
    reply = connected(channel).next()
    assert (reply.text, reply.about) == ("status", None)
    channel.send(Message(Text("hello"), attachment="the whole"))
    telegram.fail_next("sendMessage", 400)
    channel.send(HELLO)
    assert [message.get("message_thread_id") for message in telegram.messages] == ["7", 7, None]


def test_an_attachment_goes_first_and_once(telegram, channel):
    message = Message(Text("hello"), attachment="größer 🚀")
    telegram.fail_next("sendMessage", 429, retry_after=7)
    assert failure_of(channel.send, message).retry_after == 7
    channel.send(message)
    file, text = telegram.messages
    assert (file["document"]["content"], text["text"]) == ("größer 🚀", "hello")
    assert [(r.kind, r.rings) for r in telegram.received] == [("file", False), ("message", True)]


@pytest.mark.parametrize(
    ("how", "name", "final", "unsure"),
    [
        (400, "BadRequest", True, False),
        (401, "BadToken", True, False),
        (403, "Blocked", True, False),
        (429, "RateLimited", False, False),
        (500, "ServerError", False, True),
        (b"<html>", "ServerError", False, True),
        (b'{"ok": true, "result": 1}', "ServerError", False, True),
        ("hang", "TimeoutError", False, True),
    ],
)
def test_a_failure_is_named_without_the_token(
    telegram, channel_for, caplog, how, name, final, unsure
):
    caplog.set_level(logging.DEBUG)
    telegram.fail_next("sendMessage", how)
    error = failure_of(channel_for(call_time=1 if how == "hang" else 30).send, HELLO)
    assert (error.name, error.final, error.unsure) == (name, final, unsure)
    assert "SECRET" not in f"{error!r} {caplog.text}"


def test_mistakes_in_setting_up_are_named(telegram, channel_for):
    assert Ear(channel_for(bot_token="7000001:revoked")).failure().name == "BadToken"
    assert failure_of(channel_for(chat_id=STRANGER_ID).send, HELLO).name == "UnknownChat"
    assert failure_of(channel_for().send, Poll("Which?", ("a",) * 101)).name == "BadPoll"
    telegram.webhook = True
    assert Ear(channel_for()).failure().name == "Webhook"


def test_after_a_conflict_plain_text_may_be_for_the_other_relay(telegram, channel):
    telegram.fail_next("getUpdates", 409)
    ear = Ear(channel)
    ear.next()
    assert isinstance(ear.next(), Unreadable)
    assert ear.failure().name == "Conflict"
    telegram.say("y")
    assert isinstance(connected(channel).next(), ForeignMessage)


def test_hanging_up_ends_a_waiting_poll_and_not_sending(telegram, channel):
    ear = connected(channel)
    wait_until(lambda: telegram.poller, "a poll")
    channel.hang_up()
    assert ear.next() == ENDED
    assert channel.send(HELLO)


def test_a_pairing_message_can_be_read_before_there_is_a_chat(telegram):
    api = BotApi(TOKEN, telegram.url)
    telegram.say("/start 8f3k2")
    [(update_id, update)] = api.updates(after=None, wait=1)
    assert (api.username(), update["message"]["chat"]["id"]) == (BOT_NAME, OWNER_ID)
    assert api.updates(after=update_id, wait=0) == []
