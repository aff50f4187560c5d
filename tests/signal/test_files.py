"""Files sent to a bot, through a daemon that the relay starts in a folder of its own."""

from contextlib import closing

from relay_fsm.adapters.channels.signal import SignalConfig
from relay_fsm.adapters.channels.signal.channel import open_signal
from relay_fsm.home import Home
from tests.adapters.signal.rig import HELLO, connected
from tests.support.signal import BOT, OWNER

DATA = bytes(range(256)) * 100


def test_a_picture_is_kept_and_a_voice_note_is_not(network, monkeypatch):
    signal = network("bot")
    signal.with_account().close()
    signal.store_account()
    monkeypatch.setenv("XDG_DATA_HOME", str(share := signal.folder / ".local/share"))
    (home := Home(signal.folder / "relay")).root.mkdir()
    config = SignalConfig(owner=OWNER.number, bot=BOT.number, signal_cli=str(signal.program))
    with closing(open_signal(home, config)) as channel:
        ear = connected(channel)
        channel.send(HELLO)  # which makes the phone show whose number it has
        signal.owner.wait_for_text("hello")
        signal.owner.send_file(b"a sound", "audio/aac")
        signal.owner.send_file(DATA, "image/png", "see this")
        voice, picture = ear.next(), ear.next()
        [file] = picture.files
        assert (voice.files, picture.text) == ((), "see this")
        kept = [path for path in (home.run / "signal-cli").rglob("*") if path.is_file()]
        assert [path.name for path in kept] == [file.id]
        assert (file.media_type, file.size, channel.fetch(file)) == ("image/png", len(DATA), DATA)
        assert not kept[0].exists(), "or it would outlast the erasing of the desk's copy"
        assert not (share / "signal-cli/attachments").exists()
    assert signal.daemon().call("listAccounts") == [{"number": BOT.number}]
