import os
import sqlite3

import pytest

from relay_fsm.asking import TooManyPrompts
from relay_fsm.core import events as e
from relay_fsm.journal import store, upkeep
from relay_fsm.journal.database import JournalError
from tests.support.payloads import bash, form, plan, questions, result_of, turn

OLD_LINE = '{"time": "2026-01-01T00:00:00Z", "kind": "stop", "outcome": "answered"}'


@pytest.fixture
def afternoon(world):
    for request in (bash("secret-command"), questions(), plan(), form(), turn("secret-words")):
        world.say("secret-reply", quote=world.fire(request).message)
    world.say("away")
    world.fire(bash("still waiting"))
    return world


def test_the_journal_is_in_wal_mode_and_events_are_append_only(afternoon):
    db = afternoon.journal.db
    assert db.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
    for statement in ("UPDATE events SET time = 0", "DELETE FROM events"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute(statement)


def test_events_hold_no_text(afternoon):
    with_text = [line for line in afternoon.stored().splitlines() if "secret-" in line]
    assert with_text
    assert all(line.startswith('INSERT INTO "texts"') for line in with_text)


def test_replay_rebuilds_every_projection_and_repeats_no_log_line(afternoon):
    before, log = afternoon.stored(), afternoon.log()
    afternoon.journal.db.executescript("DELETE FROM posts; UPDATE prompts SET state = 'held'")
    upkeep.rebuild(afternoon.journal)
    assert (afternoon.stored(), afternoon.log()) == (before, log)


def test_the_views(afternoon):
    db = afternoon.journal.db
    assert db.execute("SELECT kind, tool, project FROM waiting").fetchall() == [
        ("permission", "Bash", "project")
    ]
    keys = ("time", "kind", "tag", "session", "outcome", "waited")
    rows = db.execute(f"SELECT {', '.join(keys)} FROM relay_log").fetchall()
    assert [dict(zip(keys, row, strict=True)) for row in rows] == afternoon.log()
    assert rows[0][0] == "2027-01-15T08:00:00Z"


def test_an_event_appended_twice_counts_once(world):
    hook = world.fire(bash())
    assert world.journal.append(hook.prompt.id, e.TimedOut()) is not None
    assert world.journal.append(hook.prompt.id, e.TimedOut()) is None
    assert len(world.log()) == 1


def test_a_failed_transaction_leaves_nothing(world):
    hook = world.fire(bash())
    before = world.stored()

    def fail():
        with world.journal.write() as transaction:
            transaction.append(hook.prompt.id, e.TimedOut())
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail()
    assert (world.stored(), world.log()) == (before, [])


def test_a_tag_has_a_letter_and_a_digit_and_is_not_recent(world, monkeypatch):
    first = world.fire(bash())
    candidates = iter(["1234", "abcd", first.tag, "0a0a" if first.tag != "0a0a" else "0b0b"])
    monkeypatch.setattr(store, "urandom", lambda _: bytes.fromhex(next(candidates)))
    assert world.fire(bash()).tag in ("0a0a", "0b0b")
    assert next(candidates, None) is None


def test_a_prompt_is_left_to_the_computer_when_no_tag_is_free(world, monkeypatch):
    first = world.fire(bash())
    before = world.stored()
    monkeypatch.setattr(store, "urandom", lambda _: bytes.fromhex(first.tag))
    with pytest.raises(JournalError, match="no tag is free"):
        world.fire(bash("ls"))
    assert world.stored() == before


def test_the_prompt_after_five_hundred_is_left_to_the_computer(world):
    hooks = [world.fire(bash(session_id=f"s{n}"), settle=False) for n in range(500)]
    with pytest.raises(TooManyPrompts, match="500 prompts are open"):
        world.fire(bash())
    world.journal.append(hooks[0].prompt.id, e.TimedOut())
    assert world.fire(bash(), settle=False).is_running


def test_a_marker_lasts_until_the_session_has_moved_on_and_is_restored(world):
    marker = world.home.run / "session.s1"
    world.react(world.fire(bash()).message)
    marker.unlink()
    world.restart_desk()
    world.settle()
    assert marker.exists()
    world.fire(result_of(bash()))
    assert not marker.exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="on Windows, a doorbell leaves no file")
def test_only_abandoned_doorbells_are_swept_up(world):
    attended, abandoned = world.fire(turn()).waiter.bell.path, world.home.run / "abandoned.bell"
    os.mkfifo(abandoned)
    for path in (attended, abandoned):
        os.utime(path, (0, 0))
    world.wait(700)
    assert (attended.exists(), abandoned.exists()) == (True, False)


@pytest.mark.parametrize("ending", ["\n", ""])
def test_lines_of_the_older_plugin_stay_as_they_are(world, ending):
    world.home.relay_log.write_text(OLD_LINE + ending)
    world.react(world.fire(bash()).message)
    assert world.home.relay_log.read_text().startswith(OLD_LINE + "\n{")
    assert len(world.log()) == 2


def test_a_rotated_log_gets_only_new_lines(world):
    world.react(world.fire(bash()).message)
    world.home.relay_log.unlink()
    second = world.fire(bash())
    world.react(second.message)
    assert [line["tag"] for line in world.log()] == [second.tag]


def test_a_log_that_cannot_be_written_holds_up_no_answer_and_catches_up(world):
    world.home.relay_log.mkdir()
    hook = world.fire(bash())
    world.react(hook.message)
    assert hook.decision == {"behavior": "allow"}
    world.home.relay_log.rmdir()
    world.wait(1)
    assert len(world.log()) == 1


def test_only_what_a_power_cut_would_make_pointless_is_committed_without_a_sync(world, monkeypatch):
    append, unsynced = store.Writer.append, set()

    def watched(writer, prompt, event):
        if world.journal.db.execute("PRAGMA synchronous").fetchall() != [(2,)]:
            unsynced.add(type(event).__name__)
        return append(writer, prompt, event)

    monkeypatch.setattr(store.Writer, "append", watched)
    world.open_session()
    world.react(world.fire(bash()).message)
    for request in (turn(), turn(), bash("ls")):
        world.fire(request)
    world.wait(5000)
    assert {"answered", "timed out", "quieted"} <= {line["outcome"] for line in world.log()}
    assert unsynced == {"SessionOpened", "Opened", "Dispatched"}
