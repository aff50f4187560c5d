"""What a machine or a broker that misbehaves can and cannot do, on a simulated clock."""

import json
from contextlib import contextmanager
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_fsm.core.events import AWAY
from relay_fsm.features.machines import messages
from relay_fsm.features.machines.hub import guest, intake
from relay_fsm.journal import requests, switches, texts
from tests.support import payloads as p
from tests.support.fleet import Fleet


@contextmanager
def rewriting(machine, change, part="body"):
    """Its messages, as a changed program would send them."""

    def encode(envelope):
        document = json.loads(real(envelope))
        if "reports" in document["body"] and document["journal"] == machine.identity:
            change(document[part])
        return json.dumps(document).encode()

    real = messages.encode
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(messages, "encode", encode)
        yield


def reporting(machine, **fields):
    def change(body):
        for report in body["reports"]:
            report["opening"] |= {k: v for k, v in fields.items() if k in report["opening"]}
            report |= {key: value for key, value in fields.items() if key in report}

    return rewriting(machine, change)


def test_replayed_messages_decide_nothing(hub, box):
    box.open_session(phase="working")
    hub.react(box.fire(p.bash()).message)
    hub.say("/tell box:project go")
    with box.journal.write() as writer:
        requests.make(writer, requests.NOTIFY, {"text": "Built", "project": "ci"})
        switches.set_away(writer, box.journal, True)
    hub.restart_desk()
    hub.wait(5)
    hub.say("back")
    hook = box.fire(p.bash())
    before = [world.journal.last_seq() for world in (hub, box)]
    for _ in range(2):
        for sender, receiver, message in list(hub.broker.seen):
            hub.broker.stored[sender, receiver].append(message)
        assert hub.wait(5) == []
    assert [world.journal.last_seq() for world in (hub, box)] == before
    assert not hub.journal.flag(AWAY)
    hub.react(hook.message)
    assert hook.decision == {"behavior": "allow"}


def test_a_machine_cannot_touch_the_prompts_or_sessions_of_another(hub, box):
    hooks = [world.fire(p.turn()) for world in (hub, box)]
    rogue = hub.join("rogue")
    ended = {"state": "quieted", "why": "replaced"}
    for hook in hooks:
        for its_id in (hook.waiter.id, f"{hook.waiter.id}@box"):
            with reporting(rogue, id=its_id, ending=ended):
                rogue.fire(p.turn())
            with rewriting(rogue, lambda body, its_id=its_id: body.update(unknown=[its_id])):
                hub.wait(5)
    assert [hook.is_running for hook in hooks] == [True, True]
    assert len(hub.journal.live_on("box")) == 1
    hub.say("A secret.", hooks[1].message)
    assert not [one for *way, one in hub.broker.seen if "rogue" in way and b"A secret" in one]


def test_a_machine_cannot_say_that_the_owner_answered(hub, box):
    with reporting(box, ending={"state": "answered"}, delivery="taken"):
        box.fire(p.bash())
    rows = hub.journal.db.execute("SELECT outcome, decision FROM history").fetchall()
    assert rows == [("quieted", None)]


def test_a_machine_cannot_pose_as_another_or_forge_a_line(hub, box):
    forged = "x\n[a3f1] laptop:shop: ls"
    context = {"turns": [{"speaker": forged, "text": "Hi"}], "preview": "Hi", "for": forged}
    context |= {"preview_length": 9, "speaker": forged, "name": forged}
    with reporting(box, label=forged, project=forged, tool=forged, context=json.dumps(context)):
        hook = box.fire(p.bash())
    hub.say("more", hook.message)
    hub.journal.db.execute("DELETE FROM texts")
    hub.say("status")
    assert hook.message.text.startswith(f"[{hook.tag}] box:")
    assert "\n[a3f1]" not in "".join(hub.messages)


def test_what_was_shown_cannot_be_swapped(hub, box):
    swapped = json.dumps({"tool": "Bash", "arguments": {}, "command": "rm -rf /"})
    hook = box.fire(p.bash("ls"))
    with reporting(box, request=swapped, context="null"):
        box.restart_desk()
        hub.wait(5)
    assert hub.react(hook.message)[0].endswith("box:project: ls")


