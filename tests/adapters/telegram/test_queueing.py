"""How long a reply waited at Telegram."""

import pytest

from relay_fsm.adapters import system
from relay_fsm.adapters.channels.telegram.clock import Clock
from relay_fsm.core.chat import Button, Message
from relay_fsm.core.display.text import Text
from tests.adapters.signal.rig import connected
from tests.support.waiting import wait_until

PROMPT = Message(Text("hello"), buttons=(Button("Allow", "y"),))
SLACK = 30  # for a busy machine


@pytest.fixture
def sleep(monkeypatch):
    """Make the computer's uptime jump, as it does on waking."""

    def sleep(seconds):
        before = system.uptime
        monkeypatch.setattr(system, "uptime", lambda: before() + seconds)

    return sleep


@pytest.mark.parametrize("clock_error", [0, -3600, 3600])
def test_a_wait_is_measured_by_telegrams_clock(telegram, channel, clock_error):
    telegram.clock_ahead = clock_error
    ear = connected(channel)
    channel.send(PROMPT)
    with telegram.queued_for(400):
        said = telegram.say("y")
        telegram.react(telegram.messages[0], "👍")
        telegram.edit(said, "n")
    assert all(399 <= ear.next().queued < 400 + SLACK for _ in range(3))
    telegram.say("y")
    telegram.press(telegram.messages[0], "Allow")
    assert all(ear.next().queued < SLACK for _ in range(2))


@pytest.mark.parametrize("way", ["text", "press"])
def test_a_response_that_lay_unread_during_sleep_is_not_fresh(telegram, channel, sleep, way):
    ear = connected(channel)
    channel.send(PROMPT)
    wait_until(lambda: telegram.poller, "a poll")
    sleep(1000)  # Telegram's clock stands, so the response is dated as before the sleep
    if way == "text":
        telegram.say("y")
    else:
        telegram.press(telegram.messages[0], "Allow")
    assert 1000 - SLACK < ear.next().queued < 1000 + SLACK


@pytest.mark.parametrize("date", ["soon", "Sat, 02 Jan 99999 08:00:00 GMT"])
def test_a_date_header_that_makes_no_sense_is_passed_over(telegram, channel, monkeypatch, date):
    monkeypatch.setattr("tests.support.telegram.standin.formatdate", lambda *_, **__: date)
    telegram.say("y")
    assert connected(channel).next().queued == 0


def test_without_a_date_header_the_last_message_sent_tells_the_time(telegram, channel, sleep):
    telegram.sends_date = False
    channel.send(PROMPT)
    with telegram.queued_for(400):
        telegram.say("y")
        sleep(400)
    assert 400 - SLACK < connected(channel).next().queued < 400 + SLACK


def test_with_nothing_to_go_by_no_wait_is_claimed(telegram, channel):
    telegram.sends_date, telegram.clock_ahead = False, -3600
    telegram.say("y")
    assert connected(channel).next().queued == 0


def test_the_clock_allows_for_rounding_and_sleep_and_takes_correction(monkeypatch):
    def at(uptime):
        monkeypatch.setattr(system, "uptime", lambda: uptime)
        return clock

    clock = Clock()
    at(10).note(5000, asked=10)
    assert [clock.since(date) for date in (4700, 4999, 5000, 6000, None)] == [299, 0, 0, 0, 0]
    at(1010).note(5005, asked=10)  # it lay unread
    assert clock.since(5005) == 994
    at(1011).note(5100, asked=1010)
    assert clock.since(5005) == 94
