"""Commands, however they are put, and the last line of a prompt."""

import pytest

from relay_fsm.core.commands import COMMANDS, Command, read
from relay_fsm.ports import ForeignMessage
from tests.support.payloads import bash, form, plan, question, questions, turn
from tests.support.world import World

KINDS = pytest.mark.parametrize("payload", [bash(), turn(), plan(), questions(), form()])


@KINDS
@pytest.mark.parametrize("text", ["Status?", "/status", "STATUS!", "status please", "/Status ?"])
@pytest.mark.parametrize("way", ["plain", "quote", "tag"])
def test_a_command_runs_however_it_is_sent(world, payload, text, way):
    hook = world.fire(payload)
    world.wait(3)
    quote = hook.message if way == "quote" else None
    assert world.say(f"{hook.tag} {text}" if way == "tag" else text, quote)[0].startswith(
        "Waiting:"
    )
    assert hook.is_running


@pytest.mark.parametrize("text", ["/more", "More?"])
def test_so_does_one_that_is_said_to_a_prompt(notes, text):
    hook = notes.fire(bash())
    notes.wait(3)
    assert "There is no more" in notes.say(text)[0]
    assert hook.is_running


@KINDS
@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("stauts", "/status"),
        ("/stats", "/status"),
        ("hlep", "/help"),
        ("dismis", "/dismiss"),
        ("/away now", "/away"),
        ("/mute until lunch", "/mute 45m"),
        ("/mute 0", "/mute 45m"),
        ("mute until tomorrow", "/mute 45m"),
        ("mute 1 week", "/mute 45m"),
        ("/mute 99999999999d", "/mute 45m"),
        ("away off", "/away"),
        ("show more", "/more"),
        ("/tel project run the tests again, and then tell me how they went", "/tell?"),
        ("/sotp project", "/stop?"),
        ("/session", "/sessions?"),
        ("/yes", "no command"),
    ],
)
def test_a_near_command_decides_nothing(world, payload, text, advice):
    hook = world.fire(payload)
    [notice] = world.say(text, hook.message)
    assert ("Not used" in notice, advice in notice, hook.is_running) == (True, True, True)
    assert not world.journal.flags("")


@pytest.mark.parametrize(
    "text",
    [
        "black",
        "start",
        "commit",
        "mute the logger",
        "help me with it",
        "back it up first",
        "/tmp/out is wrong",
    ],
)
def test_other_words_are_no_command(world, text):
    hook = world.fire(turn())
    world.say(text, hook.message)
    assert f"> {text}" in hook.output.wake


@pytest.mark.parametrize("label", ["Back", "Stats", "/tmp", "More"])
def test_an_option_that_looks_like_a_command_is_an_answer(world, label):
    hook = world.fire(questions(question("Which?", label, "Other")))
    world.say(label.lower(), hook.message)
    assert hook.decision["updatedInput"]["answers"] == {"Which?": label}


def test_a_note_that_looks_like_a_slip_is_left_alone(notes):
    assert notes.say("stats") == []
    assert "/status" in notes.say("/stats")[0]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("/mute", None),
        ("/mute 45", 2700),
        ("mute 2h", 7200),
        ("Mute for 90 minutes", 5400),
        ("/mute an hour", 3600),
        ("/mute 1h30", 5400),
        ("/mute 1 h 30 min", 5400),
        ("/mute 1,5h", 5400),
        ("/mute 1d", 86_400),
    ],
)
def test_mute_takes_a_duration(text, seconds):
    assert read(text, COMMANDS) == Command("mute", seconds)


def last_line(hook):
    return hook.message.text.splitlines()[-1]


def practise(world, times):
    for _ in range(times):
        world.react(world.fire(bash()).message)
        world.wait(10)


def test_the_how_to_line_goes_once_it_is_known_and_returns_when_it_may_be_forgotten(world):
    practise(world, 2)
    third = world.fire(bash("third"))
    assert "allows" in last_line(third)
    world.react(third.message)
    fourth, other_kind = world.fire(bash("fourth")), world.fire(plan())
    assert last_line(fourth) == "fourth"
    assert "👍" in last_line(other_kind)
    world.wait(15 * 86_400)
    assert "allows" in last_line(world.fire(bash()))


@pytest.mark.parametrize("times", [0, 3])
@pytest.mark.parametrize("before", ["nothing", "waiting", "unanswered", "voice", "unheard voices"])
def test_the_last_line_says_whether_plain_text_will_work(tmp_path, before, times):
    with World(tmp_path, hears_all=before != "unheard voices") as world:
        practise(world, times)
        if before in ("waiting", "unanswered"):
            world.fire(turn(session_id="other"))
            world.wait(3700 if before == "unanswered" else 1)
        if before == "voice":
            world.hear(ForeignMessage("theirs"))
        hook = world.fire(bash())
        world.wait(3)
        world.say("y")
        needs_a_name = last_line(hook).endswith(f"quote this message or start with {hook.tag}.")
        assert needs_a_name == hook.is_running == (before != "nothing")


def test_nor_is_plain_text_offered_just_ahead_of_another_prompt(world):
    world.say("/mute")
    hooks = [world.fire(bash()), world.fire(turn(session_id="other"))]
    world.say("/unmute")
    assert all("To type an answer" in last_line(hook) for hook in hooks)
