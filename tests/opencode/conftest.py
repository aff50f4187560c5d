from contextlib import closing

import pytest

from tests.channels.phones import WAYS
from tests.opencode.standin import Standin
from tests.support.relay import Relay


@pytest.fixture
def phone(tmp_path):
    with WAYS["socket"](tmp_path) as phone:
        yield phone


@pytest.fixture
def relay(tmp_path, phone):
    """Real processes, and an owner who is always away."""
    with closing(Relay(tmp_path)) as relay:
        relay.configure(idle=0, **phone.settings)
        yield relay


@pytest.fixture
def opencode(relay):
    """A stand-in, in the middle of a turn."""
    with closing(Standin(relay)) as opencode:
        opencode.prompt()
        yield opencode
    assert opencode.process.stderr.read() == b""
