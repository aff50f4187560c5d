"""When a prompt goes to the phone, and when it comes back."""

import pytest

from relay_fsm.core.prompt import LONGEST_WAIT
from tests.support.payloads import bash, form, recorded, result_of, subagent_bash, turn

HEADLESS = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}
BACKGROUND = {"CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_CODE_ENTRYPOINT": "cli"}
ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}  # which an older `claude -p` inherits


@pytest.fixture
def here(world):
    world.computer.idle = 0
    return world


def test_an_owner_at_the_computer_never_notices_the_relay(here):
    request = bash()
    hooks = [here.fire(request), here.fire(subagent_bash()), here.fire(form())]
    here.wait(30)
    here.fire(result_of(request))
    hooks.append(here.fire(turn()))
    here.wait(400)
    assert not any(hook.is_running or hook.output for hook in hooks)
    assert (here.chat, here.log()) == ([], [])


def test_a_held_prompt_is_sent_when_the_owner_leaves(here):
    hook = here.fire(bash())
    here.wait(30)
    here.computer.idle = 59
    assert here.wait(2) == []
    here.computer.idle = 60
    assert len(here.wait(1)) == 1
    here.wait(7)
    here.react(hook.message)
    assert here.log()[0]["waited"] == 7


@pytest.mark.parametrize("idle", [0, None])
@pytest.mark.parametrize(
    ("payload", "environ"), [(subagent_bash(), {}), (form(), {}), (bash(), HEADLESS)]
)
def test_a_prompt_that_blocks_is_released_at_once(world, idle, payload, environ):
    world.computer.idle = idle
    hook = world.fire(payload, **environ)
    assert (hook.is_running, hook.output, hook.prompt.outcome) == (False, None, "back at the Mac")


def test_an_old_reading_does_not_hold_a_dialog_back(world):
    world.fire(bash())
    world.now += 0.1
    world.computer.idle = 0
    assert not world.fire(subagent_bash()).prompt.is_shown


@pytest.mark.parametrize("payload", [subagent_bash(), form()])
def test_input_at_the_computer_hands_back_a_prompt_that_hides_its_dialog(world, payload):
    hook = world.fire(payload)
    world.computer.idle = 0
    [notice] = world.wait(1)
    assert notice.startswith(f"[{hook.tag}] You are back at the computer.")
    assert (hook.is_running, hook.output) == (False, None)
    assert all(poll.retired for poll in hook.polls)


@pytest.mark.parametrize(("payload", "environ"), [(turn(), {}), (bash(), HEADLESS)])
def test_a_prompt_with_no_dialog_is_not_handed_back(world, payload, environ):
    hook = world.fire(payload, **environ)
    world.computer.idle = 0
    world.wait(10)
    assert hook.is_running


def test_a_reader_that_stops_working_hands_nothing_back(world):
    hook = world.fire(subagent_bash())
    world.computer.idle = None
    world.wait(10)
    assert hook.is_running


@pytest.mark.parametrize(
    ("idle", "setting", "sent_after"),
    [(None, None, 20), (None, 5, 5), (0, 45, 45), (0, None, None), (None, LONGEST_WAIT, None)],
)
def test_escalation(world, idle, setting, sent_after):
    world.computer.idle = idle
    world.settings["escalation_seconds"] = setting
    hook = world.fire(bash())
    world.wait(100)
    prompt = hook.prompt
    assert (prompt.sent and prompt.sent - prompt.opened) == sent_after
    assert hook.is_running, "what escalation sent is not handed back"


def test_a_held_prompt_times_out_unannounced(here):
    hook = here.fire(bash())
    here.wait(LONGEST_WAIT)
    assert (hook.prompt.outcome, here.chat, here.log()) == ("timed out", [], [])


@pytest.mark.parametrize(("leaves_after", "is_sent"), [(290, True), (301, False)])
def test_a_finished_turn_is_held_for_a_while(here, leaves_after, is_sent):
    here.fire(turn())
    here.wait(leaves_after)
    here.computer.idle = 100
    assert bool(here.wait(2)) is is_sent


def test_the_switch_overrules_the_keyboard_until_back(here):
    held = here.fire(bash())
    here.say("away")
    hook = here.fire(subagent_bash())
    here.wait(10)
    assert (held.prompt.state, hook.prompt.state) == ("sent", "sent")
    here.say("back")
    here.wait(1)
    assert (held.prompt.state, hook.prompt.outcome) == ("sent", "back at the Mac")


@pytest.mark.parametrize(
    ("name", "environ", "stays_on"),
    [
        ("UserPromptSubmit", {}, False),
        ("UserPromptSubmit", BACKGROUND, False),
        ("UserPromptSubmit", HEADLESS, True),
        ("UserPromptSubmit", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", **ATTENDED}, True),
        ("UserPromptSubmit.rewake", {}, True),
        ("UserPromptSubmit.task_notification", {}, True),
    ],
)
def test_only_typing_turns_the_switch_off(world, name, environ, stays_on):
    world.say("away")
    world.fire(recorded(name, session_id="any"), **environ)
    assert world.journal.flag("away") is stays_on
    assert (world.home.run / "away").exists() is stays_on


def test_a_released_prompt_gives_one_alert_when_the_owner_leaves(here):
    here.fire(subagent_bash("make deploy"))
    here.wait(60)
    here.computer.idle = 100
    assert here.wait(60) == ["project (Explore subagent) needs you at the keyboard: make deploy"]
    here.restart_desk()
    assert here.wait(60) == []
    assert here.react(here.chat[0]) == []


@pytest.mark.parametrize("evidence", ["result", "no dialog", "dead client"])
def test_a_settled_prompt_gives_no_alert(here, evidence):
    here.fire(subagent_bash(), CLAUDE_PID="7")
    if evidence == "result":
        here.fire(result_of(subagent_bash()))
    here.computer.dialog = evidence != "no dialog"
    here.computer.dead = {7} if evidence == "dead client" else set()
    here.computer.idle = 100
    assert here.wait(60) == []


def test_without_listening_an_idle_session_gives_one_alert(world):
    world.settings["stop_hook_enabled"] = False
    assert world.fire(turn()) is None
    for _ in range(2):
        world.fire(recorded("Notification.idle_prompt"))
        world.wait(10)
    assert world.messages == ["project has finished, and waits at the keyboard."]
    assert world.log() == []
