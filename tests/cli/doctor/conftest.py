import pytest

from tests.cli.setup.newcomer import Newcomer
from tests.support.signal import BOT, OWNER


@pytest.fixture
def user(tmp_path):
    """Someone whose relay is set up, with a bot."""
    with Newcomer(tmp_path, "bot") as user:
        user.write({"owner": OWNER.number, "bot": BOT.number, "idle": 0})
        user.configure = lambda **settings: user.write(user.settings | settings)
        yield user
