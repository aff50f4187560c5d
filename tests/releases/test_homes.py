"""What each release stored opens, whole, in this one.

A release's folder holds a `home` that its own code wrote, on a simulated clock and with every type
of event, and in `log.jsonl` what its `log --events --json` printed of that. Neither is ever edited.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from relay_fsm import read_journal
from relay_fsm.migrations import VERSION
from tests.support.dashboard import Dashboard
from tests.support.lived_in import running
from tests.support.payloads import bash
from tests.support.relay import Relay
from tests.support.signal import FRIEND, SignalStandin

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/home"))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def relay(release, tmp_path):
    relay = Relay(tmp_path)
    shutil.copytree(release / "home", relay.home.root, dirs_exist_ok=True)
    relay.settings = json.loads(relay.home.config.read_bytes())
    yield relay
    relay.close()


def stored_by(release):
    """Every row of every table, as the release left it."""
    with closing(sqlite3.connect(f"file:{release}/home/journal.db?immutable=1", uri=True)) as db:
        db.row_factory = sqlite3.Row
        names = [
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        return {name: list(map(dict, db.execute(f"SELECT * FROM {name}"))) for name in names}


def holds(now, then):
    """Later versions may add rows at the end, and fields to each."""
    pairs = zip(now[: len(then)], then, strict=True)
    return all(new.items() >= old.items() for new, old in pairs)


def test_the_first_release_has_every_type_of_event():
    assert len({event["type"] for event in stored_by(RELEASES[0])["events"]}) == 28


def assert_migrated_whole(release, relay):
    assert relay.sql("PRAGMA user_version") == [{"user_version": VERSION}]
    assert relay.sql("SELECT * FROM sessions") == []
    for table, rows in stored_by(release).items():
        assert holds(relay.sql(f"SELECT * FROM {table}"), rows), table
    assert relay.home.relay_log.read_bytes() == (release / "home/relay.log").read_bytes()


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["status"], "npm publish"),
        (["status", "--json"], '"sessions": []'),
        (["log"], "answered (allow)"),
        (["log", "--events"], "left for the phone"),
        (["show"], "Timeline"),
        (["sql", "SELECT count(*) AS sessions FROM sessions"], "sessions"),
        (["bridge", "status"], FRIEND.number),
        (["rebuild"], "Replayed"),
    ],
    ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "",
)
def test_every_row_is_kept_whichever_command_comes_first(release, relay, command, printed):
    result = relay.cli(*command)
    assert result.returncode == 0, result.stderr
    assert printed in result.stdout
    assert_migrated_whole(release, relay)


def test_the_library_can_come_first(release, relay):
    assert len(list(read_journal(home=relay.home.root))) == len(stored_by(release)["events"])
    assert_migrated_whole(release, relay)


def test_the_dashboard_can_come_first(release, relay):
    with running(relay, "ui") as process, closing((ui := Dashboard(process)).http):
        page = ui.http.get(ui.link, follow_redirects=True).text
        assert ("npm publish" in page, "No session is open" in page) == (True, True)
        assert ui.http.get("/journal/sessions").status_code == 200
    assert_migrated_whole(release, relay)


def test_every_event_reads_as_it_did(release, relay):
    now = relay.cli("log", "--events", "--json", "-n", "9999").stdout
    then = (release / "log.jsonl").read_text()
    assert holds(*(list(map(json.loads, text.splitlines())) for text in (now, then)))


def test_text_and_the_bridges_key_are_still_there(relay):
    [edit] = relay.sql("SELECT tag FROM prompts WHERE tool = 'Edit'")
    assert "keep the naïve one ✋" in relay.cli("show", edit["tag"]).stdout
    status = json.loads(relay.cli("bridge", "status", "--json").stdout)
    assert status["has_key"]
    assert FRIEND.number in [sender["sender"] for sender in status["senders"]]


def test_the_desk_carries_on_where_it_stopped(release, relay, tmp_path):
    with SignalStandin("own") as phone:
        relay.configure(signal_cli=str(phone.program(tmp_path)))
        hook = relay.hook(bash("git push"))  # away was left on
        phone.wait_for_text("Timed out", "npm publish")
        phone.react(phone.wait_for_text("wants to run", "git push").timestamp, "👍")
        assert hook.decision == {"behavior": "allow"}
    assert relay.home.relay_log.read_bytes().startswith((release / "home/relay.log").read_bytes())
