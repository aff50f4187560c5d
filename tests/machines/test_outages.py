"""The four promises while the link is broken, on a simulated clock and broker."""

import pytest

from relay_fsm.core.events import AWAY
from relay_fsm.desk.desk import QUIET_BEAT
from relay_fsm.features.machines import messages
from relay_fsm.features.machines.uplink import FIRST_WORD
from relay_fsm.journal import requests, switches
from relay_fsm.ports import ChannelError, Link
from tests.support import payloads as p
from tests.support.fleet import FakeWire

DOWN = ChannelError("Signal cannot be reached.", name="ConnectionRefusedError")


def test_a_prompt_that_ended_in_a_partition_is_in_the_history_but_never_shown(hub, box):
    hub.broker.cut_off = {"box"}
    box.fire(p.bash())
    hub.wait(3)
    box.fire(p.result_of(p.bash()))
    hub.broker.cut_off = set()
    assert hub.wait(30) == []
    outcomes = hub.journal.db.execute("SELECT outcome FROM history").fetchall()
    assert outcomes == [("answered at the Mac",)]


def test_nor_is_one_that_the_broker_kept(hub, box):
    hub.broker.stalled = {"hub"}
    box.fire(p.bash())
    hub.broker.cut_off = {"box"}
    box.fire(p.result_of(p.bash()))
    hub.wait(6)
    hub.broker.stalled = set()
    assert hub.wait(5) == []
    hub.broker.cut_off = set()
    assert hub.wait(30) == []


def test_nor_one_that_waited_for_the_channel(hub, box):
    hub.desk.hear(DOWN)
    box.fire(p.bash())
    hub.broker.cut_off = {"box"}
    box.fire(p.result_of(p.bash()))
    hub.wait(5)
    assert hub.hear(Link.CONNECTED) == []
    hub.broker.cut_off = set()
    assert not [text for text in hub.wait(30) if "wants to" in text]


def test_a_prompt_that_outlasts_a_partition_comes_once_it_heals(hub, box):
    hub.broker.cut_off = {"box"}
    hook = box.fire(p.bash())
    hub.wait(600)
    assert "The hub does not answer" in box.desk.health.trouble
    hub.broker.cut_off = set()
    assert (len(hub.wait(5)), box.desk.health.trouble) == (1, "")
    hub.react(hook.message)
    assert hook.decision == {"behavior": "allow"}


def test_a_silent_machine_is_reported_only_if_it_had_something_waiting(hub, box):
    hub.join("idle")
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"box", "idle"}
    [warning] = hub.wait(90)
    assert ("⚠ box has gone silent" in warning, hook.tag in warning) == (True, True)
    assert "box is out of reach" in hub.react(hook.message)[0]
    hub.broker.cut_off = set()
    [back] = hub.wait(5)
    assert (back.startswith("box is back"), hook.is_running) == (True, True)
    hub.react(hook.message)
    assert hook.decision == {"behavior": "allow"}


@pytest.mark.parametrize("trouble", ["cut_off", "stalled"])
def test_an_answer_is_never_applied_once_the_owner_has_been_warned(hub, box, trouble):
    hook = box.fire(p.bash())
    setattr(hub.broker, trouble, {"box"})
    hub.react(hook.message)
    assert "no word has come of whether it counted" in hub.wait(31)[-1]
    setattr(hub.broker, trouble, set())
    assert "Your answer did not arrive" in hub.wait(10)[-1]
    assert (hook.is_running, hook.output) == (False, None)


def test_an_answer_whose_receipt_was_cut_off_is_confirmed_later(hub, box):
    hook = box.fire(p.bash())
    hub.broker.stalled = {"hub"}
    hub.react(hook.message)
    assert hook.decision == {"behavior": "allow"}
    assert "no word has come" in hub.wait(60)[-1]
    hub.broker.stalled = set()
    assert "✓ Allowed" in hub.wait(10)[-1]


@pytest.mark.parametrize("killed", ["hub", "box", "broker"])
def test_an_answer_under_way_outlives_a_kill(hub, box, killed):
    hook = box.fire(p.bash())
    hub.broker.stalled = {"box"}
    hub.react(hook.message)
    hub.broker.stored.clear() if killed == "broker" else locals()[killed].restart_desk()
    hub.broker.stalled = set()
    [receipt] = hub.wait(20)
    assert ("✓ Allowed" in receipt, hook.decision) == (True, {"behavior": "allow"})


