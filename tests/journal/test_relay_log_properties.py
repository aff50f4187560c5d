"""relay.log holds each line once, wherever its writers are killed."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.core import events as e
from relay_fsm.home import Home
from relay_fsm.journal.relay_log import missing
from relay_fsm.journal.store import open_journal


@given(st.lists(st.sampled_from([b'{"a": 1}\n', b'{"a": 2}\n', b"{}\n"])), st.data())
def test_a_writer_killed_at_any_byte_is_completed_exactly(lines, data):
    whole = b"".join(lines)
    written = whole[: data.draw(st.integers(0, len(whole)))]
    assert written + missing(lines, written) == whole


@given(st.lists(st.booleans(), max_size=5), st.data())
def test_the_file_matches_the_journal_after_any_kills(kills, data):
    with tempfile.TemporaryDirectory() as folder, open_journal(Home(Path(folder))) as journal:
        log = journal.home.relay_log
        log.touch()
        for is_killed in kills:
            [(line, size)] = journal.db.execute("SELECT line, size FROM log_cursor").fetchall()
            journal.append(None, e.Faulted("Stop", "KeyError"))
            if is_killed:  # after any number of bytes, and before it moved the cursor
                journal.db.execute("UPDATE log_cursor SET line = ?, size = ?", (line, size))
                log.write_bytes(
                    log.read_bytes()[: data.draw(st.integers(size, log.stat().st_size))]
                )
        journal.catch_up()
        lines = journal.db.execute("SELECT line FROM relay_log").fetchall()
        assert (log.read_text(), len(lines)) == ("".join(f"{x}\n" for (x,) in lines), len(kills))
