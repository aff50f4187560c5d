"""Sessions in `status`, `log` and `sql`, with no desk running."""

import json
import re
import subprocess

from relay_fsm.adapters.system import processes
from relay_fsm.features.sessions.machines import (
    Change,
    Ordered,
    OrderMoved,
    SessionChanged,
    Step,
    Verb,
)
from tests.support.lived_in import SECRET
from tests.support.sessions_seen import a_session


def test_status_shows_what_the_client_shows_now(relay, world):
    assert json.loads(relay.cli("status", "--json").stdout)["sessions"] == []
    a_session(world, "aaaa", "shop", words="All **done**.")
    a_session(world, "bbbb", "blog", "busy")
    a_session(world, "cccc", "blog", "waiting")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        a_session(world, "dddd", "gone", process=processes.identify(client.pid))

    text = relay.cli("status").stdout.partition("Open:  nothing\n")[2]
    data = json.loads(relay.cli("status", "--json").stdout)

    assert re.sub(r"\d+ s$", "0 s", text, flags=re.MULTILINE).splitlines() == [
        "Sessions: 3",
        "  shop: idle for 60 min",
        "    “All **done**.”",
        "  blog-bbb: working for 0 s",
        "  blog-ccc: blocked for 0 s",
    ]
    assert list(data) == ["desk", "away", "prompts", "sessions"]
    assert data["sessions"][0] == {
        "name": "shop",
        "session": "aaaa",
        "state": "idle",
        "since": world.now,
        "words": "All **done**.",
        "agent": "",
    }


def test_a_sessions_words_and_name_are_safe_for_a_terminal(relay, world):
    a_session(world, "aaaa", "a\x1b[2J\nb", words=f"\x1b]0;x\x07 {SECRET}\nAway: on\u202e")
    assert relay.cli("status").stdout.splitlines()[-2:] == [
        "  a‹U+001B›[2J-b: idle for 60 min",
        "    “‹U+001B›]0;x‹U+0007› ‹hidden› Away: on‹U+202E›”",
    ]
    assert SECRET not in relay.cli("status", "--json").stdout
    assert relay.cli("log", "--events").stdout.endswith(" in a‹U+001B›[2J-b: opened\n")


def test_the_log_tells_a_sessions_story(relay, world):
    a_session(world, "6c1e0f2a-77", "shop", is_background=True)
    order = world.journal.append(None, Ordered(Verb.TELL, "6c1e0f2a-77"))
    for step in (Step.FETCHED, Step.TAKEN, Step.TOLD):
        world.journal.append(None, OrderMoved(order, step))
    for change in (Change.WOKEN, Change.STOP_ASKED, Change.IDLED, Change.CLOSED):
        world.journal.append(None, SessionChanged("6c1e0f2a-77", change))
    new = world.journal.append(None, Ordered(Verb.NEW))
    world.journal.append(None, OrderMoved(new, Step.FAILED))

    assert [line[29:] for line in relay.cli("log", "--events").stdout.splitlines()] == [
        "session 6c1e0f2a in shop: opened in the background",
        f"order {order}: /tell from the phone, for session 6c1e0f2a in shop",
        f"order {order}: queued",
        f"order {order}: taken by the session",
        f"order {order}: you were told how it ended",
        "session 6c1e0f2a in shop: took your words from the phone",
        "session 6c1e0f2a in shop: asked to stop",
        "session 6c1e0f2a in shop: idle",
        "session 6c1e0f2a in shop: closed",
        f"order {new}: /new from the phone",
        f"order {new}: failed",
    ]


def test_the_view_has_closed_sessions_too(relay, world):
    opened = world.now
    a_session(world, "aaaa", "shop", is_background=True)
    world.now += 5
    world.journal.append(None, SessionChanged("aaaa", Change.CLOSED))
    assert json.loads(relay.cli("sql", "--json", "SELECT * FROM sessions").stdout) == [
        {
            "session": "aaaa",
            "client": "claude_code",
            "project": "shop",
            "folder": "/projects/shop",
            "state": "closed",
            "since": opened + 5,
            "opened": opened,
            "background": 1,
            "machine": "",
        }
    ]