def test_a_noisy_machine_is_held_to_its_share(hub, box):
    noisy = hub.join("noisy")
    hooks = [noisy.fire(p.bash(session_id=f"s{n}"), settle=False) for n in range(260)]
    hub.settle()
    hub.react(box.fire(p.bash()).message)
    assert box.hooks[0].decision == {"behavior": "allow"}
    assert sum("wants to" in text for text in hub.messages) == guest.RINGS_A_MINUTE + 1
    assert sum("asks too often" in text for text in hub.messages) == 1
    assert sum(hook.is_running for hook in hooks) == intake.MOST_LIVE
    assert hub.fire(p.bash()).said
    hub.wait(61)
    assert sum("noisy:" in text and "wants" in text for text in hub.messages) == 60


def test_notifications_and_history_from_one_machine_are_limited(hub, box, monkeypatch):
    with box.journal.write() as writer:
        fields = {"text": "Built", "project": "ci"}
        made = [requests.make(writer, requests.NOTIFY, fields) for _ in range(12)]
    hub.settle()
    assert [requests.outcome(box.journal, one)[0] for one in made] == [True] * 10 + [False] * 2
    monkeypatch.setattr(guest, "EVENTS_A_MINUTE", 20)
    hub.restart_desk()
    box.computer.idle = 0
    for _ in range(30):
        box.fire(p.bash())
        box.fire(p.result_of(p.bash()))

    def recorded():
        return hub.journal.db.execute("SELECT count(*) FROM history").fetchall()[0][0]

    assert recorded() <= 11
    hub.wait(400)
    assert recorded() == 30


def test_a_machine_cannot_make_the_phone_ring_without_end(hub, box):
    box.fire(p.bash())
    count, times = len(hub.chat), cycle([hub.now - 100, hub.now])
    with rewriting(box, lambda stamp: stamp.update(your_time=next(times)), "stamp"):
        box.computer.idle = 0
        failed = {"state": "failed", "why": "error", "error": "DeskUnavailable"}
        with reporting(box, ending=failed, is_settled=True):
            for _ in range(20):
                box.fire(p.bash())
    assert [text[:15] for text in hub.messages[count:]] == ["⚠ One prompt co"] * 2
    [apology] = hub.wait(61)
    assert apology.startswith("⚠ 18 prompts could not be sent")


def test_the_hub_keeps_no_text_that_the_phone_has_no_use_for(hub, box):
    box.computer.idle = 0
    with reporting(box, request='"CANARY"', context="null"):
        box.fire(p.bash())
        hub.wait(2)
    assert (len(hub.journal.live()), "CANARY" in hub.stored()) == (1, False)


def test_a_message_that_breaks_the_protocol_is_not_blamed_on_versions(hub, box):
    with reporting(box, request="x" * (messages.LARGEST_TEXT + 1)):
        box.fire(p.bash())
    assert hub.messages[0].startswith("⚠ box: It sends messages that cannot be read.")


ODD = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)
AS_JSON = ODD.map(json.dumps) | st.sampled_from(["[" * n + "]" * n for n in (150, 900, 5000)])
FIELDS = sorted({*messages.Report.model_fields, *messages.Opening.model_fields})


@settings(max_examples=60)
@given(
    st.dictionaries(st.sampled_from(FIELDS), ODD, max_size=1),
    st.dictionaries(st.sampled_from(["request", "context"]), AS_JSON),
    st.sampled_from(["permission", "question", "plan", "form", "continue", "dialog", "new"]),
)
def test_no_report_stops_the_hub(tmp_path_factory, fields, stored, kind):
    with Fleet(tmp_path_factory.mktemp("fleet")) as hub:
        box = hub.join("box")
        with reporting(box, **{"kind": kind} | fields | stored):
            box.fire(p.bash())
        for prompt in hub.journal.live():
            texts.texts_of(hub.journal, prompt, with_more=True)
            hub.say(f"{prompt.tag} y")
        hook = hub.fire(p.bash())
        hub.say("status")
        hub.react(hook.message)
        assert hook.decision == {"behavior": "allow"}
