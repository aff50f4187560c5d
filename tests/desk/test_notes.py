"""In Note to Self, a private note never becomes an instruction."""

import pytest

from relay_fsm.core.chat import Flaw
from relay_fsm.ports import ForeignMessage
from tests.support.fakes import Shown
from tests.support.payloads import bash, questions, turn

THEIRS = Shown("theirs", None, 0)


def test_a_note_long_after_a_turn_gets_one_hint_and_is_not_stored(notes):
    hook = notes.fire(turn())
    notes.wait(1200)

    [hint] = notes.say("buy a birthday present")

    assert hint.startswith("That was taken for a note")
    notes.restart_desk()
    notes.wait(5)
    before = notes.stored()
    assert notes.say("and wrapping paper") == []
    assert notes.stored() == before
    assert "birthday" not in before
    assert hook.is_running


@pytest.mark.parametrize(("age", "counts"), [(299, True), (300, False)])
def test_plain_text_counts_only_under_a_fresh_prompt(notes, age, counts):
    hook = notes.fire(turn())
    notes.wait(age)
    notes.say("yes")
    assert hook.is_running is not counts


@pytest.mark.parametrize(
    "note", ["locker code 4711", "4711", "482 913", "1 2 3", "done", "yes, call the dentist"]
)
@pytest.mark.parametrize("request_", [turn(), bash()], ids=["turn", "permission"])
def test_free_text_needs_a_quote_or_a_tag_however_fresh_the_prompt(notes, request_, note):
    hook = notes.fire(request_)
    assert hook.message.text.endswith(f"quote this message or start with {hook.tag}.")
    notes.wait(60)
    assert notes.say(note)[0].startswith("That was taken for a note")
    assert hook.is_running
    assert f'"{note}' not in notes.stored()
    notes.say(f"{hook.tag} {note} for you")
    assert note in str(hook.output)


@pytest.mark.parametrize("note", ["SIM", "Fine", "Dale ❤️", "Confirm", "✅", "cancel"])
@pytest.mark.parametrize("request_", [turn(), bash()], ids=["turn", "permission"])
def test_a_yes_or_no_that_could_be_a_note_is_taken_for_one(notes, request_, note):
    hook = notes.fire(request_)
    notes.wait(60)
    assert notes.say(note)[0].startswith("That was taken for a note")
    assert hook.is_running
    notes.say(note, quote=hook.message)
    assert hook.output


def test_a_bare_number_still_counts(notes):
    hook = notes.fire(questions())
    notes.wait(3)
    notes.say("2")
    assert hook.decision["updatedInput"]["answers"] == {"Which database?": "SQLite"}


def test_text_with_an_attachment_is_a_note(notes):
    hook = notes.fire(turn())
    notes.wait(5)
    notes.say("parking spot", has_attachment=True)
    assert hook.is_running


def test_a_quote_reaches_an_old_prompt(notes):
    hook = notes.fire(turn())
    notes.wait(1200)
    notes.say("add tests", quote=hook.message)
    assert "> add tests" in hook.output.wake


@pytest.mark.parametrize("flaw", [None, *Flaw])
def test_with_nothing_waiting_notes_leave_no_trace(notes, flaw):
    before = notes.stored()
    assert notes.say("milk, eggs", flaw=flaw) == []
    assert notes.stored() == before


def test_with_nothing_waiting_a_yes_is_told_so(notes):
    assert notes.say("y") == ["Nothing is waiting for an answer."]


def test_editing_a_reply_that_counted_is_told_that_it_changes_nothing(notes):
    notes.fire(bash())
    notes.wait(3)
    reason = notes.reply("use the test database")
    notes.hear(reason)
    [notice] = notes.say("use the staging one", flaw=Flaw.EDITED, edits=reason.key)
    assert notice.startswith("An edit changes nothing")


def test_a_second_relay_gets_no_response_and_decides_nothing(notes):
    hook = notes.fire(bash())
    notes.wait(3)
    assert notes.say("[0000] other wants to run a command") == []
    assert notes.hear(ForeignMessage(THEIRS.ref)) == []
    assert notes.react(THEIRS) == []
    assert notes.say(f"{hook.tag} y", quote=THEIRS)[0].startswith("Not used")
    assert hook.is_running
