"""Fuzzing: whatever the owner sends, a kind reads it without failing, and only a yes consents."""

import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_fsm.adapters.clients.claude_code import requests
from relay_fsm.adapters.clients.claude_code.decisions import decide
from relay_fsm.adapters.clients.claude_code.payloads import Payload
from relay_fsm.core.chat import Vote
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import Move
from relay_fsm.core.prompt import Answer
from relay_fsm.core.words import is_yes
from tests.support.payloads import PROJECT, form, recorded
from tests.support.strategies import any_text

FIELDS = {
    "n": {"type": "integer", "minimum": 1, "maximum": 5},
    "x": {"type": "number"},
    "on": {"type": "boolean"},
    "pick": {"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 1},
}
PAYLOADS = [
    recorded("PermissionRequest.Bash.rule"),
    recorded("PermissionRequest.AskUserQuestion.multi"),
    recorded("PermissionRequest.ExitPlanMode"),
    recorded("Elicitation.url"),
    recorded("Stop"),
    form(FIELDS, required=["n"]),
]
PIECES = [
    *"0123,.:#\n -ab²٣",
    "y",
    "no",
    "Q1: ",
    "2) ",
    "option ",
    " and ",
    "done",
    "submit",
    "n: ",
    "n: 2",
    "x: ",
    "on: ",
    "pick: ",
    "1e400",
]

texts = st.lists(st.sampled_from(PIECES) | any_text, max_size=5).map("".join).map(str.strip)
votes = st.builds(Vote, st.lists(st.integers(-1, 4), max_size=3).map(tuple), st.integers(0, 9))


def moves(polls):
    typed = st.builds(Move, texts.filter(bool), st.sampled_from([None, *range(polls)]))
    return (
        typed | st.builds(Move, st.just(""), st.integers(0, polls - 1), votes) if polls else typed
    )


@pytest.mark.parametrize("fields", PAYLOADS, ids=range(len(PAYLOADS)))
@settings(max_examples=300)
@given(data=st.data())
def test_any_replies(fields, data):
    payload = Payload(fields)
    name = requests.kind_of(payload)
    kind, request, draft = KINDS[name], requests.request_of(name, payload, PROJECT), None
    for move in data.draw(st.lists(moves(len(kind.show(request).polls)), min_size=1, max_size=5)):
        result = kind.read(request, draft, move)
        if isinstance(result, Answer):
            output = decide(name, payload, Answer(*json.loads(json.dumps(result, allow_nan=False))))
            if result.verdict == "allow":
                assert is_yes(move.text)
            if result.verdict == "accept" and "requested_schema" in fields:
                content = output.json["hookSpecificOutput"]["content"]
                jsonschema.validate(content, fields["requested_schema"])
            return
        draft = json.loads(json.dumps(result.draft or draft))
