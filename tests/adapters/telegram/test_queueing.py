"""How long a reply waited at Telegram."""

import pytest

from relay_fsm.adapters import system
from relay_fsm.adapters.channels.telegram.clock import Clock
from relay_fsm.core.chat import Button, Message
from relay_fsm.core.display.text import Text
from tests.adapters.signal.rig import connected

PROMPT = Message(Text("hello"), buttons=(Button("Allow", "y"),))
SLACK = 30  # for a busy machine


@pytest.fixture
def sleep(monkeypatch):
    """Make the computer's uptime jump, as it does on waking."""

    def sleep(seconds):
        before = system.uptime
        monkeypatch.setattr(system, "uptime", lambda: before() + seconds)

    return sleep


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
