import html
import math
import re

import psutil

from relay_fsm.features.sessions.machines import Ordered, Verb
from relay_fsm.journal import upkeep
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import open_journal
from tests.support.lived_in import a_morning, answered
from tests.support.payloads import bash
from tests.support.sessions_seen import a_session


def query(ui, sql):
    return ui.http.get("/journal.json", params={"sql": sql, "_shape": "array"})


def test_every_page_and_view_is_there(ui, world):
    a_morning(world)
    for row in query(ui, "SELECT name FROM sqlite_master WHERE type IN ('view', 'table')").json():
        status = 404 if row["name"] in ("texts", "bridge_salt") else 200
        assert ui.http.get(f"/journal/{row['name']}").status_code == status, row
    for path in ("/journal", "/journal/prompts/1", "/-/versions", "/-/plugins"):
        assert ui.http.get(path).status_code == 200, path
    assert query(ui, "SELECT tool, asked FROM asked_tools").json()[0] == {
        "tool": "Bash",
        "asked": 5,
    }


def test_the_editor_lists_the_columns_of_what_it_can_read(ui):
    listed, _, inner = ui.http.get("/journal").text.partition("inner tables")
    assert "tool, asked, sent, allowed, denied" in listed
    assert re.findall(r"<code>(events|posts|texts)<", listed) == ["events"]
    assert re.findall(r"<code>(events|posts|texts)<", inner) == ["posts"]


def test_stored_text_is_out_of_reach(ui, world):
    world.fire(bash("echo needle"))
    for sql in (
        "SELECT hex(json) FROM texts",
        "SELECT slot FROM main.texts WHERE json LIKE '%needle%'",
        "SELECT hex(json) FROM texts FULL JOIN (SELECT 1 json) USING (json)",
        "SELECT 1 FROM (SELECT 'guess' json) NATURAL JOIN [texts]",
        "WITH s AS (SELECT * FROM bridge_salt) SELECT hex(salt) FROM s",
    ):
        assert query(ui, sql).status_code == 400, sql
    assert "not served here" in query(ui, "SELECT json FROM texts").text
    for path in ("/journal/texts", "/journal/texts.json", "/journal/texts?_facet=json"):
        assert "needle" not in ui.http.get(path).text
    assert ui.http.get("/journal.db").status_code in (403, 404)
    assert "sql --csv" in ui.http.get("/journal/prompts.csv").text


def test_sessions_can_be_queried_but_not_what_they_were_told(ui, world):
    a_session(world, "aaaa", "shop")
    with world.journal.write() as writer:
        order = writer.append(None, Ordered(Verb.TELL, "aaaa"))
        writer.attach(order, Slot.REQUEST, {"text": "needle"})
    assert query(ui, "SELECT project, state FROM sessions").json() == [
        {"project": "shop", "state": "idle"}
    ]
    for row in query(ui, "SELECT name FROM sqlite_master WHERE type IN ('view', 'table')").json():
        assert "needle" not in query(ui, f"SELECT * FROM {row['name']}").text, row


def test_sql_cannot_write(ui, world):
    world.fire(bash())
    before = world.stored()
    for sql in ("DELETE FROM texts", "WITH x AS (SELECT 1) UPDATE prompts SET state = 'answered'"):
        assert query(ui, sql).status_code == 400
    assert world.stored() == before


def test_any_refused_query_comes_back_in_the_editor_with_the_reason(ui):
    endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    for sql, reason in {
        "selct '</textarea>'": "must be a SELECT",
        "DELETE FROM events": "must be a SELECT",
        "SELECT * FROM pragma_optimize": "disallowed PRAGMA",
        "SELECT nope": "no such column",
        "SELECT 1; SELECT 2": "one statement",
        "SELECT 1\0": "null character",
        "SELECT * FROM texts": "not served here",
        endless: "took over 5 seconds",
    }.items():
        response = ui.http.get("/journal", params={"sql": sql, "_timelimit": 200})
        kept = re.search(r"(?s)<textarea.*?>(.*?)</textarea>", response.text)[1]
        assert (response.status_code, html.unescape(kept)) == (400, sql)
        assert reason in response.text, sql
    assert 'name="n" value="7"' in ui.http.get("/journal?sql=selct+:n&n=7").text


def test_a_count_that_a_person_asks_for_is_given(ui, world):
    a_morning(world)
    link = re.search(r'href="([^"]*)">Count them all', ui.http.get("/journal/events").text)[1]
    assert f"<td>{world.journal.last_seq()}</td>" in ui.http.get(html.unescape(link)).text
    assert query(ui, "select count(*) from prompts").json() == [{"count(*)": 7}]


def test_no_read_outlasts_its_request(ui, world):
    answered(world, bash())
    assert len(query(ui, "SELECT 1 FROM events a, events b, events c, events d").json()) == 1000
    assert not [f for f in psutil.Process(ui.process.pid).open_files() if "journal" in f.path]
    assert (upkeep.erase(world.journal, math.inf), upkeep.scrub(world.journal)) == (1, True)


def test_a_replaced_journal_is_followed(ui, relay, world):
    answered(world, bash())
    assert query(ui, "SELECT count(*) AS n FROM prompts").json() == [{"n": 1}]
    world.journal.database.set_aside()
    for path in ("/", "/journal/prompts", "/journal?sql=select+42"):
        response = ui.http.get(path)
        assert (response.status_code, "relay-fsm doctor" in response.text) == (503, True), path
    assert "select 42</textarea>" in response.text
    with open_journal(relay.home):
        assert query(ui, "SELECT count(*) AS n FROM prompts").json() == [{"n": 0}]


def test_an_error_prints_no_variables_to_the_terminal(ui):
    assert query(ui, "SELECT a FROM nowhere").status_code == 400
    ui.process.kill()
    assert ui.process.communicate()[0] == ""
