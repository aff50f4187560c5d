"""A joined machine's prompts, on a simulated clock and broker."""

import pytest

from relay_fsm.core.events import AWAY
from relay_fsm.features.machines.service import forget_hubs
from relay_fsm.journal import history, requests, switches, upkeep
from tests.support import payloads as p


def rows(world, sql):
    return world.journal.db.execute(sql).fetchall()


def notify(machine, text="Built"):
    with machine.journal.write() as writer:
        request = requests.make(writer, requests.NOTIFY, {"text": text, "project": "ci"})
    machine.settle()
    return request


@pytest.mark.parametrize("skew", [0, -86_400, 86_400])
def test_a_prompt_names_its_machine_and_is_answered_whatever_its_clock(hub, skew):
    box = hub.join("box", skew)
    hook = box.fire(p.bash())
    assert hook.message.text.startswith(f"[{hook.tag}] box:project wants to run a command")
    assert hub.react(hook.message) == [f"[{hook.tag}] ✓ Allowed.\nbox:project: rm -rf build"]
    assert hook.decision == {"behavior": "allow"}
    for world in (hub, box):
        assert [(line["tag"], line["outcome"]) for line in world.log()] == [(hook.tag, "answered")]
    assert rows(hub, "SELECT machine, client, decision FROM history") == [
        ("box", "claude_code", "allow")
    ]


def test_every_kind_is_answered(hub, box):
    question, plan = box.fire(p.questions()), box.fire(p.plan(session_id="s2"))
    form = box.fire(p.form({"name": {"type": "string"}}, ["name"], session_id="s3"))
    turn = box.fire(p.turn(session_id="s4"))
    hub.vote(question.polls[0], 1)
    hub.say("Add tests first.", plan.message)
    hub.say("name: Ada", form.message)
    hub.say("submit", form.message)
    hub.say("Now push it.", turn.message)
    assert question.decision["updatedInput"]["answers"] == {"Which database?": "SQLite"}
    assert "Add tests first." in plan.decision["message"]
    assert form.printed["content"] == {"name": "Ada"}
    assert "Now push it." in turn.output.wake


def test_more_shows_what_the_machine_knew(hub, box):
    hook = box.fire(p.turn("word " * 900 + "needle " + "word " * 900))
    assert "needle" not in hook.message.text
    assert "needle" in "".join(hub.say("more", hook.message))


def test_text_that_is_not_valid_unicode_crosses_the_link(hub, box):
    hook = box.fire(p.bash("echo \ud800"))
    assert "‹U+D800›" in hook.message.text
    hub.say("Not \udfff that.", hook.message)
    assert "Not \udfff that." in hook.decision["message"]


def test_plain_text_picks_among_no_machines_prompts(hub, box):
    hooks = [world.fire(p.bash()) for world in (hub, box, hub.join("ci"))]
    hub.wait(3)
    [hint] = hub.say("y")
    assert all(name in hint for name in ("] project:", "] box:project:", "] ci:project:"))
    hub.say(f"{hooks[1].tag} y")
    assert [hook.is_running for hook in hooks] == [True, False, True]


def test_the_receipt_waits_for_the_remote_hook(hub, box):
    hook = box.fire(p.bash())
    hook.is_suspended = True
    assert hub.react(hook.message) + hub.wait(5) == []
    hook.is_suspended = False
    assert "✓ Allowed" in hub.wait(1)[0]


def test_the_machines_journal_decides_the_race_with_its_dialog(hub, box):
    hook = box.fire(p.bash())
    hub.broker.cut_off = {"box"}
    box.fire(p.refusal_of(p.bash()))
    assert hub.react(hook.message) == []
    hub.broker.cut_off = set()
    [ending] = hub.wait(1)
    assert ("Your answer did not arrive" in ending, hook.output) == (True, None)


def test_an_answer_that_the_dialog_overruled_is_owned_up_to(hub, box):
    hook = box.fire(p.bash())
    hub.react(hook.message)
    box.fire(p.refusal_of(p.bash()))
    assert "Your answer did not count" in hook.said[-1].text


def test_the_first_word_of_a_prompt_that_leaves_at_once_has_its_text(hub, box):
    hook = box.fire(p.bash("echo CANARY"))
    first = next(said for *_, said in hub.broker.seen if hook.prompt.id.encode() in said)
    assert b"CANARY" in first


