import pytest

from tests.support.payloads import question, questions

DATABASE = question("Which database?", "Postgres", "SQLite")
CHECKS = question("Which checks?", "Lint", "Types", "Tests, slow", multiple=True)


def answers(hook):
    return hook.decision and list(hook.decision["updatedInput"]["answers"].values())


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("2", "SQLite"),
        ("2.", "SQLite"),
        ("postgres", "Postgres"),
        ("yes", "yes"),
        ("8080", "8080"),
        ("neither:\nuse DuckDB", "neither:\nuse DuckDB"),
    ],
)
def test_one_question_takes_a_number_a_label_or_the_whole_text(world, text, answer):
    hook = world.fire(questions(DATABASE))
    world.say(text, quote=hook.message)
    updated = {"questions": [DATABASE], "answers": {"Which database?": answer}}
    assert hook.decision == {"behavior": "allow", "updatedInput": updated}


@pytest.mark.parametrize("text", ["3", "0", "1,2", "👍", "👎"])
def test_what_picks_nothing_gets_a_notice(world, text):
    hook = world.fire(questions(DATABASE))
    assert "Still open: Which database?" in world.say(text, quote=hook.message)[0]
    assert hook.is_running


def test_a_vote_answers_and_the_poll_is_closed(world):
    hook = world.fire(questions(DATABASE))
    [poll] = hook.polls
    assert (poll.item.options, poll.item.multiple) == (("Postgres", "SQLite"), False)
    assert "✓ Answered “Postgres”" in world.vote(poll, 0)[0]
    assert (answers(hook), poll.retired) == (["Postgres"], "✓ Answered “Postgres”.")


@pytest.mark.parametrize("options", [(), (2,), (-1,), (0, 1)])
def test_a_withdrawn_or_impossible_vote_does_nothing(world, options):
    hook = world.fire(questions(DATABASE))
    assert world.vote(hook.polls[0], *options) == []
    assert hook.is_running


def test_one_line_for_each_open_question(world):
    hook = world.fire(questions(DATABASE, CHECKS))
    assert "3 lines for 2 questions" in world.say("1\n2\n3", quote=hook.message)[0]
    assert "options go from 1 to 3" in world.say("1\n4", quote=hook.message)[0]
    world.say("sqlite\n\n1, 3", quote=hook.message)
    assert answers(hook) == ["SQLite", 'Lint, "Tests, slow"']


def test_answers_come_in_any_order_and_survive_a_restart(world):
    hook = world.fire(questions(DATABASE, CHECKS, question("Name?", "a", "b")))
    world.say("types, lint", quote=hook.polls[1])
    world.restart_desk()
    [notice] = world.say("1", quote=hook.message)
    assert notice.endswith("Got it. Still open: Name?")
    world.vote(hook.polls[0], 1)
    world.say("my own", quote=hook.polls[2])
    assert answers(hook) == ["SQLite", "Types, Lint", "my own"]


def test_a_multi_select_settles_twenty_seconds_after_the_last_tap(world):
    hook = world.fire(questions(CHECKS))
    assert "20 s after the last" in hook.message.text
    world.vote(hook.polls[0], 0)
    world.wait(19)
    world.vote(hook.polls[0], 0, 1)
    world.wait(19)
    assert hook.is_running
    world.wait(1)
    assert answers(hook) == ["Lint, Types"]


@pytest.mark.parametrize("text", ["Done", "👍"])
def test_a_multi_select_settles_on_done(world, text):
    hook = world.fire(questions(CHECKS))
    assert "Vote, or send" in world.say(text, quote=hook.message)[0]
    world.vote(hook.polls[0], 2)
    world.say(text, quote=hook.polls[0])
    assert answers(hook) == ["Tests, slow"]


def test_the_highest_revision_of_a_vote_wins(world):
    hook = world.fire(questions(CHECKS))
    world.vote(hook.polls[0], 0, 1, revision=2)
    world.vote(hook.polls[0], 0, revision=1)
    world.wait(20)
    assert answers(hook) == ["Lint, Types"]


def test_taps_do_not_settle_once_a_sleep_has_passed_the_deadline(world):
    hook = world.fire(questions(CHECKS))
    world.vote(hook.polls[0], 0)
    world.now += 400
    world.settle()
    assert (hook.prompt.outcome, hook.output) == ("timed out", None)


def test_withdrawing_every_tap_stops_the_clock(world):
    hook = world.fire(questions(CHECKS))
    world.vote(hook.polls[0], 0)
    world.vote(hook.polls[0])
    world.wait(60)
    assert hook.is_running


def test_a_number_that_is_also_another_options_label_is_not_guessed(world):
    hook = world.fire(questions(question("Workers?", "2", "4")))
    assert "with a #" in world.say("2", quote=hook.message)[0]
    world.say("#1", quote=hook.message)
    assert answers(hook) == ["2"]


def test_a_long_label_is_kept_whole(world):
    hook = world.fire(questions(question("Which?", "x" * 101, "y")))
    world.say("1", quote=hook.message)
    assert answers(hook) == ["x" * 101]


def test_previews_are_owned_up_to_and_more_sends_them(world):
    asked = question("Which?", "Drop", "Keep")
    asked["options"][0]["preview"] = "DROP TABLE users;"
    hook = world.fire(questions(asked))
    assert "Some options have a preview" in hook.message.text
    assert "Drop\nDROP TABLE users;" in world.say("more", quote=hook.message)[0]


@pytest.mark.parametrize("label", ["Dismiss", "More"])
def test_an_option_may_share_a_name_with_one_of_the_relays_words(world, label):
    hook = world.fire(questions(question("And the warning?", "Fix", label)))
    world.say("more", quote=hook.message, pressed=True)
    assert hook.is_running
    world.say(label.lower(), quote=hook.message)
    assert answers(hook) == [label]
