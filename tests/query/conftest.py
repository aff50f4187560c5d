import pytest

from tests.support.lived_in import lived_in


@pytest.fixture
def relay(tmp_path):
    # A name that a careless `file:` URI would get wrong.
    with lived_in(tmp_path / "a b?c#d%20") as relay:
        yield relay


@pytest.fixture
def world(relay):
    return relay.world
