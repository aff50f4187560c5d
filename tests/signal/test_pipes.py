"""signal-cli on its standard input and output, as on a system with no Unix sockets."""

from contextlib import closing

import psutil
import pytest

from relay_fsm.adapters import system
from relay_fsm.adapters.channels.signal import SignalConfig, enrolment
from relay_fsm.adapters.channels.signal.channel import open_signal
from relay_fsm.adapters.channels.signal.program import command_of
from relay_fsm.home import Home
from tests.adapters.signal.rig import HELLO, connected, failure_of
from tests.support.signal import BOT, OWNER
from tests.support.signal_rig import CAPTCHA, CODE


def daemons():
    return [p for p in psutil.Process().children(recursive=True) if "jsonRpc" in p.cmdline()]


def test_a_bot_is_registered_and_talks_and_leaves_nothing_running(network, monkeypatch):
    signal = network("bot")
    monkeypatch.setattr(system, "HAS_UNIX_SOCKETS", False)
    monkeypatch.setenv("XDG_DATA_HOME", str(signal.folder / ".local/share"))
    (home := Home(signal.folder / "relay")).run.mkdir(parents=True)
    program = str(signal.program)
    assert not enrolment.has_account(home, program, None, BOT.number)
    with enrolment.enrolling(home, program, None) as calls:
        calls.call("register", account=BOT.number, captcha=CAPTCHA)
        calls.call("verify", account=BOT.number, verificationCode=CODE)
        calls.call("updateProfile", account=BOT.number, givenName="Bot")

    config = SignalConfig(owner=OWNER.number, bot=BOT.number, signal_cli=program)
    with closing(open_signal(home, config)) as channel:
        ear = connected(channel)
        channel.send(HELLO)
        signal.owner.wait_for_text("hello")
        signal.owner.say("é 👍")
        assert ear.next().text == "é 👍"

        [first] = daemons()
        first.kill()
        ear.failure()
        connected(channel)
    assert not daemons()


@pytest.fixture
def release(tmp_path):
    for name in ("bin/signal-cli.bat", "lib/signal-cli-0.14.5.jar", "jdk/bin/java"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch(mode=0o755)
    return tmp_path


def test_a_releases_batch_file_gives_way_to_java(release, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", f'"{release}/jdk"')
    java, *_, jars, _ = command_of(f"{release}/bin/signal-cli.bat")
    assert (java, jars) == (f"{release}/jdk/bin/java", f"{release}/lib/*")


def test_a_release_without_java_says_so(release, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(release))
    assert failure_of(command_of, f"{release}/bin/signal-cli.bat").name == "JavaMissing"
