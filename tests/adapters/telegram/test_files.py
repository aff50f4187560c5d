"""The owner's pictures and files."""

import logging
import time
from types import SimpleNamespace

import pytest

from relay_fsm.core.chat import LARGEST_FILE, File
from tests.adapters.signal.rig import connected, failure_of
from tests.support.signal.wire import encode
from tests.support.telegram import STRANGER_ID, TOKEN

DATA = bytes(range(256))


@pytest.fixture
def file(telegram):
    telegram.files["known"] = DATA
    return File("known", "application/pdf", 0)


@pytest.mark.parametrize("media_type", ["image/jpeg", "video/mp4", "application/pdf"])
def test_a_file_is_downloaded_only_when_asked_for(telegram, channel_for, media_type):
    telegram.send_file(b"theirs", media_type, sender=STRANGER_ID)
    telegram.send_file(DATA, media_type, "see this")
    reply = connected(channel_for()).next()
    [file] = reply.files
    assert (reply.text, reply.has_attachment) == ("see this", True)
    assert (file.media_type, file.size) == (media_type, len(DATA))
    assert "getFile" not in telegram.calls
    assert channel_for().fetch(file) == DATA  # as a later desk would


@pytest.mark.parametrize("kind", ["forward_origin", "via_bot", "animation"])
def test_a_forward_or_a_gif_gives_no_file(telegram, channel, kind):
    telegram.send_file(DATA, "image/gif", **{kind: {"id": 1}})
    reply = connected(channel).next()
    assert (reply.has_attachment, reply.files) == (True, ())


def test_a_sticker_a_voice_note_or_an_edit_gives_no_file(telegram, channel):
    ear = connected(channel)
    telegram.say("", sticker={"file_id": "a"})
    telegram.say("", voice={"file_id": "b"})
    telegram.edit(telegram.send_file(DATA, "image/jpeg"), "later")
    assert [len(ear.next().files) for _ in range(4)] == [0, 0, 1, 0]


def test_an_album_is_one_reply_though_it_comes_in_two_polls(telegram, channel, monkeypatch):
    def the_rest_arrives(_):
        monkeypatch.undo()
        captioned = telegram.send_file(b"2", "video/mp4", "both", media_group_id="7")
        telegram.send_file(b"3", "image/jpeg", media_group_id="8")
        telegram.edit(captioned, "neither")

    telegram.send_file(b"1", "image/jpeg", media_group_id="7")
    clock = "relay_fsm.adapters.channels.telegram.channel.time"
    monkeypatch.setattr(clock, SimpleNamespace(time=time.time, sleep=the_rest_arrives))
    ear = connected(channel)
    album, other, edit = ear.next(), ear.next(), ear.next()
    assert (album.text, [*map(channel.fetch, album.files)]) == ("both", [b"1", b"2"])
    assert [*map(channel.fetch, other.files)] == [b"3"]
    assert edit.edits == album.key


def test_an_album_gives_all_its_files_or_none(telegram, channel):
    with telegram.changed:
        telegram.send_file(b"1", "image/jpeg", media_group_id="7")
        telegram.say("", audio={"file_id": "a"}, media_group_id="7")
        telegram.send_file(b"3", "image/jpeg", media_group_id="7")
        telegram.say("next")
    ear = connected(channel)
    assert (ear.next().files, ear.next().text) == ((), "next")


def test_the_largest_file_is_taken_and_one_more_byte_is_not(telegram, channel, file):
    telegram.files[file.id] = largest = bytes(LARGEST_FILE)
    assert channel.fetch(file) == largest
    telegram.fail_next("download", largest + b"!")
    errors = [failure_of(channel.fetch, file)]
    telegram.files[file.id] += b"!"
    errors.append(failure_of(channel.fetch, file))
    errors.append(failure_of(channel.fetch, File("never asked for", "", LARGEST_FILE + 1)))
    assert all(error.final and "over 20 MB" in str(error) for error in errors)


@pytest.mark.parametrize("method", ["getFile", "download"])
@pytest.mark.parametrize(
    ("how", "final"), [(400, True), (429, False), (502, False), ("hang", False)]
)
def test_failures_name_no_token_or_path(telegram, channel_for, file, caplog, method, how, final):
    caplog.set_level(logging.INFO)
    telegram.fail_next(method, how)
    error = failure_of(channel_for(0.2 if how == "hang" else 20).fetch, file)
    assert error.final == final
    assert not any(secret in f"{error}{caplog.text}" for secret in (TOKEN, "documents"))


@pytest.mark.parametrize("path", [None, "/srv/known", "a/../documents/known", "documents/known?"])
def test_a_path_leads_nowhere_but_to_a_file(telegram, channel, file, path):
    telegram.fail_next("getFile", encode({"ok": True, "result": {"file_path": path}}))
    assert failure_of(channel.fetch, file).final
    assert "download" not in telegram.calls
