from contextlib import closing

import pytest

from tests.channels.phones import WAYS
from tests.support.relay import Relay


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
def phone(tmp_path, way):
    with WAYS[way](tmp_path) as phone:
        yield phone


@pytest.fixture
def relay(tmp_path, phone):
    """Real processes, and an owner who is always away."""
    with closing(Relay(tmp_path)) as relay:
        relay.configure(idle=0, **phone.settings)
        yield relay
