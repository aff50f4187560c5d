"""The paged query and the listing, against plain reading of everything."""

import itertools
import time

import pytest

from relay_fsm.core import events as e
from relay_fsm.core import explain
from relay_fsm.journal import listing, upkeep
from relay_fsm.journal.history import Filter, page
from relay_fsm.journal.listing import Listing
from relay_fsm.journal.store import open_journal
from relay_fsm.journal.texts import subject_of
from tests.benchmarks.history import RARE_PROJECT, write_events
from tests.support.lived_in import SECRET, answered
from tests.support.payloads import bash, plan, turn
from tests.support.relay import Relay

DAY_AGO = time.time() - 86_400
FILTERS = [
    Filter(),
    Filter(since=DAY_AGO),
    Filter(until=DAY_AGO, kind="plan"),
    Filter(since=DAY_AGO - 86_400, until=DAY_AGO),
    Filter(project=RARE_PROJECT),
    Filter(project="SHOP", kind="permission", verdict="deny"),
    Filter(session="0000"),
    Filter(verdict="allow"),
    Filter(verdict="always", since=DAY_AGO),
    Filter(outcome="error"),
    Filter(outcome="timed out"),
    Filter(search="GIT push", verdict="allow"),
]


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    with open_journal(Relay(tmp_path_factory.mktemp("long")).home) as journal:
        write_events(journal, 6000)
        upkeep.rebuild(journal)
        yield journal


def is_wanted(journal, wanted, entry):
    if not (wanted.since or 0) <= entry.time < (wanted.until or entry.time + 1):
        return False
    if (prompt := journal.prompt(entry.prompt)) is None:
        outcome = "error" if isinstance(entry.event, e.Faulted) else None
        return wanted._replace(since=None, until=None) in (Filter(), Filter(outcome=outcome))
    return (
        wanted.kind in (None, prompt.kind)
        and wanted.outcome in (None, prompt.outcome)
        and wanted.verdict in (None, explain.counted(prompt), explain.decision(prompt))
        and (wanted.project or prompt.project).lower() == prompt.project.lower()
        and prompt.session.startswith(wanted.session or "")
        and (not wanted.search or wanted.search.lower() in subject_of(journal, prompt).lower())
    )


def all_pages(journal, wanted, size):
    found = page(journal, wanted, size)
    yield from found.rows
    while found.older:
        found = page(journal, wanted, size, found.older)
        assert found.rows
        yield from found.rows


@pytest.mark.parametrize("wanted", FILTERS)
def test_pages_hold_each_match_once_and_newest_first(journal, wanted):
    endings = [entry for entry in journal.entries() if isinstance(entry.event, e.Ending)]
    expected = [journal.prompt(x.prompt) for x in endings[::-1] if is_wanted(journal, wanted, x)]
    assert expected or wanted.outcome == "error"
    assert [row.prompt for row in all_pages(journal, wanted, 7)] == expected


@pytest.mark.parametrize("every_event", [False, True])
@pytest.mark.parametrize("wanted", FILTERS)
def test_the_listing_has_the_last_matches(journal, wanted, every_event, monkeypatch):
    monkeypatch.setattr(listing, "_FEW", 100)  # so that some filters are common and others rare
    expected = [
        entry
        for entry in journal.entries()
        if every_event or isinstance(entry.event, e.Ending | e.Faulted)
        if is_wanted(journal, wanted, entry)
    ]
    assert expected
    for most in (3, 9999):
        lines = Listing(journal, wanted, every_event).last(most, journal.last_seq())
        assert [line.entry for line in lines] == expected[-most:]


def test_any_filters_go_together(journal):
    prompt = page(journal, Filter(verdict="deny", kind="permission")).rows[0].prompt
    values = {"verdict": "deny", "until": prompt.ended + 1, "since": prompt.ended}
    values |= {name: getattr(prompt, name) for name in ("kind", "project", "session", "outcome")}
    for names in itertools.combinations(values, 3):
        wanted = Filter(**{name: values[name] for name in names})
        assert prompt in [row.prompt for row in page(journal, wanted, 999).rows]


def test_what_is_unknown_matches_nothing(journal):
    assert page(journal, Filter(verdict="x'"), 5) == page(journal, Filter(), 5, "x") == ([], None)


def test_prompts_that_ended_at_once_are_paged_apart(world):
    hooks = [world.fire(bash(session_id=name)) for name in "abcde"]
    with world.journal.write() as writer:
        for hook in hooks:
            writer.append(hook.prompt.id, e.TimedOut())
    tags = [row.prompt.tag for row in all_pages(world.journal, Filter(), 2)]
    assert tags == [hook.tag for hook in reversed(hooks)]


@pytest.mark.parametrize(
    "payload",
    [
        bash(f"curl -u {SECRET} 100%_'\"\\x\r\x08\x0c\x7f"),
        bash("echo   Straße\n\tÉTÉ ΟΔΟΣ \u212aelvin \ufb01le"),
        bash("echo a\u200bb 日本語"),
        bash("echo \U000e0001"),
        turn("# un**bold**ed co`de`d — yes"),
        turn(""),
    ],
)
def test_every_part_of_a_subject_is_found(world, payload):
    hook = answered(world, payload)
    subject = subject_of(world.journal, hook.prompt)
    parts = {subject[a : a + n].upper() for a in range(len(subject)) for n in (1, 4, 7, 60)}
    assert len(parts) > 10
    assert [part for part in parts if not page(world.journal, Filter(search=part)).rows] == []


def test_a_plan_with_no_title_is_found(world):
    payload = plan()
    payload["tool_input"]["plan"] = ""
    answered(world, payload, saying="1")
    assert [row.subject for row in page(world.journal, Filter(search="plan")).rows] == ["a plan"]


@pytest.mark.parametrize("word", [SECRET, "ghp_", "A1b2", "c_rl", "c%l", "%", "command", "beyond"])
def test_nothing_but_the_subject_as_shown_is_found(world, word):
    answered(world, bash(f"curl -u {SECRET} {'x ' * 80}beyond"))
    assert page(world.journal, Filter(search="curl")).rows
    assert page(world.journal, Filter(search=word)).rows == []
