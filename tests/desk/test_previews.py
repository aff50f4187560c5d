import json

import pytest

from relay_fsm.adapters.clients.claude_code.transcript import BLOCK, TAIL, recap
from tests.support.payloads import bash, form, permission, plan, questions, result_of

WORDS = "The cache is stale."
RUN_TESTS = permission("Bash", {"command": "make", "description": "Run tests"})


def said(text, role="assistant"):
    return {"type": role, "message": {"content": [{"type": "text", "text": text}]}}


def called(command, name="Bash"):
    call = {"type": "tool_use", "id": command, "name": name, "input": {"command": command}}
    return {"type": "assistant", "message": {"content": [call]}}


def returned(command):
    result = {"type": "tool_result", "tool_use_id": command}
    return {"type": "user", "message": {"content": [result]}}


@pytest.fixture
def fire(world, tmp_path):
    def fire(payload, *entries):
        path = tmp_path / "transcript.jsonl"
        path.write_text("\n".join(map(json.dumps, entries)))
        return world.fire(payload | {"transcript_path": str(path)})

    return fire


@pytest.mark.parametrize(
    ("entries", "is_shown"),
    [
        ([said(WORDS), called("make")], True),
        ([said(WORDS), called("make"), said("And then"), called("ls")], True),
        ([called("ls"), said(WORDS), returned("ls"), called("make")], True),
        ([said(WORDS), called("ls"), called("make")], False),
        ([said(WORDS), called("ls"), returned("ls"), called("make")], False),
        ([said(WORDS), said("<task-notification>", "user"), called("make")], False),
        ([said(WORDS, "user"), called("make")], False),
        # The transcript has yet to reach the call.
        ([said(WORDS)], False),
        ([said(WORDS), called("ls")], False),
        ([said(WORDS), called("make"), returned("make")], False),
        ([said(WORDS), called("make"), said("Try again", "user")], False),
    ],
)
def test_only_words_that_lead_up_to_this_call_are_shown(fire, entries, is_shown):
    text = fire(bash("make"), *entries).message.text
    assert (f"Claude: “{WORDS}”" in text, "Claude:" in text) == (is_shown, is_shown)


def test_a_form_shows_the_words_before_its_servers_call(fire):
    call = called("", f"mcp__{form()['mcp_server_name']}__ask")
    assert WORDS in fire(form(), said(WORDS), call).message.text


@pytest.mark.parametrize("words", [WORDS, f"{WORDS} é \ud800"])
def test_the_same_words_are_shown_once_for_each_session(fire, words):
    hooks = [fire(bash("make", session_id=s), said(words), called("make")) for s in "aab"]
    assert [WORDS in hook.message.text for hook in hooks] == [True, False, True]


def test_words_that_never_left_the_computer_do_not_count(fire, world):
    world.computer.idle = 0
    held = fire(bash("make"), said(WORDS), called("make"))
    world.fire(result_of(bash("make")))
    world.say("away")
    assert not held.said
    assert WORDS in fire(bash("make"), said(WORDS), called("make")).message.text


def test_a_new_desk_repeats_no_preview_though_the_first_is_erased(fire, world):
    first = fire(bash("make"), said(WORDS), called("make"))
    world.sends_return = False
    second = fire(bash("make"), said(WORDS), called("make"))
    with world.journal.write():
        world.journal.db.execute("DELETE FROM texts WHERE prompt = ?", (first.prompt.id,))
    world.sends_return = True
    world.restart_desk()
    world.wait(5)
    assert second.prompt.sent
    assert not any(WORDS in shown.text for shown in second.said)


@pytest.mark.parametrize(
    ("payload", "words", "is_shown"),
    [
        (questions(), "Which **database**?", False),
        (questions(), "Which database? The old one is full.", True),
        (
            plan("# Plan\n\n" + "Add numerous notes. " * 30),
            "Here is my plan: " + "Add numerous notes. " * 30,
            False,
        ),
        (RUN_TESTS, "Now I'll run the tests.", False),
        (RUN_TESTS, "I will not run the tests.", True),
    ],
)
def test_words_that_only_repeat_the_prompt_are_left_out(fire, payload, words, is_shown):
    hook = fire(payload, said(words), called("make", payload["tool_name"]))
    assert ("Claude:" in hook.message.text) is is_shown


@pytest.mark.parametrize("length", [1, BLOCK - 100, BLOCK, 3 * BLOCK, TAIL + 1])
def test_a_transcript_is_read_whole_from_its_end_up_to_the_limit(tmp_path, length):
    path = tmp_path / "transcript.jsonl"
    texts = ["first", "é" * (length // 2 + 1), "last"]
    path.write_bytes("\n".join(json.dumps(said(t), ensure_ascii=False) for t in texts).encode())
    found = [turn["text"] for turn in recap(str(path), 3).turns]
    assert found == (texts if length < TAIL else ["last"])
