"""Erased text is gone from the files' bytes, the WAL included."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.payloads import bash, result_of
from tests.support.signal import BOT, OWNER
from tests.support.waiting import wait_until

# Long enough for overflow pages.
COMMAND = "deploy-lighthouse " * 400


def deny(relay, phone):
    hook = relay.hook(bash(COMMAND))
    phone.say("my reason-harbour", quote=phone.wait_for_text("(5/5)").timestamp)
    assert hook.decision["behavior"] == "deny"
    relay.wait_for_row("SELECT 1 FROM prompts WHERE told != ''")


def has_text(relay):
    return any(word in relay.bytes_on_disk() for word in (b"lighthouse", b"harbour"))


def test_erase_clears_closed_prompts_and_keeps_open_ones(relay, phone):
    deny(relay, phone)
    waiting = relay.hook(bash("still-waiting"))
    prompt = phone.wait_for_text("still-waiting")
    assert has_text(relay)

    result = relay.cli("erase")

    assert result.stdout == "Prompts erased: 1. Kept until they close: 1.\n"
    assert not has_text(relay)
    phone.react(prompt.timestamp, "👍")
    assert waiting.decision == {"behavior": "allow"}


def test_erase_says_so_when_a_reader_keeps_the_text_alive(relay, phone):
    deny(relay, phone)
    with closing(sqlite3.connect(relay.home.journal, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM texts").fetchall()
        result = relay.cli("erase")
        assert (result.returncode, has_text(relay)) == (1, True)
        assert "another program is reading" in result.stderr
    assert (relay.cli("erase").returncode, has_text(relay)) == (0, False)


def test_with_no_days_text_goes_once_the_prompt_closes_and_evidence_still_counts(relay, phone):
    relay.configure(keep_text_days=0)
    deny(relay, phone)
    wait_until(lambda: not has_text(relay), "the text to go")
    relay.hook(result_of(bash(COMMAND)))
    phone.wait_for_text("the computer had already decided otherwise")
    relay.wait_for_row("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM texts)")


@pytest.mark.parametrize(("days", "is_kept"), [(6.9, True), (7.1, False)])
def test_text_is_kept_for_a_week(world, days, is_kept):
    hook = world.fire(bash("deploy-lighthouse"))
    world.react(hook.message)
    world.wait(days * 86_400)
    assert ("lighthouse" in world.stored()) is is_kept
    assert "you had already answered" in world.react(hook.message)[0]


def test_no_file_holds_a_number_and_no_log_holds_text(relay, phone):
    phone.fail_next_send("network")
    deny(relay, phone)
    phone.starts[0].log(f"WARN Helper - Failed for {OWNER.number}: deploy-lighthouse")
    wait_until(
        lambda: relay.home.daemon_log.exists() and "WARN" in relay.home.daemon_log.read_text(),
        "the log",
    )
    logs = relay.home.desk_log.read_text() + relay.home.daemon_log.read_text()
    assert "was not sent" in logs
    assert not any(word in logs for word in ("lighthouse", "harbour"))
    for identifier in (OWNER.number[1:], OWNER.uuid, BOT.number[1:]):
        assert identifier.encode() not in relay.bytes_on_disk()
