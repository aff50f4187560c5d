from contextlib import ExitStack, closing

import pytest

from relay_fsm.adapters.channels.telegram import TelegramConfig
from relay_fsm.adapters.channels.telegram.api import CALL_TIME
from relay_fsm.adapters.channels.telegram.channel import open_telegram
from relay_fsm.home import Home
from tests.support.telegram import OWNER_ID, TOKEN


@pytest.fixture
def channel_for(telegram, tmp_path):
    home = Home(tmp_path)
    home.secure()
    with ExitStack() as stack:

        def channel_for(call_time=CALL_TIME, **changes):
            settings = {"bot_token": TOKEN, "chat_id": OWNER_ID, "api_url": telegram.url}
            channel = open_telegram(home, TelegramConfig(settings | changes), call_time)
            return stack.enter_context(closing(channel))

        yield channel_for


@pytest.fixture
def channel(channel_for):
    return channel_for()
