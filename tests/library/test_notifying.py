import asyncio

import pytest

import relay_fsm
from relay_fsm import NotifyError, notify, notify_async
from relay_fsm.library import public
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


def test_each_name_is_the_public_one_wherever_it_is_found():
    assert [n for n in relay_fsm.__all__ if getattr(relay_fsm, n) is not getattr(public, n)] == []
