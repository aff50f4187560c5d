"""Seeing, telling and stopping sessions, on a simulated clock."""

import pytest

from relay_fsm.core.chat import File, Flaw
from relay_fsm.desk.notices import NOTICE_LIFE
from relay_fsm.features.sessions import store
from relay_fsm.journal import upkeep
from relay_fsm.ports import ChannelError, ForeignMessage
from tests.support.lived_in import SECRET
from tests.support.payloads import bash, question, questions, turn
from tests.support.world import World

PICTURE = {"has_attachment": True, "files": (File("pixels", "image/png", 6),)}


@pytest.fixture
def world(tmp_path):
    with World(tmp_path, takes_files=True) as world:
        world.open_session()
        yield world


def heard(world):
    return [note.text for _, note in world.driver.heard]


def test_sessions_are_listed_with_what_they_do_and_last_said(world):
    world.open_session("abc123", "/home/user/web shop", "working")
    world.open_session("abc456", "/srv/web shop", "blocked")
    world.driver.words = {"s1": f"All **done**.\nThe token is {SECRET}"}
    world.wait(125)
    [listing] = world.say("/sessions")
    assert sorted(listing.split("\n\n")) == [
        "project: idle for 2 min\n“All **done**. The token is ‹hidden›”",
        "web-shop-abc1: working for 2 min",
        "web-shop-abc4: blocked for 2 min",
    ]
    world.driver.phases["abc456"] = "closed"
    assert "web-shop: working" in world.say("/Sessions?")[0]
    assert world.say("/tell web-shop-abc1 go") == ["✓ web-shop has your message."]
    rows = world.journal.db.execute("SELECT session, state FROM sessions ORDER BY 1").fetchall()
    assert rows == [("abc123", "working"), ("abc456", "closed"), ("s1", "idle")]


@pytest.mark.parametrize("text", ["sessions", "tell project hello there", "stop project"])
def test_a_note_is_no_command(notes, text):
    notes.open_session(phase="working")
    notes.settle()
    before = notes.stored()
    assert (notes.say(text), notes.stored()) == ([], before)


@pytest.mark.parametrize("phase", ["idle", "working", "blocked", None])
def test_words_reach_a_session_in_order_and_settle_no_prompt(world, phase):
    world.driver.phases["s1"] = phase
    hook = world.fire(bash())
    for text in ("y", "second\nline", "third"):
        world.say(f"/tell Project: {text}", quote=hook.message)
    world.wait(5)
    assert (heard(world), hook.is_running) == (["y", "second\nline", "third"], True)
    assert [shown.rings for shown in world.chat if "has your" in shown.text] == [False] * 3


def test_the_receipt_waits_for_the_session_and_a_deaf_one_is_reported(world):
    world.driver.deaf = {"s1"}
    assert world.say("/tell project run the tests") == []
    [failure] = world.wait(30)
    assert (failure.startswith("⚠ Not passed on to project"), world.chat[-1].rings) == (True, True)
    world.driver.deaf = set()
    assert (world.wait(30), heard(world)) == ([], [])


def test_a_receipt_comes_once_however_long_its_send_takes(world):
    world.sends_return = False
    world.say("/tell project go")
    world.wait(2 * NOTICE_LIFE)
    world.sends_return = True
    world.wait(5)
    assert world.messages == ["✓ project has your message."]


def test_a_new_desk_finishes_an_order_unless_it_is_long_overdue(world):
    world.driver.deaf = {"s1"}
    world.say("/tell project first")
    world.now += 200
    world.restart_desk()
    world.say("/tell project second")
    world.now += 200
    world.driver.deaf = set()
    world.restart_desk()
    overdue, receipt = world.wait(5)
    assert ("five minutes" in overdue, receipt[0], heard(world)) == (True, "✓", ["second"])


