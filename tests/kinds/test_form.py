import pytest

from relay_fsm.core.kinds import form as kind
from relay_fsm.core.kinds.base import Move, Pending
from tests.support.payloads import form, recorded

INTEGER = {"type": "integer", "minimum": 1, "maximum": 5}
TITLED = [{"const": "eu", "title": "Europe"}, {"const": "us", "title": "America"}]
REGIONS = {"type": "array", "items": {"anyOf": TITLED}, "minItems": 2}


def submit(world, hook, *lines):
    world.say("\n".join([*lines, "submit"]), quote=hook.message)
    return hook.printed and hook.printed["content"]


def test_the_fields_are_shown_with_their_types_and_limits(world):
    hook = world.fire(form())
    assert (
        "has a form from forms\n\nWhere should this be deployed?\n\n"
        "Target (required)\n  1. staging\n  2. production\n"
        "Replicas (a whole number, at least 1, at most 9)\n"
        "Notify the team (yes or no)\nNote (text)\n"
    ) in hook.message.text
    assert [poll.item.options for poll in hook.polls] == [("staging", "production"), ("yes", "no")]


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (INTEGER, "3", 3),
        (INTEGER, "3.0", 3),
        ({"type": "integer"}, "+07", 7),
        ({"type": "number"}, "-1.5", -1.5),
        ({"type": "number"}, ".5", 0.5),
        ({"type": "number", "multipleOf": 0.01}, "19.99", 19.99),
        ({"type": "string"}, "one line\nand another", "one line\nand another"),
        ({"type": "boolean"}, "Yes", True),
        ({"type": "boolean"}, "false", False),
        ({"type": "string"}, "007: a note", "007: a note"),
        ({"type": "string", "format": "date"}, "2027-02-28", "2027-02-28"),
        ({"type": "string", "pattern": "^v\\d+$"}, "v12", "v12"),
        ({"type": "string", "oneOf": TITLED}, "america", "us"),
        ({"type": "string", "oneOf": TITLED}, "eu", "eu"),
        ({"type": "string", "enum": ["a", "b"], "enumNames": ["First", "Second"]}, "2", "b"),
        ({"type": "string", "enum": list("abcdefghijk")}, "11", "k"),
        (REGIONS, "2,1", ["us", "eu"]),
    ],
)
def test_typed_text_becomes_the_fields_type(world, schema, text, value):
    content = submit(world, world.fire(form({"x": schema})), f"x: {text}")
    assert content == {"x": value}
    assert type(content["x"]) is type(value)


@pytest.mark.parametrize(
    ("schema", "text", "complaint"),
    [
        (INTEGER, "99", "at most 5"),
        (INTEGER, "abc", "a whole number"),
        (INTEGER, "2.5", "a whole number"),
        ({"type": "number"}, "nan", "a number"),
        ({"type": "number"}, "1e999", "a number"),
        ({"type": "number"}, "1,5", "a number"),
        ({"type": "number", "multipleOf": 0.01}, "19.999", "a multiple of 0.01"),
        ({"type": "boolean"}, "perhaps", "yes or no"),
        ({"type": "string", "maxLength": 2}, "abc", "at most 2 characters"),
        ({"type": "string", "format": "email"}, "nobody", "a valid email"),
        ({"type": "string", "format": "uri"}, "not a link", "a valid uri"),
        ({"type": "string", "format": "date"}, "2027-02-30", "a valid date"),
        ({"type": "string", "format": "date-time"}, "noon", "a valid date-time"),
        ({"type": "string", "pattern": "^(a|a)+$"}, "a" * 60 + "!", "must match"),
        ({"type": "string", "enum": ["a", "b"]}, "c", "a or b"),
        (REGIONS, "1", "at least 2"),
    ],
)
def test_a_bad_value_is_named_and_spills_nowhere(world, schema, text, complaint):
    hook = world.fire(form({"x": schema | {"title": "Size"}, "note": {"type": "string"}}))
    assert submit(world, hook, f"size: {text}") is None
    assert "Size was not set" in world.messages[-1]
    assert complaint in world.messages[-1]
    assert submit(world, hook) == {}


def test_votes_lines_and_defaults_add_up(world):
    fields = {
        "regions": REGIONS,
        "count": INTEGER | {"default": 2},
        "broken": INTEGER | {"default": 9},
        "loud": {"type": "boolean", "default": True},
    }
    hook = world.fire(form(fields, required=["regions", "count"]))
    assert "Still needed: regions" in world.react(hook.message)[0]
    world.vote(hook.polls[0], 0)
    assert "regions needs changing" in world.react(hook.message)[0]
    world.vote(hook.polls[0], 0, 1)
    world.say("no", quote=hook.polls[1])
    world.react(hook.message)
    assert hook.printed["content"] == {"regions": ["eu", "us"], "count": 2, "loud": False}


@pytest.mark.parametrize("to_poll", [False, True])
def test_a_yes_to_a_boolean_never_submits_no(world, to_poll):
    hook = world.fire(form({"keep": {"type": "boolean", "default": False}}))
    assert "So far: keep: yes" in world.react(hook.polls[0] if to_poll else hook.message)[0]
    world.react(hook.message)
    assert hook.printed["content"] == {"keep": True}


def test_a_link_that_masking_would_break_is_left_to_the_computer(world):
    link = recorded("Elicitation.url", url="https://app.test/connect?token=" + "aB3d" * 6)
    assert not world.fire(link).is_running
    assert world.messages == ["project needs you at the keyboard: Sign in"]


def test_a_line_that_names_no_field_is_not_guessed(world):
    hook = world.fire(form())
    assert "names no field" in world.say("production", quote=hook.message)[0]


