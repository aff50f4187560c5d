import threading

import pytest

from relay_fsm import (
    ConfigError,
    JournalError,
    Permission,
    events,
    follow_journal,
    read_journal,
    replay,
)
from relay_fsm.journal.store import open_journal


def note(relay, ref):
    with open_journal(relay.home) as journal:
        journal.append(None, events.Overheard(ref))


def test_replay_agrees_with_the_journal_and_can_stop_anywhere(asking, relay, phone):
    asking(Permission("deploy"))
    phone.react(phone.wait_for_text("deploy").timestamp, "👍")
    relay.wait_for_row("SELECT * FROM prompts WHERE NOT live")
    entries = list(read_journal(home=relay.home.root))

    [prompt] = replay(entries).values()
    with open_journal(relay.home) as journal:
        assert prompt == journal.prompt(prompt.id)
    states = [replay(entries[: n + 1])[prompt.id].state for n in range(len(entries))]
    assert list(dict.fromkeys(states)) == ["held", "sending", "sent", "answered"]
    assert replay(read_journal(after=1, home=relay.home.root)) == {}


def test_following_starts_at_the_call_and_ends_when_cancelled(relay):
    cancel = threading.Event()
    note(relay, "before")
    entries = follow_journal(home=relay.home.root, cancel=cancel)
    for ref in ("first", "second"):
        note(relay, ref)
        assert next(entries).event.ref == ref
    cancel.set()
    assert list(entries) == []


def test_following_a_journal_that_is_removed_fails(relay):
    note(relay, "first")
    entries = follow_journal(0, home=relay.home.root)
    next(entries)
    relay.home.journal.unlink()
    with pytest.raises(JournalError, match="moved or removed"):
        next(entries)


def test_reading_leaves_a_damaged_journal_where_it_is(relay):
    relay.home.journal.write_text("not a database" * 100)
    with pytest.raises(JournalError, match="cannot be read"):
        read_journal(home=relay.home.root)
    assert relay.home.journal.read_text() == "not a database" * 100


def test_a_new_relay_has_no_entries_but_a_wrong_folder_is_an_error(relay):
    assert list(read_journal(home=relay.home.root)) == []
    with pytest.raises(ConfigError, match="there is no"):
        read_journal(home=relay.folder)
