import csv
import io
import json
import math
import signal

import click
import psutil
import pytest

from relay_fsm.cli import sql
from relay_fsm.journal import upkeep
from tests.support.lived_in import SECRET, answered, running
from tests.support.payloads import bash
from tests.support.waiting import PATIENCE, wait_until

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


def test_a_table_lines_up(relay):
    query = "SELECT '日本' AS name, 5 AS count, NULL AS none UNION ALL SELECT 'abcdef', 120, 'x'"
    assert relay.cli("sql", query).stdout.splitlines() == [
        "name    count  none",
        "------  -----  ----",
        "日本        5",
        "abcdef    120  x",
    ]


def test_a_table_is_safe_for_a_terminal(relay):
    query = f"SELECT char(27, 10, 13, 8238, 155) || ' {SECRET}' AS \"a\x1b\", CAST(x'ff' AS TEXT) b"
    names, _, row = relay.cli("sql", query).stdout.splitlines()
    assert names.split() == ["a‹U+001B›", "b"]
    assert row == "‹U+001B›⏎‹U+000D›‹U+202E›‹U+009B› ‹hidden›  \ufffd"


def test_json_keeps_every_value(relay):
    query = "SELECT 1 a, char(27) a, x'00ff' a_2, 1e999 b, NULL c"
    assert json.loads(relay.cli("sql", "--json", query).stdout) == [
        {"a": 1, "a_3": "\x1b", "a_2": "00ff", "b": "inf", "c": None}
    ]
    assert relay.cli("sql", "--json", "SELECT * FROM waiting").stdout == "[]\n"


def test_csv_holds_no_formula(relay):
    query = """SELECT '=1+1' AS "@a", ' +x', '-y', char(9) || '=z', -3, 'a;=b,"c"' || char(10)"""
    names, row = csv.reader(io.StringIO(relay.cli("sql", "--csv", query).stdout))
    assert names[0] == "'@a"
    assert row == ["'=1+1", "' +x", "'-y", "'\t=z", "-3", 'a;=b,"c"\n']


def test_a_long_result_is_whole_lined_up_and_safe_to_its_last_row(relay):
    cell = f"CASE i WHEN 20000 THEN '=日本 {SECRET}' WHEN 19999 THEN -1e999 ELSE i % 2 * 1.0 END"
    query = f"{COUNTING} SELECT {cell} AS a, i FROM n LIMIT 20000"
    table = relay.cli("sql", query).stdout.splitlines()
    assert (len(table), table[2], table[-1]) == (20002, f"1.0{'1':>18}", "=日本 ‹hidden›  20000")
    rows = relay.cli("sql", "--csv", query).stdout.splitlines()
    assert rows[-3:] == ["0.0,19998", '"\'-inf",19999', '"\'=日本 ‹hidden›",20000']
    records = json.loads(relay.cli("sql", "--json", query).stdout)
    assert [record["i"] for record in records] == list(range(1, 20001))


def test_a_query_can_come_from_a_file_as_an_editor_saved_it(relay):
    result = relay.cli("sql", "--json", "-", input="\ufeff-- mine\r\nSELECT 1 AS one;\r\n")
    assert json.loads(result.stdout) == [{"one": 1}]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM texts",
        "WITH x AS (SELECT 1) UPDATE prompts SET state = 'answered' RETURNING tag",
        "INSERT INTO flags VALUES ('away')",
        "DROP VIEW waiting",
        "CREATE TEMP TABLE t (a)",
        "ATTACH '{new}' AS other",
        "VACUUM INTO '{new}'",
        "VACUUM",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA user_version = 9",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "PRAGMA writable_schema = 1",
        "BEGIN IMMEDIATE",
    ],
)
def test_nothing_can_be_written(relay, world, tmp_path, query):
    world.fire(bash())
    before, new = world.stored(), tmp_path / "new.db"
    result = relay.cli("sql", query.format(new=new))
    assert result.stderr == "Error: only reading is allowed here, as with SELECT\n"
    assert (result.returncode, world.stored(), new.exists()) == (1, before, False)


@pytest.mark.parametrize(
    "query",
    [
        "PRAGMA table_info(prompts)",
        "SELECT name FROM pragma_table_info('events')",
        "SELECT value FROM json_each('[1]')",
        "EXPLAIN QUERY PLAN SELECT * FROM failures",
    ],
)
def test_all_reading_works(relay, query):
    assert json.loads(relay.cli("sql", "--json", query).stdout)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM promts", "no such table: promts"),
        ("SELECT 1; DELETE FROM texts", "one statement at a time"),
        ("UPDATE sqlite_master SET sql = ''", "may not be modified"),
        ("", "there is no SELECT"),
        ("SELECT '\udcff'", "not valid UTF-8"),
        ("SELECT json(a) FROM (SELECT '1' a UNION ALL SELECT '1' UNION ALL SELECT '{')", "JSON"),
    ],
)
def test_a_mistake_is_named_and_no_half_result_is_printed(relay, query, message):
    result = relay.cli("sql", query)
    assert (result.returncode, result.stdout, result.stderr[:6]) == (1, "", "Error:")
    assert message in result.stderr


def test_a_large_result_in_a_pager_holds_neither_memory_nor_erased_text(relay, world):
    answered(world, bash("echo needle"))
    query = f"{COUNTING} SELECT hex(zeroblob(5000)), tag FROM n CROSS JOIN prompts LIMIT 15000"
    with running(relay, "sql", "--json", query) as process:
        assert process.stdout.read(1) == "["
        assert psutil.Process(process.pid).memory_info().rss < 100e6  # of a result of 150 MB
        assert upkeep.erase(world.journal, math.inf) == 1
        assert upkeep.scrub(world.journal)
        process.stdout.close()
        assert process.stderr.read() == ""
    assert b"needle" not in relay.bytes_on_disk()


def test_an_endless_result_is_refused(relay, monkeypatch):
    monkeypatch.setattr(sql, "LARGEST", 10_000)
    with pytest.raises(click.ClickException, match="add a LIMIT"):
        sql.run(relay.home, f"{COUNTING} SELECT i FROM n").__enter__()


def test_ctrl_c_ends_an_endless_query(relay):
    with running(relay, "sql", f"{COUNTING} SELECT count(*) FROM n, log_cursor") as process:
        files = psutil.Process(process.pid).open_files
        wait_until(lambda: any(f.path.endswith("-wal") for f in files()), "the journal to open")
        wait_until(lambda: psutil.Process(process.pid).cpu_times().user > 1.5, "the query to run")
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE) == ("", "\nAborted!\n")


@pytest.mark.parametrize("command", [["sql", "SELECT 1"], ["log"], ["show"]])
def test_a_missing_or_damaged_journal_is_named_and_left_alone(relay, tmp_path, command):
    home = tmp_path / "other"
    home.mkdir()
    assert "there is no journal" in relay.cli(*command, SIGNAL_CC_HOME=str(home)).stderr
    (home / "journal.db").write_text("not a database" * 100)
    assert "cannot be read" in relay.cli(*command, SIGNAL_CC_HOME=str(home)).stderr
    assert [path.name for path in home.iterdir()] == ["journal.db"]
