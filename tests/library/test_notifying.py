import asyncio
import threading

import pytest

from relay_fsm import NotifyError, notify, notify_async
from relay_fsm.cli.desk import stopped
from tests.support.waiting import PATIENCE


def test_a_string_is_a_question_for_a_yes_or_a_no(asking, phone):
    future = asking("Deploy?")
    phone.react(phone.wait_for_text("asks for a yes or no\n\nDeploy?").timestamp, "👍")
    assert future.result(PATIENCE).approved


def test_it_returns_once_sent_and_otherwise_says_why(relay, phone):
    asyncio.run(notify_async("Built", project="shop"))
    assert any("│ Built" in call.text for call in phone.calls if call.method == "send")
    phone.say("/mute")
    phone.wait_for_text("Muted")
    with pytest.raises(NotifyError, match=r"Not sent\. The owner has muted"):
        notify("Tested")


def test_a_cancelled_one_is_left_for_no_later_desk(relay, phone):
    cancel = threading.Event()
    cancel.set()
    relay.home.secure()
    with stopped(relay.home), pytest.raises(NotifyError, match="Cancelled"):
        notify("Too late", cancel=cancel)
    notify("In time")
    assert [call.text[-7:] for call in phone.calls if call.method == "send"] == ["In time"]
