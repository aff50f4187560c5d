import pytest

from tests.channels.phones import WAYS
from tests.support.network import Network


@pytest.fixture
def way():
    return "socket"


@pytest.fixture
def network(tmp_path, way):
    with Network(tmp_path) as network:
        network.phone = network.enter_context(WAYS[way](tmp_path))
        network.start(**network.phone.settings)
        yield network


@pytest.fixture
def phone(network):
    return network.phone