def test_an_answer_that_greets_a_new_hub_waits_for_the_machine(hub, box):
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"hub"}
    hub.wait(5)
    hub.restart_desk()
    hub.react(hook.message)
    hub.broker.cut_off = set()
    assert "✓ Allowed" in hub.wait(5)[0]


@pytest.mark.parametrize("down", ["hub", "channel"])
def test_hidden_dialogs_are_released_when_the_phone_is_out_of_reach(hub, box, down):
    sent, beside = box.fire(p.subagent_bash()), box.fire(p.bash())
    if down == "hub":
        hub.broker.cut_off = {"hub"}
    else:
        hub.desk.hear(DOWN)
    unsent = box.fire(p.subagent_bash(session_id="s2"))
    hub.wait(31)
    assert (unsent.is_running, sent.is_running) == (False, True)
    hub.wait(55)
    assert (sent.is_running, beside.is_running) == (False, True)
    assert not box.fire(p.subagent_bash(session_id="s3")).is_running
    hub.broker.cut_off = set()
    told = "\n".join(hub.hear(Link.CONNECTED) + hub.wait(10))
    assert "could not be sent here" in told
    assert "Replies were not getting through" in sent.said[-1].text


def test_a_notification_is_never_sent_late(hub, box):
    hub.broker.stalled = {"hub"}
    with box.journal.write() as writer:
        request = requests.make(writer, requests.NOTIFY, {"text": "Built", "project": "ci"})
    hub.wait(10)
    hub.broker.stalled = set()
    assert hub.wait(5) == []
    assert requests.outcome(box.journal, request) == (False, requests.NOT_DONE)


def test_a_new_container_ends_the_prompts_of_the_old(hub, box):
    hook = box.fire(p.bash())
    hub.machines.remove(box)
    hub.wait(1)
    new = hub.join("box")
    [ending] = hub.wait(15)
    assert ending.startswith(f"[{hook.tag}] The session stopped waiting")
    assert new.fire(p.bash()).said


def test_a_new_container_is_heard_in_time_at_its_desks_own_pace(hub, box):
    hub.machines.remove(box)
    new, deadline = hub.join("box"), hub.now + FIRST_WORD
    while new.desk.health.link not in ("up", "down"):
        hub.now += new.desk.step()
        hub.settle()
    assert (new.desk.health.link, new.desk.health.trouble) == ("up", "")
    assert new.desk.step() == QUIET_BEAT
    assert hub.now < deadline


def test_two_computers_with_one_code_are_told_of(hub, box):
    hook = box.fire(p.bash())
    twin = hub.join("box")
    hub.machines.reverse()  # so that it takes the other's messages
    assert "Two computers are using its code" in "".join(hub.wait(15))
    assert "Another computer has joined" in twin.desk.health.trouble
    assert hook.is_running


def test_a_removed_machines_prompts_end_at_once(hub, box):
    box.open_session()
    hook = box.fire(p.bash())
    hub.broker.names.remove("box")
    [ending] = hub.wait(1)
    assert "Its machine was removed. It waits at the computer." in ending
    assert "this had ended" in hub.react(hook.message)[0]
    assert hub.say("/sessions") == ["No session is open."]


def test_a_version_mismatch_is_named_at_both_ends(hub, monkeypatch):
    encode = messages.encode

    def as_another_version(envelope):
        return encode(envelope.model_copy(update={"protocol": 99, "version": "9.0.0"}))

    monkeypatch.setattr(messages, "encode", as_another_version)
    box = hub.join("box")
    hub.wait(60)
    [warning] = hub.messages
    assert warning.startswith("⚠ box: It has relay-fsm 9.0.0, which version")
    assert box.desk.health.trouble.startswith("The hub has relay-fsm 9.0.0")
    assert not box.fire(p.subagent_bash()).is_running


