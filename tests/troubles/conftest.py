from contextlib import closing

import pytest

from tests.support.payloads import bash
from tests.support.relay import Relay


@pytest.fixture
def waiting(relay, phone):
    """A hook whose prompt is on the phone."""
    hook = relay.hook(bash())
    hook.prompt = phone.wait_for_text("rm -rf").timestamp
    hook.tag = relay.wait_for_row("SELECT tag FROM waiting")["tag"]
    return hook


@pytest.fixture
def telegram_relay(tmp_path, telegram):
    with closing(Relay(tmp_path)) as relay:
        relay.configure(idle=0, **telegram.settings)
        yield relay
