import pytest

from relay_fsm.core.chat import Vote
from relay_fsm.core.kinds import question as kind
from relay_fsm.core.kinds.base import Move, Pending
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
        ("no", "no"),
        ("8080", "8080"),
        ("neither:\nuse DuckDB", "neither:\nuse DuckDB"),
    ],
)
def test_one_question_takes_a_number_a_label_or_the_whole_text(world, text, answer):
    hook = world.fire(questions(DATABASE))
    world.say(text, quote=hook.message)
    updated = {"questions": [DATABASE], "answers": {"Which database?": answer}}
    assert hook.decision == {"behavior": "allow", "updatedInput": updated}


@pytest.mark.parametrize("text", ["3", "0", "1,2", "👍", "👎", "yes", "ok"])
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


@pytest.mark.parametrize("text", ["Done", "👍", "ok", "done, thanks"])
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


@pytest.mark.parametrize("taps_again", [False, True])
def test_taps_from_before_a_sleep_do_not_settle_by_themselves(world, taps_again):
    hook = world.fire(questions(CHECKS))
    world.vote(hook.polls[0], 0)
    world.now += 310 if taps_again else 400
    if taps_again:
        world.desk.hear(world.reply("", hook.polls[0], vote=Vote((0, 1), 9), queued=305))
    [again] = world.wait(60)
    assert ("answer the prompt again" in again, hook.is_running) == (True, True)


def test_taps_do_not_settle_once_a_sleep_has_passed_the_deadline(world):
    world.settings["wait"] = 300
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


def test_a_thumb_answers_a_question_of_yes_or_no(world):
    hook = world.fire(questions(question("Deploy?", "No", "Yes")))
    world.react(hook.message)
    assert answers(hook) == ["Yes"]


def test_numbered_lines_answer_their_questions(world):
    hook = world.fire(questions(DATABASE, CHECKS, question("Name?", "a", "b")))
    world.say("1: 1\n2: 2\n3: 1", quote=hook.message)
    assert answers(hook) == ["Postgres", "Types", "a"]


def asking(*options):
    """One question for each string of labels. A + in front makes it a multi-select."""
    return {
        "questions": [
            {
                "text": "Which?",
                "options": [{"label": x, "description": ""} for x in labels.lstrip("+").split("/")],
                "multiple": labels.startswith("+"),
            }
            for labels in options
        ]
    }


def reading(request, *texts, poll=None):
    """The answers after the last text, with labels joined by a +, or None if it was refused."""
    draft = None
    for text in texts:
        result = kind.read(request, draft, Move(text, poll))
        draft = result.draft if isinstance(result, Pending) else None
    if isinstance(result, Pending) and not result.was_used:
        assert result.notice
        assert result.draft is None
        return None
    values = [slot["value"] for slot in draft] if draft else result.detail
    return [f"“{value}”" if isinstance(value, str) else "+".join(value or []) for value in values]


@pytest.mark.parametrize(
    "text",
    [
        *("option 2", "Option #2.", "2)", "(2)", "number 2", "the second one", "the 2nd"),
        *("second option please", "2 please", "2, thanks!", "2️⃣", "\uff12", "٢", "sqlite"),
        *("SQLite please", "SQLite (Recommended)", "2. SQLite", "2) sqlite", "1: 2", "Q1: SQLite"),
    ],
)
def test_ways_to_name_an_option(text):
    assert reading(asking("Postgres/SQLite (Recommended)"), text) == ["SQLite (Recommended)"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "DuckDB",
            "Go",
            "2...",
            "not 2",
            "1 or 2",
            "1.5",
            "1:30",
            "one second",
            "second",
            "2. but in WAL",
        ),
        *("1. back up\n2. migrate", "the second one is too slow", "why not both?", "stop"),
    ],
)
def test_what_only_mentions_an_option_is_passed_on_whole(text):
    assert reading(asking("Postgres/SQLite"), text) == [f"“{text}”"]


@pytest.mark.parametrize(
    "text",
    ["1 and 3", "1 & 3", "options 1, and 3", "1️⃣3️⃣", "the first and the third", "lint and thanks"],
)
def test_ways_to_name_several(text):
    assert reading(asking("+Lint/Types/Thanks"), text) == ["Lint+Thanks"]


def test_a_label_that_is_a_courtesy_is_not_dropped():
    assert reading(asking("+Hello/Thanks"), "hello, thanks") == ["Hello+Thanks"]


@pytest.mark.parametrize(
    ("labels", "text", "answer"),
    [
        ("Yes/No", "sure", "Yes"),
        ("Yes/No", "👎", "No"),
        ("Sí/No", "ok", "Sí"),
        ("No, wait/Yes, deploy (Recommended)/Later", "yep", "Yes, deploy (Recommended)"),
        ("Yes, deploy/No, wait", "no thanks", "No, wait"),
        ("Yes, now/Yes, tonight/No", "n", "No"),
        ("Yes, now/Yes, tonight/No", "yes", None),
        ("Yes, this one/Yes to all/No", "👍", None),
        ("Yes/No, never/No, later", "no", None),
        ("Go/No preference", "yes", None),
        ("Continue/Stop", "yes", None),
        ("Yes/No", "stop", None),  # the question may be "Stop the server?"
        ("Yes/No", "yes, but slowly", "“yes, but slowly”"),
        ("Fast/FAST", "fast", None),
    ],
)
def test_a_yes_or_no_picks_only_its_like(labels, text, answer):
    assert reading(asking(labels), text) == (answer and [answer])


