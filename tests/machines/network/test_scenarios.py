"""Every channel's scenarios, with the hooks on a machine that has joined the hub."""

import pytest

from tests.channels.test_scenarios import *  # noqa: F403


class AcrossTheLink:
    """One relay, to a scenario. Sessions are on the machine, and the chat is the hub's."""

    def __init__(self, hub, machine):
        self.hook, self.set_idle, self.outcomes = machine.hook, machine.set_idle, machine.outcomes
        self.desk, self.sql, self.wait_for_row = machine.desk, hub.sql, hub.wait_for_row
        self.bytes_on_disk = lambda: hub.bytes_on_disk() + machine.bytes_on_disk()


@pytest.fixture(params=["socket", "telegram"])
def way(request):
    return request.param


@pytest.fixture
def relay(network):
    return AcrossTheLink(network.hub, network.box)
