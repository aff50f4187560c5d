"""The command menu, and what else differs between a private chat and a group."""

import pytest

from relay_fsm import registry
from relay_fsm.core.commands import COMMANDS
from relay_fsm.features.sessions import Sessions
from tests.adapters.signal.rig import connected
from tests.support.telegram import GROUP_ID, OWNER_ID, TelegramStandin
from tests.support.waiting import wait_until


@pytest.mark.parametrize(("chat", "member"), [(OWNER_ID, None), (GROUP_ID, OWNER_ID)])
def test_only_the_owner_gets_the_menu_with_the_features_words(
    channel_for, monkeypatch, chat, member
):
    monkeypatch.setitem(registry.FEATURES, "toy", "tests.seams.toy_feature")
    with TelegramStandin(chat) as telegram:
        connected(channel_for(**telegram.settings))
        menus = wait_until(lambda: telegram.menus, "the menu")
    cheers = {"cheers": "how many approvals there have been"}
    assert menus == {(chat, member): COMMANDS | Sessions.slash_commands | cheers}


@pytest.mark.parametrize("how", ["hang", 400, 429])
def test_trouble_with_the_menu_holds_nothing_up(telegram, channel_for, how):
    telegram.fail_next("setMyCommands", how)
    ear = connected(channel_for(call_time=600))
    wait_until(lambda: not telegram.failures, "the failure")
    telegram.say("/status")
    assert ear.next().text == "/status"


def test_in_a_group_others_can_speak_unheard(channel_for):
    assert channel_for().chat.hears_all
    assert not channel_for(chat_id=GROUP_ID, user_id=OWNER_ID).chat.hears_all