@pytest.mark.parametrize("command", ["/tell project run it", "/stop project"])
def test_a_command_that_is_old_repeated_or_edited_does_nothing(world, command):
    world.driver.phases["s1"] = "working"
    for how in ({"ago": 301}, {"queued": 301}, {"flaw": Flaw.EDITED}):
        assert len(world.say(command, **how)) == 1
    assert "ordered" not in world.stored()
    reply = world.reply(command)
    world.hear(reply)
    world.restart_desk()
    world.hear(reply)
    assert world.stored().count("'ordered'") == 1


@pytest.mark.parametrize(
    "command", ["/tell shop hello there", "/tell project hi", "/stop project", "/stop"]
)
def test_an_unknown_or_ambiguous_name_gets_the_list(world, command):
    world.open_session("s2", phase="working")
    [notice] = world.say(command)
    assert ("project-s1: idle" in notice, "project-s2: working" in notice) == (True, True)
    assert "ordered" not in world.stored()


@pytest.mark.parametrize(
    ("fields", "why"), [({}, "`stop_hook_enabled`"), ({"is_headless": True}, "a script")]
)
def test_a_session_that_does_not_listen_is_not_told(world, fields, why):
    world.open_session(listens=False, **fields)
    assert why in world.say("/tell project run it")[0]


@pytest.mark.parametrize("how", ["quote", "tag", "plain"])
def test_a_second_reply_to_a_turn_follows_the_first(world, how):
    hook = world.fire(turn())
    world.wait(10)
    world.say("run the migration", quote=hook.message)
    text = f"{hook.tag} on staging" if how == "tag" else "on staging"
    assert world.say(text, hook.message if how == "quote" else None) == []
    assert world.wait(6) == [f"[{hook.tag}] ✓ project has your message."]
    world.say("and then tell me", quote=world.chat[-1])
    world.wait(3)
    assert heard(world) == ["on staging", "and then tell me"]


@pytest.mark.parametrize("doubt", ["notes", "another voice", "another prompt"])
def test_but_not_plain_text_that_may_be_for_something_else(tmp_path, doubt):
    with World(tmp_path, holds_notes=doubt == "notes") as world:
        world.open_session()
        hook = world.fire(turn())
        world.wait(10)
        world.say("run the migration", quote=hook.message)
        if doubt == "another voice":
            world.hear(ForeignMessage("theirs"))
        if doubt == "another prompt":
            world.react(world.fire(bash(session_id="s2")).message)
        assert "Not used" in world.say("locker code 4711")[0]
        world.wait(10)
        assert (heard(world), "4711" in world.stored()) == ([], False)


@pytest.mark.parametrize("limits", [False, True])
@pytest.mark.parametrize("text", ["now add tests", "yes"])
def test_a_late_reply_works_unless_the_user_set_listen(world, limits, text):
    world.open_session(limits_replies=limits)
    hook = world.fire(turn())
    world.wait(20_000)
    [response] = world.say(text, quote=hook.message)
    assert (heard(world), "Not used" in response) == ([] if limits else [text], limits)


@pytest.mark.parametrize("since", ["a later turn", "an answer", "work", "nothing but its ending"])
def test_a_late_yes_goes_only_to_the_question_that_it_answers(world, since):
    hook = world.fire(turn("Shall I push?"))
    if since == "an answer":
        world.say("not yet, add tests", quote=hook.message)
    world.wait(4000)
    if since == "a later turn":
        world.fire(turn("Shall I drop the table?"))
        world.wait(4000)
    world.driver.phases["s1"] = "working" if since == "work" else "idle"
    quoted = hook.said[-1 if since == "nothing but its ending" else 0]
    assert "Not used" in world.say("ok", quote=quoted)[0]
    assert heard(world) == []


