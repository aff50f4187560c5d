"""`/new` and `/resume`, on a simulated clock."""

import pytest

from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Note, SessionError
from relay_fsm.ports import ChannelError


@pytest.fixture
def code(world, tmp_path_factory):
    root = tmp_path_factory.mktemp("user")
    for name in ("code/webshop/api", "code/My Notes", "work/webshop", "work/billing", "private"):
        (root / name).mkdir(parents=True)
    (root / "code/out").symlink_to(root / "private")
    world.settings["projects"] = (str(root / "code"), str(root / "work"))
    world.restart_desk()
    return root


@pytest.mark.parametrize("command", ["/new webshop fix it", "/resume webshop fix it"])
def test_nothing_starts_by_default(world, command):
    assert "`projects`" in world.say(command)[0]
    assert world.driver.calls == []


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("Billing", "work/billing"),
        ("my-notes", "code/My Notes"),
        ("code", "code"),
        ("work/webshop", "work/webshop"),
        ("webshop/api", "code/webshop/api"),
    ],
)
def test_a_session_starts_in_the_folder_that_is_named(world, code, name, folder):
    [receipt] = world.say(f"/new {name} /clear $(rm -rf) \n  and so on")
    assert world.driver.calls == [
        ("start", str(code / folder), Note("/clear $(rm -rf) \n  and so on"))
    ]
    assert (receipt[0], receipt.endswith("attach 1234")) == ("✓", True)


@pytest.mark.parametrize(
    "name",
    [
        "webshop",
        "private",
        "out",
        "out/",
        "../private",
        "code/../private",
        "/etc",
        "~/",
        "a" * 300 + "/b",
        "\ud800/b",
        "a\0/b",
    ],
)
def test_and_in_no_other(world, code, name):
    [refusal] = world.say(f"/new {name} fix it")
    assert ("`projects`" in refusal, "billing" in refusal, world.driver.calls) == (True, True, [])


@pytest.mark.parametrize("command", ["/new", "/new billing", "/resume billing", "/tell billing"])
def test_a_command_with_no_text_shows_how_it_goes(world, code, command):
    assert f"as in {command.split()[0]} webshop" in world.say(command)[0]


@pytest.mark.parametrize(
    ("error", "words"), [(SessionError("log in first."), "log in first."), (KeyError(), "desk.log")]
)
def test_a_failure_is_reported_in_words(world, code, error, words):
    world.driver.error = error
    [failure] = world.say("/new billing fix it")
    assert (failure[0], words in failure, world.chat[-1].rings) == ("⚠", True, True)


def test_a_start_that_a_crash_cut_short_is_not_repeated(world, code):
    world.sends_return = False
    world.say("/new billing fix it")
    world.jobs.pending[0].run()
    world.restart_desk()
    world.sends_return = True
    assert "the relay restarted" in world.wait(2)[0]
    assert len(world.driver.calls) == 1


def test_only_a_closed_session_in_a_listed_folder_is_resumed(world, code):
    for session, folder in [("one", "work/billing"), ("two", "private"), ("three", "work/webshop")]:
        world.open_session(session, str(code / folder))
    for session in ("one", "two"):
        store.close_session(world.journal, session)
    assert "Use /tell webshop" in world.say("/resume webshop go on")[0]
    [refusal] = world.say("/resume private go on")
    assert ("`projects`" in refusal, "billing: closed" in refusal) == (True, True)
    assert world.say("/resume billing go on")[0].startswith("✓ Resumed billing.")
    assert world.driver.calls == [("resume", "one", Note("go on"))]


def test_a_stopped_session_is_resumed_while_its_receipt_is_unconfirmed(world, code):
    world.open_session("one", str(code / "work/billing"), phase="working", is_background=True)
    world.channel.failure = ChannelError("Slow down.", name="RateLimit", retry_after=5)
    world.say("/stop billing")
    assert [order.is_over for order in store.untold(world.journal)] == [True]
    world.say("/resume billing go on")
    assert world.driver.calls == [("stop", "one"), ("resume", "one", Note("go on"))]


def test_a_name_is_not_taken_for_an_older_session_or_one_beside_a_new_one(world, code):
    folder = str(code / "work/billing")
    world.open_session("old", folder)
    store.close_session(world.journal, "old")
    world.open_session("new", folder)
    assert "billing-old: closed" in world.say("/resume billing go on and push")[0]
    world.sends_return = False
    world.say("/new billing fix it")
    world.say("/tell billing delete src first")
    world.sends_return = True
    assert any("a session is starting there" in text for text in world.wait(5))
    assert ([call[0] for call in world.driver.calls], world.driver.heard) == (["start"], [])