def test_each_machine_judges_presence_and_a_held_prompts_text_stays_there(hub, box):
    box.computer.idle = 0
    hook = box.fire(p.bash("echo CANARY"))
    assert hub.wait(30) == []
    assert "Blocked at the keyboard:\n• box:project: Bash" in hub.say("status")[0]
    box.fire(p.result_of(p.bash("echo CANARY")))
    assert not hook.is_running
    assert rows(hub, "SELECT machine, outcome FROM history") == [("box", "answered at the Mac")]
    assert not any(b"CANARY" in message for *_, message in hub.broker.seen)


def test_an_owner_who_leaves_a_dialog_on_a_machine_is_alerted_once(hub, box):
    box.computer.idle = 0
    assert not box.fire(p.subagent_bash()).is_running
    box.computer.idle = 1000
    assert hub.wait(60) == [
        "box:project (Explore subagent) needs you at the keyboard: rm -rf build"
    ]


def test_away_is_the_hubs_and_is_moved_from_anywhere(hub, box):
    ci = hub.join("ci")
    box.computer.idle = 0
    hook = box.fire(p.bash())
    hub.say("away")
    assert hook.said
    ci.fire(p.recorded("UserPromptSubmit"))
    assert [world.journal.flag(AWAY) for world in (hub, box, ci)] == [False] * 3
    hub.broker.cut_off = {"box"}
    with box.journal.write() as writer:
        switches.set_away(writer, box.journal, True)
    box.restart_desk()
    hub.broker.cut_off = set()
    hub.wait(5)
    assert [world.journal.flag(AWAY) for world in (hub, box, ci)] == [True] * 3


def test_mute_covers_every_machine(hub, box):
    hub.say("/mute 10m")
    held, hidden = box.fire(p.bash()), box.fire(p.subagent_bash())
    assert not hidden.is_running
    assert requests.outcome(box.journal, notify(box)) == (False, requests.MUTED)
    assert hub.wait(590) == []
    hub.wait(15)
    assert held.said


def test_dismissing_and_timing_out_reach_the_machine(hub, box):
    box.settings["wait"] = 60
    dismissed, forgotten = box.fire(p.bash()), box.fire(p.bash(session_id="s2"))
    hub.say("dismiss", dismissed.message)
    assert dismissed.prompt.why == "dismissed"
    [ending] = hub.wait(70)
    assert (forgotten.prompt.outcome, "Timed out" in ending) == ("timed out", True)
    assert not box.desk.is_busy


def test_words_for_a_replaced_turn_reach_the_one_that_is_still_held(hub, box):
    first = box.fire(p.turn())
    box.computer.idle = 0
    second = box.fire(p.turn("Done again."))
    hub.say("Now push it.", first.message)
    hub.wait(3)
    assert "Now push it." in second.output.wake


def test_what_a_chat_cannot_show_is_left_to_the_computer(hub, box):
    for size in (1_100_000, 4_000_000):
        assert box.fire(p.bash("x" * size)).prompt.why == "unsupported"


def test_a_notification_names_its_machine_and_is_confirmed(hub, box):
    assert requests.outcome(box.journal, notify(box)) == (True, None)
    assert hub.messages == ["[agent] 🤖 box:ci writes (this is not a prompt):\n│ Built"]


def test_both_journals_rebuild_to_what_they_were(hub, box):
    box.open_session()
    hub.react(box.fire(p.bash()).message)
    for world in (hub, box):
        before = world.stored()
        upkeep.rebuild(world.journal)
        assert world.stored() == before


def test_an_alert_is_not_kept_through_a_mute_for_an_owner_who_has_come_back(hub, box):
    box.computer.idle = 0
    box.fire(p.subagent_bash())
    hub.say("/mute")
    for idle in (1000, 0):
        box.computer.idle = idle
        hub.wait(30)
    assert len(hub.say("/unmute") + hub.wait(30)) == 1


def test_a_project_is_found_by_the_name_that_is_shown(hub, box):
    for world in (hub, box):
        hub.react(world.fire(p.bash()).message)

    def machines(project):
        found = history.page(hub.journal, history.Filter(project=project))
        return sorted(row.prompt.machine for row in found.rows)

    assert [machines(n) for n in ("project", "Box:Project", "ci:project")] == [
        ["", "box"],
        ["box"],
        [],
    ]


def test_what_happened_in_a_chat_of_its_own_stays_there_when_it_joins_again(hub, box):
    forget_hubs(box.journal)  # as a desk with a chat does
    hub.broker.cut_off = {"box"}
    box.fire(p.bash())
    box.fire(p.result_of(p.bash()))
    box.restart_desk()
    hub.broker.cut_off = set()
    hub.wait(5)
    box.fire(p.plan())
    assert rows(hub, "SELECT kind FROM prompts") == [("plan",)]