@pytest.mark.parametrize("jump", [5, 3600])
@pytest.mark.parametrize("whose", ["hub", "box"])
def test_a_clock_that_jumps_loses_no_prompt(hub, box, whose, jump):
    hook = box.fire(p.bash())
    hub.now += jump if whose == "hub" else 0
    box.skew += jump if whose == "box" else -jump
    assert hub.wait(15) == []
    hub.react(hook.message)
    assert hook.decision == {"behavior": "allow"}


def test_what_was_typed_in_a_break_does_not_undo_a_later_away(hub, box):
    hub.say("away")
    hub.broker.cut_off = {"box"}
    box.fire(p.recorded("UserPromptSubmit"))
    hub.wait(3600)
    hub.say("away")
    hub.broker.cut_off = set()
    hub.wait(10)
    assert (hub.journal.flag(AWAY), box.journal.flag(AWAY)) == (True, True)


@pytest.mark.parametrize(("delay", "is_muted"), [(0, False), (600, True)])
@pytest.mark.parametrize("was_away", [False, True])
def test_away_from_a_machine_ends_a_mute_only_at_once(hub, box, was_away, delay, is_muted):
    hub.say("away" if was_away else "back")
    hub.say("/mute")
    hub.broker.cut_off = {"box"}
    with box.journal.write() as writer:
        switches.set_away(writer, box.journal, True)
    hub.wait(delay)
    hub.broker.cut_off = set()
    hub.wait(10)
    for world in (hub, box):
        assert world.journal.flag(AWAY)
        assert (switches.muted_for(world.journal, world.clock()) > 0) is is_muted


def test_a_new_desk_waits_to_hear_whether_the_owner_is_away(hub, box):
    hub.broker.cut_off = {"box"}
    hub.say("away")
    box.restart_desk()
    box.computer.idle = 0
    hook = box.fire(p.subagent_bash())
    hub.broker.cut_off = set()
    hub.wait(1)
    assert hook.said


def test_a_broker_that_stays_down_is_told_of_once_and_is_in_the_status(hub, box, monkeypatch):
    monkeypatch.setattr(FakeWire, "trouble", "nats-server is missing.")
    hub.broker.cut_off = {"hub"}
    assert hub.wait(30) + hub.wait(7200) == [
        "⚠ No other machine can reach this chat. nats-server is missing."
    ]
    assert hub.say("status")[0].endswith("reach: box\nAway is off. ⚠ nats-server is missing.")


@pytest.mark.parametrize("interruption", ["sleep", "restart"])
def test_the_hub_remembers_that_a_machine_is_silent(hub, box, interruption):
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"box"}
    assert len(hub.wait(30)) == 1
    if interruption == "sleep":
        hub.now += 600
    else:
        hub.restart_desk()
    hub.settle()
    assert "box is out of reach" in hub.react(hook.message)[0]
    assert not [text for text in hub.wait(60) if "gone silent" in text]


def test_a_long_past_holds_up_no_prompt_and_raises_no_alarm(hub, box):
    hub.broker.cut_off = {"box"}
    for _ in range(150):
        box.fire(p.bash())
        box.fire(p.result_of(p.bash()), settle=False)
    hub.wait(30)
    hook = box.fire(p.bash("make"))
    hub.broker.cut_off = set()
    hub.wait(2)
    assert hub.messages == [hook.message.text]
    assert hub.wait(60) == []
    assert hub.journal.db.execute("SELECT count(*) FROM history").fetchall() == [(150,)]


def test_a_large_prompt_that_never_gets_through_is_given_up_on(hub, box):
    hub.broker.stalled = {"hub"}
    hook = box.fire(p.bash("x" * 300_000))
    hub.wait(45)
    assert (hook.prompt.outcome, sum(len(one[2]) > 300_000 for one in hub.broker.seen)) == (
        "send failed",
        1,
    )


@pytest.mark.parametrize("stopped", ["hub", "box"])
def test_stopping_either_desk_ends_the_prompt_at_both(hub, box, stopped):
    hook = box.fire(p.bash())
    locals()[stopped].desk.give_up("DeskStopped")
    hub.broker.cut_off = {stopped}
    [ending] = hub.wait(1)
    assert ("The relay stopped" in ending, hook.is_running) == (True, False)