@pytest.mark.parametrize("text", ["no, stop", "🛑", "ok, continue", "go ahead", "do it", "no go"])
def test_an_order_picks_neither_yes_nor_no(text):
    assert reading(asking("Yes, cancel it/No, deploy anyway"), text) is None


@pytest.mark.parametrize(
    "text", ["🤔", "what?", "thanks", "hi", "Hola 👋", "hmm...", "1?", "SQLite?", "go ahead"]
)
def test_noise_answers_nothing_unless_it_is_an_option(text):
    assert reading(asking("Postgres/SQLite"), text) is None
    assert reading(asking(f"Postgres/{text}"), text) == [text]


THREE = asking("Postgres/SQLite", "Yes/No", "Red/Blue")


@pytest.mark.parametrize(
    "text",
    [
        *("1\n2\n1", "1 2 1", "1,2,1", "1, 2 and 1", "postgres, no, red", "1. 1\n2. 2\n3. 1"),
        *("3: 1\n1) Postgres\nQ2: nope", "1: 1, 2: 2; 3: 1", "1:1 2:2 3:1", "q1 1\nq2 2\nq3 1"),
        *("1. Postgres\n2. No\n1. Red", "1) 1, 2) 2, 3) 1", "1\uff1a1\uff0c2\uff1a2\uff0c3\uff1a1"),
    ],
)
def test_ways_to_answer_several_questions(text):
    assert reading(THREE, text) == ["Postgres", "No", "Red"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["3: 2"], ["", "", "Blue"]),
        (["2. SQLite"], ["SQLite", "", ""]),
        (["3: green\n1: 2"], ["SQLite", "", "“green”"]),
        (["1. DuckDB\n3. green"], ["“DuckDB”", "", "“green”"]),
        (["1: 1, 3: green, or teal"], ["Postgres", "", "“green, or teal”"]),
        (["1: 1", "1: 2"], ["SQLite", "", ""]),
        (["1: 1", "2 2"], ["Postgres", "No", "Blue"]),
        (["1\n1", "2. but lighter"], ["Postgres", "Yes", "“2. but lighter”"]),
        (["1\n1", "1. mix them\n2. add white"], None),
        *(
            ([text], None)
            for text in (
                *("1 2", "1 2 1 2", "121", "1 2 3", "4: 1", "0: 1", "1: 1\n1: 2", "1: 1\nyes"),
                *("1: 3", "2. but slowly", "1: DuckDB, 2: 1", "yes", "👍"),
                *("1-1\n2-2\n3-1", "1 = 1\n2 = 2", "1-1 2-2 3-1", "1a 2b 3a", "1\nthanks"),
            )
        ),
    ],
)
def test_some_of_several_questions(texts, expected):
    assert reading(THREE, *texts) == expected


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        (("Yes/No", "Yes/No"), "2. No", None),
        (("Yes/No", "Yes/No"), "2: No", ["", "No"]),
        (("Yes/No", "Yes/No"), "yes, no", ["Yes", "No"]),
        (("Yes/No", "Yes/No"), "ok, go ahead", None),
        (("+a/b/c", "x/y"), "1,2", None),
        (("+a/b/c", "x/y"), "1,3", ["a+c", ""]),
        (("+a/b/c", "x/y"), "1: 1,3, 2: 2", ["a+c", "y"]),
        (("+a/b/c",), "1) 2", ["b"]),
        (("4:3/1:1", "x/y"), "4:3", ["4:3", ""]),
        (("4:3/1:1", "x/y"), "1:1", None),
    ],
)
def test_what_reads_two_ways_is_refused(options, text, expected):
    assert reading(asking(*options), text) == expected


def test_a_reply_to_a_poll_is_for_its_question():
    assert reading(THREE, "👍", poll=1) == ["", "Yes", ""]
    assert reading(THREE, "1. mix\n2. stir", poll=2) == ["", "", "“1. mix\n2. stir”"]


def test_a_vote_that_is_out_of_date_is_not_used():
    draft = kind.read(THREE, None, Move("", 0, Vote((0,), 2))).draft
    assert kind.read(THREE, draft, Move("", 0, Vote((1,), 1))) == Pending()


@pytest.mark.parametrize(
    ("options", "is_routine"),
    [(["a/b"], True), (["+a/b"], False), (["a/b", "c/d"], False), (["a/b", "+c/d"], False)],
)
def test_only_a_single_choice_can_do_without_its_last_line(options, is_routine):
    card = kind.show(asking(*options))
    assert card.is_routine is is_routine
    assert len(card.how) <= 200
