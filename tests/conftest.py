import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.fleet import Fleet
from tests.support.offline import go_offline
from tests.support.relay import Relay, shielded
from tests.support.signal import BOT, OWNER, SignalStandin
from tests.support.telegram import TelegramStandin
from tests.support.world import World

go_offline()
os.environ.update(shielded(os.environ))

# One test plays 500 hooks in this process, and a Mac's Terminal allows 256 open files.
if sys.platform == "darwin":
    import resource

    _files, _most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= _files < 1024:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, _most_files))
collect_ignore = [] if sys.platform == "win32" else ["windows"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("unseeded", settings.get_profile("seeded"), derandomize=False)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    """The production desk and journal, with a simulated clock, phone and computer."""
    with World(tmp_path) as world:
        yield world


@pytest.fixture
def notes(tmp_path):
    """The same, in a chat where the owner also keeps private notes."""
    with World(tmp_path, holds_notes=True) as world:
        yield world


@pytest.fixture
def mode():
    """Whose number signal-cli has: a bot's, or the owner's own. Parametrize it to change that."""
    return "bot"


@pytest.fixture
def phone(mode):
    with SignalStandin(mode) as standin:
        yield standin


@pytest.fixture
def telegram():
    with TelegramStandin() as telegram:
        yield telegram


@pytest.fixture
def relay(tmp_path, phone, mode):
    """Real processes, with a stand-in for signal-cli and an owner who is always away."""
    relay = Relay(tmp_path)
    bot = BOT.number if mode == "bot" else None
    relay.configure(owner=OWNER.number, bot=bot, idle=0, signal_cli=str(phone.program(tmp_path)))
    yield relay
    relay.close()


@pytest.fixture
def hub(tmp_path):
    """A `world` that machines can join, over a simulated broker."""
    with Fleet(tmp_path, takes_files=True) as fleet:
        yield fleet


@pytest.fixture
def box(hub):
    """A machine that has joined it, and whose clock is wrong."""
    return hub.join("box", skew=-7200)