def test_a_lone_field_needs_no_name(world):
    assert submit(world, world.fire(form({"name": {"type": "string"}})), "v2") == {"name": "v2"}


@pytest.mark.parametrize(("text", "action"), [("y", "accept"), ("n", "decline")])
def test_a_link_is_shown_and_answered_without_content(world, text, action):
    hook = world.fire(recorded("Elicitation.url"))
    assert "http://127.0.0.1:39657/login" in hook.message.text
    assert "Send y to go on" in world.say("what is this", quote=hook.message)[0]
    world.say(text, quote=hook.message)
    assert hook.printed == {"hookEventName": "Elicitation", "action": action}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        {"type": "array"},
        {"type": "string", "$ref": "other"},
        {"type": ["string"]},
    ],
)
def test_a_form_that_a_chat_cannot_hold_is_left_to_the_local_one(world, schema):
    hook = world.fire(form({"x": schema}))
    assert (hook.is_running, hook.output) == (False, None)
    assert world.messages == ["project needs you at the keyboard: Where should this be deployed?"]


def test_a_malformed_schema_fails_only_its_own_prompt(world):
    assert not world.fire(form({"x": 5})).is_running
    assert world.log()[-1]["error"] == "AttributeError"
    assert world.fire(form()).prompt.state == "sent"


def test_a_form_has_its_own_timeout(world):
    world.settings["elicitation_timeout"] = 40
    hook = world.fire(form())
    world.wait(100)
    assert hook.prompt.waited == 40


def asking(**fields):
    return {"server": "forms", "message": "Well?", "schema": {"properties": fields}}


LINK = {"server": "forms", "message": "Sign in", "url": "https://app.test/"}
PAIR = asking(size=INTEGER, loud={"type": "boolean"})
REVIEW = {"type": "string", "enum": ["approve", "reject"], "default": "reject"}


@pytest.mark.parametrize("asked", [LINK, PAIR, asking()])
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *((text, "accept") for text in ("Yes 👍", "go ahead", "submit please", "sí\ngracias")),
        *((text, "decline") for text in ("no thanks", "❌", "Decline")),
    ],
)
def test_any_yes_submits_and_any_no_declines(asked, text, verdict):
    assert kind.read(asked, None, Move(text)).verdict == verdict


@pytest.mark.parametrize("asked", [LINK, PAIR, asking(), asking(name={"type": "string"})])
@pytest.mark.parametrize("text", ["hi", "yes?", "1", "thanks", "😬"])
def test_one_unknown_word_decides_nothing(asked, text):
    result = kind.read(asked, None, Move(text))
    assert isinstance(result, Pending)
    assert result.notice


def test_a_boolean_takes_any_yes_or_no():
    assert kind.read(PAIR, None, Move("loud: nope\nok")).detail == {"loud": False}
    assert kind.read(PAIR, None, Move("loud: oui\nok")).detail == {"loud": True}
    assert kind.read(PAIR, None, Move("loud: false\nok")).detail == {"loud": False}


@pytest.mark.parametrize("others", [{}, {"size": INTEGER}])
def test_a_choice_that_is_also_a_yes_never_submits_another(others):
    asked = asking(review=REVIEW, **others)
    draft = kind.read(asked, None, Move("approve")).draft
    assert kind.read(asked, draft, Move("approve")).detail == {"review": "approve"}


def test_nor_does_it_on_a_last_line():
    result = kind.read(asking(review=REVIEW, size=INTEGER), None, Move("size: 2\napprove"))
    assert "names no field" in result.notice


@pytest.mark.parametrize("poll", [None, 0])
def test_a_thumb_never_submits_a_choice_of_no(poll):
    asked = asking(keep={"type": "string", "enum": ["Yes", "No"], "default": "No"})
    assert kind.read(asked, None, Move("👍", poll)).draft["values"] == {"keep": "Yes"}


@pytest.mark.parametrize(
    ("text", "was_used"),
    [
        ("size: 2", True),
        ("size: 9", False),
        ("loud: y\nsize: 9", False),
        ("hi", False),
        ("y", False),
    ],
)
def test_only_progress_counts_as_used(text, was_used):
    asked = PAIR | {"schema": PAIR["schema"] | {"required": ["size"]}}
    assert kind.read(asked, None, Move(text)).was_used is was_used


@pytest.mark.parametrize(("asked", "is_routine"), [(asking(), True), (PAIR, False), (LINK, False)])
def test_only_a_form_without_fields_can_do_without_its_last_line(asked, is_routine):
    card = kind.show(asked)
    assert card.is_routine is is_routine
    assert len(card.how) <= 200


@pytest.mark.parametrize("others", [{}, {"size": INTEGER}])
@pytest.mark.parametrize("first", [None, "review: reject"])
@pytest.mark.parametrize("text", ["approved", "approve 👍", "yes, approve", "allow"])
def test_a_word_of_approval_never_submits_a_rejection(others, first, text):
    asked = asking(review=REVIEW, **others)
    draft = first and kind.read(asked, None, Move(first)).draft
    result = kind.read(asked, draft, Move(text))
    assert "Not submitted" in result.notice
    assert not result.was_used


@pytest.mark.parametrize("text", ["y", "Yes", "submit", "review: reject\nok"])
def test_a_plain_yes_still_submits_it(text):
    assert kind.read(asking(review=REVIEW), None, Move(text)).detail == {"review": "reject"}


@pytest.mark.parametrize("text", ["go ahead", "cancel: stop\ny", "cancel: continue\ny"])
def test_an_order_neither_sets_a_boolean_nor_submits_its_default(text):
    result = kind.read(asking(cancel={"type": "boolean", "default": False}), None, Move(text))
    assert result.draft["values"] == {}
