import json
import re
import sqlite3
from contextlib import closing

import pytest
from sqlite_utils import Database, Migrations

from relay_fsm import registry
from relay_fsm.core import events as e
from relay_fsm.core import explain
from relay_fsm.core.prompt import Verdict
from relay_fsm.journal.codec import EVENTS
from relay_fsm.migrations import VERSION
from relay_fsm.migrations.steps import journal
from tests.support.lived_in import a_morning, answered, uncounted
from tests.support.payloads import bash
from tests.support.relay import ROOT
from tests.support.sessions_seen import a_session

MANUAL = (ROOT / "docs/journal.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
QUERIES += re.findall(r'relay-fsm sql [^"\n]*"(.*?)"', MANUAL)


def rows(relay, query, **env):
    return [
        tuple(row.values()) for row in json.loads(relay.cli("sql", "--json", query, **env).stdout)
    ]


def fail(world):
    hook = world.fire(bash("doomed"))
    world.journal.append(hook.prompt.id, e.Failed(e.Why.STREAM_ENDED, "EOFError"))
    world.wait(1)
    world.journal.append(None, e.Faulted("Stop", "KeyError"))
    return hook


def test_outcomes_are_counted_by_local_day(relay, world):
    world.now = 1_800_057_600 + 3600  # 01:00 UTC
    a_morning(world)
    assert rows(relay, "SELECT * FROM outcomes_by_day") == [
        ("2027-01-16", "answered", 5, 5),
        ("2027-01-16", "answered at the Mac", 1, 0),
        ("2027-01-16", "timed out", 1, 1),
    ]
    assert rows(relay, "SELECT DISTINCT day FROM outcomes_by_day", TZ="EST5") == [("2027-01-15",)]


def test_waiting_time_has_a_true_median(relay, world):
    a_morning(world)
    assert rows(relay, "SELECT * FROM waiting_time") == [
        ("permission", "project", 3, 20, 40, 90),
        ("permission", "shop", 1, 5, 5, 5),
        ("question", "project", 1, 30, 30, 30),
    ]
    answered(world, bash(), 40)
    assert rows(relay, "SELECT answered, median FROM waiting_time LIMIT 1") == [(4, 30)]


def test_asked_tools(relay, world):
    a_morning(world)
    assert rows(relay, "SELECT * FROM asked_tools") == [
        ("Bash", 5, 4, 2, 1),
        ("WebFetch", 1, 1, 1, 0),
    ]


def test_an_answer_that_did_not_count_is_neither_allowed_nor_denied(relay, world):
    uncounted(world)
    assert rows(relay, "SELECT * FROM asked_tools") == [("Bash", 8, 8, 0, 0)]
    assert rows(relay, "SELECT DISTINCT outcome, decision, verdict FROM history") == [
        ("answered", None, None)
    ]


def test_history_is_newest_first_in_local_time(relay, world):
    world.now = 1_800_057_600 + 3600  # 01:00 UTC
    answered(world, bash(), 10)
    answered(world, bash(), 20, "n")
    world.fire(bash("still open"))
    assert rows(relay, "SELECT ended, day, decision, waited FROM history", TZ="EST5") == [
        ("2027-01-15 20:00:30", "2027-01-15", "deny", 20),
        ("2027-01-15 20:00:10", "2027-01-15", "allow", 10),
    ]


def test_history_decides_each_verdict_as_log_does(world):
    hook, db = answered(world, bash()), world.journal.db
    for verdict in Verdict:
        db.execute("UPDATE prompts SET verdict = ?", (verdict,))
        found = db.execute("SELECT decision FROM history").fetchall()
        assert found == [(explain.decision(hook.prompt),)]


def test_every_value_in_a_view_is_found_by_its_text_as_a_form_sends_it(world):
    a_morning(world)
    fail(world)
    a_session(world, "s1", "shop")
    world.fire(bash("still open"))
    db = world.journal.db
    for (view,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall():
        cursor = db.execute(f"SELECT * FROM {view}")
        for (column, *_), value in zip(cursor.description, cursor.fetchall()[0], strict=True):
            query = f"SELECT 1 FROM {view} WHERE {column} = ?"
            assert value is None or db.execute(query, (str(value),)).fetchall(), query


def test_failures_are_of_prompts_and_of_hooks(relay, world):
    answered(world, bash())
    hook = fail(world)
    assert [row[1:] for row in rows(relay, "SELECT * FROM failures")] == [
        (None, "Stop", None, "error", "KeyError"),
        (hook.tag, "permission", "project", "stream ended", "EOFError"),
    ]


@pytest.mark.parametrize("query", QUERIES)
def test_each_query_in_the_manual_finds_something(relay, world, query):
    a_morning(world)
    fail(world)
    a_session(world, "s1", "shop")
    world.fire(bash("still open"))
    assert rows(relay, query)


def test_the_manual_has_queries_and_names_real_columns(world):
    listed = re.findall(r"^\| `(\w+)` \|[^|]*\| (`\w+`, .*) \|$", MANUAL, re.MULTILINE)
    assert (len(QUERIES) >= 6, len(listed)) == (True, 10)
    for name, columns in listed:
        world.journal.db.execute(f"SELECT {columns} FROM {name}").fetchall()


def test_the_manual_names_every_type_of_event_and_the_schema():
    names = [*EVENTS, *(name for owner in registry.projections() for name in owner.events)]
    listed = MANUAL.partition("## Events")[2].partition("## Text")[0]
    assert [name for name in names if f"`{name}`" not in listed] == []
    assert f"schema is version {VERSION}" in MANUAL


def test_a_version_1_journal_opens_whole(relay, world, tmp_path):
    a_morning(world)
    old = tmp_path / "old"
    old.mkdir()
    tables = ("events", "texts", "prompts", "posts", "heard", "log")
    columns = {}
    with closing(sqlite3.connect(old / "journal.db", isolation_level=None)) as db:
        first = Migrations("relay-fsm")
        first(name="001_journal")(journal)
        first.apply(Database(db))
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 1")
        for table in tables:
            columns[table] = ", ".join(Database(db)[table].columns_dict)
            for row in world.journal.db.execute(f"SELECT {columns[table]} FROM {table}").fetchall():
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    views = ("relay_log", "outcomes_by_day", "waiting_time", "asked_tools")
    for name in {*tables, *views} - {"texts"}:
        query = f"SELECT {columns.get(name, '*')} FROM {name}"
        assert rows(relay, query, SIGNAL_CC_HOME=str(old)) == rows(relay, query) != []
    assert rows(relay, "PRAGMA user_version", SIGNAL_CC_HOME=str(old)) == [(VERSION,)]
    tag = world.hooks[0].tag
    assert "rm -rf" in relay.cli("show", tag, SIGNAL_CC_HOME=str(old)).stdout
