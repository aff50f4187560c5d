from contextlib import ExitStack

import pytest

from tests.cli.setup.newcomer import Newcomer


@pytest.fixture
def newcomer(tmp_path):
    """Call it with the stand-in's arguments."""
    with ExitStack() as stack:
        yield lambda mode="bot", **more: stack.enter_context(Newcomer(tmp_path, mode, **more))
