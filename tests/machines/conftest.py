from contextlib import closing

import pytest

from tests.machines.wires import Wires
from tests.support.nats import Server


@pytest.fixture
def wires(tmp_path):
    with Wires(tmp_path) as wires:
        yield wires


@pytest.fixture
def server(tmp_path):
    with closing(Server(tmp_path / "server")) as server:
        yield server
