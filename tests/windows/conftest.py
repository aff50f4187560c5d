import pytest

from tests.windows.machine import Machine


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


@pytest.fixture
def relay(telegram, machine):
    """With an owner on Telegram, who is always away."""
    machine.configure(**telegram.settings, idle=0)
    return machine
