import json
import signal
import time

import pytest

from relay_fsm.core import events as e
from relay_fsm.journal.store import open_journal
from tests.support.lived_in import SECRET, a_morning, answered, running, uncounted
from tests.support.payloads import bash, form, plan, recorded
from tests.support.waiting import PATIENCE


def records(relay, *options):
    return [json.loads(line) for line in relay.cli("log", "--json", *options).stdout.splitlines()]


def test_every_ending_is_listed_sent_or_not(relay, world):
    a_morning(world)
    world.journal.append(None, e.Faulted("Stop", "KeyError"))
    lines = relay.cli("log").stdout.splitlines()
    assert [line[22:26] for line in lines[:-1]] == [hook.tag for hook in world.hooks]
    assert [line[29:] for line in lines] == [
        "Bash permission in project: answered (allow) after 10 s · rm -rf build",
        "Bash permission in project: answered (deny) after 20 s · rm -rf build",
        "Bash permission in project: answered (allow) after 90 s · rm -rf build",
        "WebFetch permission in shop: answered (allow) after 5 s · WebFetch https://example.com",
        "question in project: answered after 30 s · Which database?",
        "Bash permission in project: timed out after 5 min · make",
        "Bash permission in project: answered at the Mac, never sent",
        "Stop failed (KeyError)",
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-n", "2"], [5, 6]),
        (["-n", "0"], []),
        (["-n", "9" * 30], range(7)),
        (["--kind", "question"], [4]),
        (["--kind", "dialog"], []),
        (["--project", "Shop"], [3]),
        (["--session", "s2"], [3]),
        (["--outcome", "timed out"], [5]),
        (["--outcome", "answered", "--kind", "permission", "-n", "2"], [2, 3]),
        (["--since", "1d"], range(7)),
        (["--since", "2999-01-01"], []),
        (["--since", "Yesterday", "--until", "today"], range(7)),
        (["--until", "2h"], []),
        (["--verdict", "allow"], [0, 2, 3]),
        (["--verdict", "Denied"], [1]),
        (["--search", " RM -rf ", "--verdict", "approve", "-n", "1"], [2]),
        (["--search", "\udcff"], []),
    ],
)
def test_filters(relay, world, options, expected):
    a_morning(world)
    assert [r["tag"] for r in records(relay, *options)] == [world.hooks[i].tag for i in expected]


def test_since_lifts_the_limit(relay, world):
    answered(world, bash())
    world.now = time.time()
    for _ in range(21):
        answered(world, bash())
    assert (len(records(relay)), len(records(relay, "--since", "30m"))) == (20, 21)
    assert "such as 30m" in relay.cli("log", "--since", "lately").stderr


def test_a_subject_is_masked_and_on_one_line_until_it_is_erased(relay, world):
    answered(world, bash(f"curl -u {SECRET}\n\x1b[2J"))
    subject = "curl -u ‹hidden› ‹U+001B›[2J"
    assert relay.cli("log").stdout.endswith(f" s · {subject}\n")
    assert [record["subject"] for record in records(relay)] == [subject]
    relay.cli("erase")
    assert [record["subject"] for record in records(relay)] == [None]
    assert "while their text is kept" in relay.cli("log", "--search", "curl").stderr


def test_allow_is_any_yes_and_deny_any_no(relay, world):
    with_rule = recorded("PermissionRequest.Bash.rule")
    for payload, saying in [(with_rule, "always"), (plan(), "1"), (plan(), "2"), (plan(), "3")]:
        answered(world, payload, saying=saying)
    answered(world, form(), saying="n")

    def verdicts(word):
        return [(r["data"]["verdict"], r["decision"]) for r in records(relay, "--verdict", word)]

    assert verdicts("allow") == [(v, "allow") for v in ("always", "approve", "accept_edits")]
    assert verdicts("deny") == [("keep_planning", "deny"), ("decline", "deny")]
    assert verdicts("always") == [("always", "allow")]


def test_an_answer_that_did_not_count_has_no_verdict(relay, world):
    uncounted(world)
    assert records(relay, "--verdict", "allow") == records(relay, "--verdict", "deny") == []
    assert {(r["decision"], r["counted"]) for r in records(relay)} == {(None, False)}
    assert [", but the " in line for line in relay.cli("log").stdout.splitlines()] == [True] * 8


def test_following_a_verdict_waits_until_the_answer_counts(relay, world):
    first, late = answered(world, bash()), world.fire(bash()).prompt
    world.journal.append(late.id, e.Answered("allow"))
    with running(relay, "log", "--follow", "--verdict", "allow") as process:
        assert first.tag in process.stdout.readline()
        world.journal.append(late.id, e.Taken())
        assert late.tag in process.stdout.readline()


def test_events_lists_every_step_safely(relay, world):
    answered(world, bash(), CLAUDE_PROJECT_DIR="/a/b\x1b[2J\nc")
    world.say("away")
    types = [name for (name,) in world.journal.db.execute("SELECT type FROM events")]
    assert [record["type"] for record in records(relay, "--events", "-n", "99")] == types
    text = relay.cli("log", "--events", "-n", "99").stdout
    assert len(text.splitlines()) == len(types)
    assert "in b‹U+001B›[2J⏎c: opened" in text
    assert "away turned on" in text


def test_following_goes_on_even_into_a_new_journal(relay, world):
    first = answered(world, bash())
    with running(relay, "log", "--follow") as process:
        assert first.tag in process.stdout.readline()
        assert answered(world, bash()).tag in process.stdout.readline()
        world.journal.database.set_aside()
        with open_journal(relay.home) as fresh:
            fresh.append(None, e.Faulted("journal", "DamagedJournal"))
        assert "DamagedJournal" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=PATIENCE), process.returncode) == (("", ""), 0)
