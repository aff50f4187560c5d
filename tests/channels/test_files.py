"""The owner's pictures, on every channel, through real processes."""

import os
from pathlib import Path

from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.machines import SessionOpened
from relay_fsm.journal.store import open_journal
from tests.support.payloads import bash
from tests.support.waiting import wait_until

PICTURE = b"\x89PNG" + bytes(range(256)) * 100


def test_a_picture_is_kept_for_the_session_or_the_owner_is_told_why_not(relay, phone):
    with open_journal(relay.home) as journal:
        store.open_session(journal, SessionOpened("s1", "claude_code", "shop", "/", os.getpid()))
        hook = relay.hook(bash())
        phone.send_file(PICTURE, "image/png", "y", quote=phone.sees("rm -rf"))
        if phone.takes_files:
            [note] = wait_until(lambda: store.take_notes(journal, "s1"), phone.texts)
            assert (note.text, Path(*note.files).read_bytes()) == ("y", PICTURE)
            phone.sees("shop has your message")
            relay.cli("erase")
        else:
            phone.sees("cannot be passed on from this chat")
    assert hook.is_running
    assert list(relay.home.files.glob("*")) == []