@pytest.mark.parametrize("way", ["name", "quote", "slash and quote"])
def test_a_stop_denies_what_is_open_and_is_confirmed_when_the_session_rests(world, way):
    world.driver.phases["s1"] = "blocked"
    hook, other = world.fire(bash()), world.fire(bash(session_id="s2"))
    text = {"name": "/stop project", "quote": "Stop!", "slash and quote": "/stop"}[way]
    [ending] = world.say(text, None if way == "name" else hook.message)
    assert ending.startswith(f"[{hook.tag}] 🚫 Denied, as you stopped the session.")
    assert (hook.prompt.why, other.is_running) == ("stopped", True)
    assert store.stop_marker(world.home, "s1").exists()

    world.driver.phases["s1"] = "working"
    assert world.wait(600) == [
        "project is finishing what it had begun, and will start no other tool."
    ]
    world.driver.phases["s1"] = "idle"
    assert world.wait(2) == ["✓ project has stopped. It waits for your next words."]
    world.driver.phases["s1"] = "working"  # as on a subagent's notice
    world.wait(10)
    assert store.is_stopped(world.journal, "s1")


@pytest.mark.parametrize("by", ["tell", "turn", "typing"])
def test_the_owners_next_words_lift_a_stop(world, by):
    hook = world.fire(turn())
    world.driver.phases["s1"] = "working"
    world.say("/stop project")
    if by != "typing":
        world.say("/tell project try again" if by == "tell" else "try again", quote=hook.message)
    world.wait(60)
    assert heard(world) == [], "or the turn that is being stopped would carry on"
    world.driver.phases["s1"] = "idle"
    world.wait(2)
    if by == "typing":
        store.note_typing(world.journal, "s1")
    world.wait(2)
    assert heard(world) == ([] if by == "typing" else ["try again"])
    assert not store.is_stopped(world.journal, "s1")
    assert not store.stop_marker(world.home, "s1").exists()


def test_a_stop_overtakes_an_answer_and_words_that_have_yet_to_be_taken(world):
    world.driver.phases["s1"], world.driver.deaf = "blocked", {"s1"}
    hook = world.fire(bash())
    hook.is_suspended = True
    world.react(hook.message)
    world.say("/tell project and push")
    said = "".join(world.say("/stop project"))
    assert ("did not arrive" in said, "you stopped it first" in said) == (True, True)
    hook.is_suspended, world.driver.deaf = False, set()
    world.wait(30)
    assert (hook.output, heard(world)) == (None, [])


def test_compacting_lifts_no_stop_and_an_idle_session_needs_none(world):
    assert "nothing to stop" in world.say("/stop project")[0]
    world.driver.phases["s1"] = "working"
    world.say("/stop project")
    world.open_session(phase="working")
    assert store.is_stopped(world.journal, "s1")


def test_a_background_session_is_stopped_outright(world):
    world.open_session(phase="working", is_background=True)
    assert world.say("/stop project") == [
        "✓ project has stopped. To take it up again: /resume project-s1 TEXT"
    ]
    assert world.driver.calls == [("stop", "s1")]


def test_stop_is_an_answer_if_it_is_plain_or_an_option(world):
    world.driver.phases["s1"] = "blocked"
    asked = world.fire(questions(question("Now what?", "Stop", "Go")))
    world.say("stop", quote=asked.message)
    hook = world.fire(bash())
    world.wait(10)
    world.say("stop")
    assert (asked.prompt.verdict, hook.prompt.verdict) == ("answer", "deny")
    assert not store.is_stopped(world.journal, "s1")


@pytest.mark.parametrize("payload", [turn(), bash()], ids=["turn", "permission"])
def test_a_picture_reaches_the_session_privately_and_is_erased_with_its_text(world, payload):
    hook = world.fire(payload)
    world.channel.failures.append(ChannelError("Busy.", name="Busy"))
    world.say("y", quote=hook.message, **PICTURE)
    world.say("/tell project and after that, this")
    world.wait(10)
    [(_, first), (_, second)] = world.driver.heard
    [path] = world.home.files.iterdir()
    assert (first, second.files, hook.is_running) == (("y", (str(path),)), (), True)
    assert (path.suffix, path.read_bytes()) == (".png", b"pixels")
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    upkeep.erase_attached(world.journal, world.now - 60)
    assert path.exists()
    world.wait(8 * 86_400)
    assert not path.exists()


