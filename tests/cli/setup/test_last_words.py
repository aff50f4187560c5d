"""Setup ends by saying how the relay behaves."""

import pytest

from tests.support.rest import RestStandin
from tests.support.signal import OWNER
from tests.support.telegram import OWNER_ID, TOKEN, TelegramStandin


def last_lines(user, **settings):
    user.write(settings)
    return user.run("setup", "--no-test").ends(0).splitlines()[-3:]


@pytest.mark.parametrize("channel", ["signal-cli", "rest", "telegram"])
def test_on_every_channel(newcomer, channel):
    user, settings = newcomer("own"), {"owner": OWNER.number}
    if channel == "rest":
        settings["api_url"] = user.enter_context(RestStandin(user.phone, "json-rpc")).url
    if channel == "telegram":
        url = user.enter_context(TelegramStandin()).url
        settings = {
            "channel_type": channel,
            "api_url": url,
            "bot_token": TOKEN,
            "chat_id": OWNER_ID,
        }
    when, away, more = last_lines(user, **settings)
    assert when == "Prompts go to your phone once this computer has had no input for 60 s."
    assert ("“away”" in away, "“help”" in more) == (True, True)


@pytest.mark.parametrize(("idle", "words"), [(300, "no input for 5 min"), (0, "at once")])
def test_by_the_configured_idle_time(newcomer, idle, words):
    assert words in last_lines(newcomer("own"), owner=OWNER.number, idle=idle)[0]
