"""Fuzzing: a joined machine can put anything in any field, and the hub still shows it safely."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from relay_fsm.core.display.masking import Masks
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import BRIEF, Move, Unsupported
from relay_fsm.core.prompt import Answer

LONGEST_HEADLINE = 120
UNSEEN = "\r\x00\x1b\x85\u200b\u2028\u202e\u2800\ud800\U000e0041"

PLACE = {"given": "a", "real": "/p/b", "seeming": "/p/a", "linked": True, "outside": True}
CHANGE = {"path": "a", "verb": "edit", "old": "x\n", "new": "y\n", "to": "c", "count": 2}
PASSAGES = [{"line": line, "old": "x\n", "new": "y\n"} for line in (1, 9)]
TOOL = {"tool": "Fetch", "arguments": {"url": "u", "more": {"key": ["v"]}}, "purpose": "why"}
PLACED = {"places": [PLACE], "root": "/p", "worktree": "w", "folder": "f"}
OPTION = {"label": "one", "description": "first", "preview": "1"}
FIELDS = {
    "text": {"type": "string", "title": "T", "description": "d", "default": "e", "pattern": "e"},
    "pick": {"enum": ["a"], "enumNames": ["A"]},
    "titled": {"oneOf": [{"const": "c", "title": "C"}]},
}
# Between them, a kind's requests have every field that it knows.
REQUESTS = {
    "permission": [
        TOOL | PLACED | {"rules": [{"text": "rule", "scope": "here"}]},
        TOOL | PLACED | {"command": "ls"},
        TOOL | PLACED | {"change": CHANGE, "edits": "edits"},
        TOOL | {"changes": [CHANGE, CHANGE | {"passages": PASSAGES}]},
        {"tool": "ask", "arguments": {"question": "Go?"}, "is_plain": True},
    ],
    "question": [{"questions": [{"text": "Which?", "options": [OPTION], "multiple": False}] * 2}],
    "plan": [{"plan": "# Plan", "edits": "edits", "was_auto": True, "is_plain": False}],
    "form": [
        {"server": "s", "message": "m", "schema": {"properties": FIELDS}},
        {"server": "s", "message": "m", "url": "https://example.com"},
    ],
    "continue": [{"message": "Done.", "failed": False}],
}
# The relay's own words run on around these, so a new line would pass for the relay's too.
INLINE = {"verb", "edits", "scope", "tool", "server", "worktree", "path", "to", "real", "seeming"}


def variants(value, text, key=""):
    """The value with each of its strings in turn ending in the text, and that string's key."""
    if isinstance(value, str) and key != "type":
        yield key, value + text
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from ((found, value | {name: new}) for found, new in variants(item, text, name))
    elif isinstance(value, list):
        for found, new in variants(value[0], text, key):
            yield found, [new, *value[1:]]


def all_that_is_said(kind, request, card):
    polls = [words for poll in card.polls for words in (poll.question, *poll.options)]
    outcomes = [kind.read(request, None, Move(text)) for text in ("y", "1", "9", "pick: 1")]
    told = [one.receipt if isinstance(one, Answer) else one.notice for one in outcomes]
    more = kind.more(request, Masks()).plain
    return [card.wants, card.body.plain, card.how, kind.brief(request), more, *polls, *told]


@pytest.mark.parametrize("name", KINDS)
def test_the_requests_here_have_every_field(name):
    assert set().union(*REQUESTS[name]) == set(KINDS[name].Request.__annotations__)


@pytest.mark.parametrize("name", KINDS)
@given(st.lists(st.sampled_from([*UNSEEN, "\n", " ", "✓ Allowed", "long " * 60]), max_size=4))
@example(["\n✓ Allowed"])
@example([UNSEEN])
@example(["long " * 60])
def test_no_field_adds_an_unseen_character_or_alters_the_headlines_shape(name, pieces):
    kind = KINDS[name]
    for sound in REQUESTS[name]:
        for key, request in variants(sound, "".join(pieces)):
            try:
                card = kind.show(request)
            except Unsupported:
                continue
            assert not set(UNSEEN) & set("".join(all_that_is_said(kind, request, card))), key
            assert "\n" not in card.wants + kind.brief(request), key
            assert len(card.wants) <= LONGEST_HEADLINE, key
            assert len(kind.brief(request)) <= BRIEF, key
            if key in INLINE:
                assert "\n✓ Allowed" not in card.body.plain, key


def test_a_tool_whose_name_is_too_long_for_the_headline_is_named_in_full_below():
    tool = f"mcp__{'server' * 30}__delete"
    assert tool in KINDS["permission"].show({"tool": tool, "arguments": {}}).body.plain