@pytest.mark.parametrize(
    ("attachment", "words"),
    [
        ({"has_attachment": True}, "Stickers"),
        ({"has_attachment": True, "files": (File("x", "video/mp4", 21 << 20),)}, "20 MB"),
        (PICTURE, "It is gone."),
    ],
)
def test_a_file_that_cannot_be_had_takes_its_text_with_it(world, attachment, words):
    if attachment is PICTURE:
        world.channel.failures.append(ChannelError("It is gone.", name="Gone", final=True))
    assert words in world.say("/tell project delete these", **attachment)[0]
    world.wait(10)
    assert heard(world) == []


def test_a_picture_that_overtakes_its_prompts_send_is_kept(world):
    world.settings["idle"] = 0
    world.sends_return = False
    hook = world.fire(bash())
    world.jobs.pending[0].run()
    world.say("look at this", quote=hook.message, **PICTURE)
    world.sends_return = True
    world.wait(1)
    assert heard(world) == ["look at this"]


@pytest.mark.parametrize("command", ["/tell project add tests first", "/stop project"])
@pytest.mark.parametrize("emoji", "👍👎")
def test_a_yes_or_no_does_not_follow_other_words_or_lift_a_stop(world, command, emoji):
    hook = world.fire(turn("Shall I push?"))
    world.driver.phases["s1"] = "working"
    world.say(command)
    world.driver.phases["s1"] = "idle"
    world.wait(10)
    assert "Say what you mean in full" in world.react(hook.message, emoji)[0]
    world.wait(10)
    assert (hook.output, emoji in heard(world)) == (None, False)


def test_a_late_yes_counts_once(world):
    hook = world.fire(turn("Shall I push?"))
    world.wait(4000)
    world.react(hook.message)
    world.wait(10)
    assert "Not used" in world.say("yes", quote=hook.message)[0]
    assert heard(world) == ["👍"]


def test_a_command_is_not_for_a_session_that_opened_after_it_was_sent(world):
    world.wait(100)
    assert "Nothing was done" in world.say("/tell project delete src", queued=200)[0]
    assert heard(world) == []


def test_a_note_that_starts_like_an_old_tag_is_not_passed_on(notes):
    notes.open_session()
    hook = notes.fire(turn())
    notes.wait(20_000)
    notes.say(f"{hook.tag} door code 4711")
    notes.say(f"[{hook.tag}] add tests")
    assert (heard(notes), "4711" in notes.stored()) == (["add tests"], False)


def test_a_stop_that_cannot_be_confirmed_says_so_and_can_be_lifted(world):
    world.driver.phases["s1"] = None
    world.say("/stop project")
    assert "its program does not say" in world.wait(15)[0]
    assert store.is_stopped(world.journal, "s1")
    assert world.say("/tell project try again") == ["✓ project has your message."]


def test_a_receipt_gives_away_no_tag_of_a_turn_that_is_yet_to_be_shown(world):
    old = world.fire(turn("First."))
    world.computer.idle = 0
    world.wait(1)
    new = world.fire(turn("Second."))
    world.driver.deaf = {"s1"}
    world.say("/tell project first this")
    world.say("and then that", quote=old.message)
    world.driver.deaf = set()
    assert f"[{old.tag}] ✓ project has your message." in world.wait(5)
    assert new.said == []


@pytest.mark.parametrize("is_last", [True, False])
def test_a_receipt_that_is_an_edit_does_not_make_its_turn_the_last_word(tmp_path, is_last):
    with World(tmp_path, can_amend=True) as world:
        world.open_session()
        hook = world.fire(turn())
        if not is_last:
            world.say("help")
        world.wait(10)
        world.say("run the migration", quote=hook.message)
        world.wait(5)
        world.say("on staging")
        world.wait(5)
        assert heard(world) == (["on staging"] if is_last else [])
