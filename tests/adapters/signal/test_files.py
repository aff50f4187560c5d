"""The owner's pictures and files, and everyone else's."""

import json
import os
import time

import pytest

from relay_fsm.adapters.channels.signal import downloads
from relay_fsm.core.chat import LARGEST_FILE, File, Reply
from tests.adapters.signal.rig import connected, eventually, failure_of
from tests.channels.phones import GROUP
from tests.support.signal import FRIEND, OWNER, STRANGER

DATA = bytes(range(256))


@pytest.fixture
def stored(build, tmp_path):
    def stored(*how):
        rig = build(*how)
        rig.signal.store_account(tmp_path / "share")
        return rig

    return stored


@pytest.fixture
def rig(stored):
    return stored()


def on_disk(folder):
    return sorted(path.read_bytes() for path in folder.rglob("upload*"))


def next_reply(ear):
    while not isinstance(news := ear.next(), Reply):
        pass
    return news


def arrive(rig, name, data=DATA, age=0):
    """A file whose event has not come."""
    path = rig.home.run / "signal-cli/attachments" / name
    path.write_bytes(data)
    os.utime(path, (time.time() - age,) * 2)
    return path


@pytest.mark.parametrize("group", [None, GROUP])
def test_only_the_owners_files_in_the_relays_chat_are_kept(rig, tmp_path, group):
    signal, channel = rig.signal, rig.open(group=group, allowed_contacts=[FRIEND.number])
    ear = connected(channel)
    for sender in (STRANGER, FRIEND):
        for where in (None, GROUP):
            signal.send_file(b"theirs", "image/png", sender=sender, group=where)
    signal.send_file(b"elsewhere", "image/png", group=None if group else GROUP)
    extra = {
        "attachments": [signal.upload(DATA, "image/png"), signal.upload(b"2", "text/plain")],
        "previews": [{"image": signal.upload(b"preview", "image/png")}],
        "quote": {"id": 1, "attachments": [{"thumbnail": signal.upload(b"small", "image/png")}]},
    }
    signal.say("see these", extra=extra, group=group)
    reply = next_reply(ear)
    assert (reply.text, reply.has_attachment, channel.chat.takes_files) == ("see these", True, True)
    assert [file.media_type for file in reply.files] == ["image/png", "text/plain"]
    assert on_disk(tmp_path) == [DATA, b"2"]
    channel.close()
    assert [*map(rig.open().fetch, reply.files)] == [DATA, b"2"]  # as a later desk would


@pytest.mark.parametrize("media_type", ["audio/aac", "text/x-signal-plain"])
def test_a_voice_note_or_long_text_is_not_a_file(rig, tmp_path, media_type):
    _, ear = rig.connect()
    rig.signal.send_file(b"words", media_type, "words")
    assert (ear.next().files, on_disk(tmp_path)) == ((), [])


@pytest.mark.parametrize("how", [("socket", "own"), ("http", "bot"), ("theirs", "bot")])
def test_nothing_is_downloaded_on_the_own_number_or_with_a_port(stored, tmp_path, how):
    rig = stored(*how)
    channel, ear = rig.connect()
    rig.signal.send_file(DATA, "image/png")
    reply = ear.next()
    assert (channel.chat.takes_files, reply.has_attachment, reply.files) == (False, True, ())
    assert not on_disk(tmp_path)


def test_no_files_are_taken_unless_the_account_is_surely_in_the_usual_folder(
    build, tmp_path, monkeypatch
):
    rig = build()
    assert not rig.open().chat.takes_files
    rig.signal.store_account(tmp_path / "share")
    assert rig.open().chat.takes_files
    assert not rig.open(api_url="http://127.0.0.1:8080").chat.takes_files
    monkeypatch.setenv("SIGNAL_CLI_CONFIG", str(settings := tmp_path / "settings.json"))
    settings.write_text(json.dumps({"dataDir": "/srv/signal"}))
    assert not rig.open().chat.takes_files


def test_a_file_that_is_too_large_or_incomplete_is_refused_in_words(rig, tmp_path):
    channel, ear = rig.connect()

    def sent(data, **claims):
        rig.signal.say("", extra={"attachments": [rig.signal.upload(data, "image/png") | claims]})
        return ear.next().files[0]

    assert "over 20 MB" in str(failure_of(channel.fetch, sent(bytes(LARGEST_FILE + 1))))
    assert not on_disk(tmp_path)
    assert failure_of(channel.fetch, sent(bytes(LARGEST_FILE + 1), size=1)).name == "FileTooLarge"
    assert len(channel.fetch(sent(bytes(LARGEST_FILE)))) == LARGEST_FILE
    outside = File("../data/accounts.json", "", 0)
    for file in (sent(b"half", size=8), sent(b"", size=None), outside):
        error = failure_of(channel.fetch, file)
        assert (error.name, error.final) == ("FileGone", True)


def test_an_event_leaves_the_files_of_the_next_one_alone(rig):
    _, ear = rig.connect()
    early, preview = arrive(rig, "early"), arrive(rig, "upload0.png.preview")
    rig.signal.send_file(DATA, "image/png", sender=STRANGER)
    rig.signal.say("y", sender=OWNER)
    next_reply(ear)
    assert (early.exists(), preview.exists()) == (True, False)


def test_what_a_crash_left_goes_and_signal_clis_own_folder_is_untouched(rig, tmp_path):
    (theirs := tmp_path / "share/signal-cli/attachments").mkdir()
    (theirs / "upload0.png").write_bytes(b"another account's")
    rig.connect()[0].close()
    left = [arrive(rig, "left"), arrive(rig, "../beside")]
    assert not (left[1].parent / "data").exists()  # no account is within a name's reach
    _, ear = rig.connect()
    assert not any(path.exists() for path in left)
    rig.signal.send_file(DATA, "image/png", sender=STRANGER)
    rig.signal.say("y")
    next_reply(ear)
    assert on_disk(tmp_path) == [b"another account's"]


def test_files_go_when_they_are_old_or_take_too_much_room(rig, tmp_path, monkeypatch):
    channel, ear = rig.connect(between_checks=0.05)
    rig.signal.send_file(DATA, "image/png")
    [file] = ear.next().files
    fresh, old = arrive(rig, "fresh"), arrive(rig, "old", age=downloads.UNCLAIMED_TIME)
    eventually(lambda: not old.exists())
    assert fresh.exists()
    monkeypatch.setattr(downloads, "UNCLAIMED_BYTES", len(DATA) - 1)
    eventually(lambda: not fresh.exists())
    assert channel.fetch(file) == DATA
    monkeypatch.setattr(downloads, "KEPT_TIME", 0)
    eventually(lambda: not on_disk(tmp_path))
