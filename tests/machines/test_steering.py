"""The session commands for a joined machine, on a simulated clock and broker."""

import mimetypes
from pathlib import Path

import pytest

from relay_fsm.core.chat import File
from relay_fsm.features.sessions import store
from relay_fsm.features.sessions.driver import Note
from tests.support import payloads as p


@pytest.fixture(autouse=True)
def sessions(hub, box):
    for world in (hub, box):
        world.open_session(phase="working")
    hub.settle()


def heard(world):
    return [note.text for _, note in world.driver.heard]


def test_sessions_of_every_machine_are_listed(hub, box):
    box.driver.words["s1"] = "Half done."
    hub.wait(125)
    assert hub.say("/sessions") == [
        "project: working for 2 min\n\nbox:project: working for 2 min\n“Half done.”"
    ]
    assert "Half done" not in hub.stored()
    box.driver.phases["s1"] = "closed"
    hub.settle()
    assert "box" not in hub.say("/sessions")[0]


def test_words_reach_only_the_session_that_is_named_and_in_order(hub, box):
    assert hub.say("/tell Box:project first") == ["✓ box:project has your message."]
    for text in ("second", "third"):
        hub.say(f"/tell box:project {text}")
    hub.wait(10)
    assert (heard(box), heard(hub)) == (["first", "second", "third"], [])
    assert store.untold(box.journal) == store.untold(hub.journal) == []


def test_a_picture_is_saved_on_its_machine(hub, box):
    turn = box.fire(p.turn())
    hub.say("Look.", turn.message, has_attachment=True, files=(File("pixels", "image/png", 6),))
    [(_, note)] = box.driver.heard
    [path] = map(Path, note.files)
    assert (path.parent, path.suffix, path.read_bytes()) == (box.home.files, ".png", b"pixels")


def test_a_stop_denies_what_waits_and_holds_the_session(hub, box):
    hook = box.fire(p.bash())
    assert "🚫 Denied, as you stopped" in hub.say("/stop box:project")[0]
    assert (hook.prompt.why, store.is_stopped(box.journal, "s1")) == ("stopped", True)
    assert not store.is_stopped(hub.journal, "s1")
    assert hub.wait(11) == [
        "box:project is finishing what it had begun, and will start no other tool."
    ]
    assert hub.wait(1) == []


def test_a_session_is_started_stopped_and_resumed_in_its_machines_folders(hub, box, tmp_path):
    assert hub.say("/new box:shop Fix it.")[0].startswith("On box: Not started: sessions start")
    assert hub.say("/new bx:shop Fix it.")[0].endswith("These have joined: box")
    (folder := tmp_path / "code/shop").mkdir(parents=True)
    box.settings["projects"] = (str(folder.parent),)
    box.desk.reconfigure(box.config)
    assert hub.say("/new box:shop Fix it.")[0].startswith("✓ Started in box:shop")
    box.open_session("abc123", str(folder), "working", is_background=True)
    hub.settle()
    assert hub.say("/stop box:shop") == [
        "✓ box:shop has stopped. To take it up again: /resume box:shop-abc TEXT"
    ]
    assert hub.say("/resume box:shop-abc Go on.")[0].startswith("✓ Resumed box:shop")
    assert box.driver.calls == [
        ("start", str(folder), Note("Fix it.")),
        ("stop", "abc123"),
        ("resume", "abc123", Note("Go on.")),
    ]
    assert hub.driver.calls == []


def test_a_closed_session_outside_its_machines_folders_is_not_resumed(hub, box):
    box.driver.phases["s1"] = "closed"
    hub.settle()
    assert "`projects`" in hub.say("/resume box:project Go on.")[0]
    assert box.driver.calls == []


def test_a_silent_machine_is_said_to_be_out_of_reach_and_its_sessions_come_back(hub, box):
    hub.broker.cut_off = {"box"}
    hub.wait(30)
    for command in ("/tell box:project go", "/stop box:project", "/new box:shop go"):
        assert hub.say(command) == ["Not used: box is out of reach. Send it again once it is back."]
    hub.broker.cut_off = set()
    hub.wait(5)
    assert hub.say("/tell box:project go") == ["✓ box:project has your message."]


@pytest.mark.parametrize("fault", ["partition", "lost"])
def test_an_order_whose_fate_is_unknown_is_said_to_be_and_never_comes_late(hub, box, fault):
    hub.broker.stalled = {"box"}
    assert hub.say("/tell box:project go") == []
    if fault == "lost":
        hub.broker.stored.clear()
        hub.broker.stalled = set()
    [warning] = hub.wait(60)
    assert warning == "⚠ The link to box broke, so your /tell may or may not have been done."
    hub.broker.stalled = set()
    assert (hub.wait(60), heard(box)) == ([], [])


@pytest.mark.parametrize("killed", ["hub", "box"])
def test_an_order_that_has_arrived_outlives_a_kill_and_happens_once(hub, box, killed):
    box.driver.deaf = {"s1"}
    hub.say("/tell box:project go")
    locals()[killed].restart_desk()
    box.driver.deaf = set()
    assert (hub.wait(15), heard(box)) == (["✓ box:project has your message."], ["go"])


def test_a_stop_that_its_machine_never_heard_claims_nothing_and_denies_nothing(hub, box):
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"box"}
    assert hub.say("/stop box:project") + hub.wait(15) == []
    assert "your /stop may or may not have been done" in "".join(hub.wait(15))
    hub.broker.cut_off = set()
    hub.wait(10)
    assert (hook.is_running, store.is_stopped(box.journal, "s1")) == (True, False)


def test_a_stop_overtakes_an_answer_that_has_yet_to_leave(hub, box):
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"hub"}
    hub.react(hook.message)
    hub.say("/stop box:project")
    hub.broker.cut_off = set()
    assert "Your answer did not arrive" in hub.wait(1)[0]
    assert (hook.output, hook.prompt.why) == (None, "stopped")


def test_a_file_with_an_odd_ending_arrives_without_one(hub, box, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_extension", lambda _: ".~")
    files = (File("old", "application/x-trash", 3),)
    hub.say("/tell box:project Look.", has_attachment=True, files=files)
    [(_, note)] = box.driver.heard
    assert [(Path(path).suffix, Path(path).read_bytes()) for path in note.files] == [("", b"old")]
