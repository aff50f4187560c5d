"""Times and filters in Datasette's tables, in a zone whose date is not always that of UTC."""

import re
from datetime import datetime

import pytest

from relay_fsm.ui.explorer import PRIVATE_TABLES
from tests.support.dashboard import text_of
from tests.support.lived_in import a_morning, answered
from tests.support.payloads import bash
from tests.support.sessions_seen import a_session

EARLY = datetime.fromisoformat("2026-10-29T01:00:00+09:00").timestamp()


@pytest.fixture
def relay(relay):
    relay.env["TZ"] = "JST-9"
    relay.world.now = EARLY
    return relay


def tables(relay):
    found = relay.sql("SELECT name FROM sqlite_master WHERE type IN ('view', 'table')")
    return [row["name"] for row in found if row["name"] not in PRIVATE_TABLES]


def test_no_page_shows_seconds_since_1970(ui, relay, world):
    a_morning(world)
    a_session(world, "aaaa", "shop")
    world.fire(bash())
    paths = [f"/journal/{name}" for name in tables(relay)]
    for path in (*paths, "/journal/prompts/1", "/journal/prompts?_facet=ended"):
        assert not re.search(r"\b1\d{9}\.\d", text_of(ui.http.get(path).text)), path
    assert ui.rows("/journal/relay_log")[0][0] == "2026-10-29 01:00:10"
    sql = "SELECT min(opened) AS any_name, 1.5, json_array(min(opened), '<b>') FROM prompts"
    start = "2026-10-29 01:00:00"
    assert ui.rows("/journal", sql=sql) == [[start, "1.5", f'[{start},"<b>"]']]
    assert ui.http.get("/journal/prompts/1.json?_shape=array").json()[0]["opened"] == EARLY


def test_each_time_and_number_that_is_shown_finds_its_row(ui, relay, world):
    answered(world, bash(), 10)
    a_session(world, "aaaa", "shop")
    world.fire(bash())
    tried = set()
    for name in tables(relay):
        path = f"/journal/{name}"
        columns = re.findall(r'data-column="(.*?)"', ui.http.get(path).text)
        for row in ui.rows(path)[:1]:
            for column, text in zip(columns, row, strict=True):
                is_computed = relay.sql(
                    "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'view'", name
                )
                if text.startswith("2026-") or (is_computed and re.fullmatch(r"[\d.]+", text)):
                    assert row in ui.rows(path, **{column: text}), (name, column, text)
                    tried.add((name, column))
    assert {("asked_tools", "denied"), ("waiting", "deadline"), ("events", "time")} <= tried


def test_a_date_stands_for_the_whole_of_a_local_day(ui, world):
    answered(world, bash())
    world.now += 86_400
    answered(world, bash())
    for lookup, text, numbers in [
        ("exact", "2026-10-29", ["1"]),
        ("date", " 2026-10-30 ", ["2"]),
        ("exact", "2026-10-28", []),
        ("exact", "2026-10-29 01:00", ["1"]),
        ("not", "2026-10-29", ["2"]),
        ("in", "2026-10-28, 2026-10-30", ["2"]),
        ("notin", "2026-10-28, 2026-10-30", ["1"]),
        ("gt", "2026-10-29", ["2"]),
        ("gte", "2026-10-29", ["2", "1"]),
        ("lt", "2026-10-30", ["1"]),
        ("lte", "2026-10-30", ["2", "1"]),
        ("startswith", "2026-10-3", ["2"]),
        ("gt", str(EARLY + 100), ["2"]),
    ]:
        rows = ui.rows("/journal/prompts", tool="Bash", **{f"opened__{lookup}": text})
        assert [row[0] for row in rows] == numbers, (lookup, text)
    assert "For opened, give today" in ui.http.get("/journal/prompts?opened=soon").text


def test_a_filter_that_cannot_be_used_says_why_beside_its_form(ui, world):
    answered(world, bash())
    for name, text, cause in [
        ("waited__gt", "9" * 30, "For waited, give a number"),
        ("waited__gt", "²", "For waited, give a number"),
        ("tool__in", "[Bash", "For tool, give a number of up to 18 digits, or a list"),
        ("tool__in", "[[1]]", "For tool, give a number of up to 18 digits, or a list"),
        ("tool__is", "Bash", "For tool, choose a comparison"),
        ("tol", "Bash", "There is no column “tol”"),
    ]:
        page = ui.http.get("/journal/prompts", params={name: text}).text
        assert (cause in text_of(page), f'value="{text}"' in page) == (True, True), (name, text)
    said = ui.http.get("/journal/prompts.json?opened=soon").json()["human_description_en"]
    assert said.startswith("For opened, give today")
