"""The parts of the Telegram channel that do no I/O."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.adapters.channels.telegram import outgoing, updates
from relay_fsm.core import last_line
from relay_fsm.core.chat import Flaw, Message, Poll
from relay_fsm.core.display.text import Text, bold, code, join
from tests.support.signal.wire import utf16_length

PARTIES = updates.Parties(bot=7, chat=-100, owner=5, bot_name="Relay_bot")
HEAD = {"message_id": 42, "from": {"id": 5}, "chat": {"id": -100}, "date": 1000}
QUOTING = {"reply_to_message": {"message_id": 41}}


def read(kind="message", now=2000, **fields):
    return updates.read({"update_id": 1, kind: HEAD | fields}, PARTIES, now)


def styled(text):
    content = outgoing.content(Message(text))
    raw = content["text"].encode("utf-16-le")
    return [
        (e["type"], raw[2 * e["offset"] :][: 2 * e["length"]].decode("utf-16-le"))
        for e in content["entities"]
    ]


@pytest.mark.parametrize(
    "change",
    [
        {"from": {"id": 6}},
        {"from": None},
        {"chat": {"id": 5}},
        {"text": None, "pinned_message": {"text": "y"}},
        {"text": "/status@another_bot"},
    ],
)
def test_only_the_owners_own_words_in_the_chat_count(change):
    assert read(text="y").text == "y"
    assert read(**{"text": "y"} | change) is None


@pytest.mark.parametrize("origin", [{"forward_origin": {"type": "user"}}, {"via_bot": {"id": 8}}])
def test_borrowed_words_are_dropped_and_earn_a_notice(origin):
    reply = read(text="y", **origin)
    assert (reply.text, reply.has_attachment) == ("", True)


@pytest.mark.parametrize(
    ("typed", "passed_on"),
    [
        ("/Status@relay_bot", "/Status"),
        ("/mute@Relay_bot 2h", "/mute 2h"),
        ("/start 8f3k2", "/help"),
        ("/start@relay_bot", "/help"),
        ("/status", "/status"),
        ("/tmp", "/tmp"),
        ("/tmp is wrong, ask @relay_bot", "/tmp is wrong, ask @relay_bot"),
        ("/usr/bin", "/usr/bin"),
    ],
)
def test_a_command_keeps_its_slash_and_its_quote(typed, passed_on):
    alone, quoting = read(text=typed), read(text=typed, **QUOTING)
    assert (alone.text, alone.about) == (passed_on, None)
    assert (quoting.text, quoting.about) == (passed_on, PARTIES.ref(41))


def test_flaws_files_and_times():
    original, edit = read(text="n"), read("edited_message", text="y", edit_date=1001)
    assert (edit.flaw, edit.edits) == (Flaw.EDITED, original.key)
    assert edit.key != original.key
    assert read(voice={"duration": 1}).flaw is Flaw.VOICE
    assert read(caption="see", photo=[{}]).has_attachment
    assert read(text="y", external_reply={"message_id": 41}).about not in (None, PARTIES.ref(41))
    assert (original.written, read(text="y", now=990).written) == (1000, 990)


def test_only_an_added_reaction_counts():
    def react(old, new):
        old, new = ([{"emoji": emoji} for emoji in some] for some in (old, new))
        return read("message_reaction", user={"id": 5}, old_reaction=old, new_reaction=new)

    assert react("👍", "👍🔥").text == "🔥"
    assert react("👍", "") is None


def test_refs_and_keys_differ_by_bot_and_chat():
    everyone = [PARTIES, updates.Parties(8, -100, 5), updates.Parties(7, 5, 5)]
    assert len({p.ref(41) for p in everyone} | {p.key("message", 41) for p in everyone}) == 6
    assert [p.message_id(PARTIES.ref(41)) for p in everyone] == [41, None, None]
    assert PARTIES.message_id("1790000000000") is None


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "emoji"]), inner),
    max_leaves=5,
)
FIELDS = [*HEAD, "text", "data", "user", "reply_to_message", "reply_markup", "new_reaction"]


@given(st.dictionaries(st.sampled_from(FIELDS), junk, max_size=4))
def test_any_json_can_be_read(fields):
    for kind in ("message", "edited_message", "message_reaction", "callback_query"):
        found = read(kind, **{"text": "y", "user": {"id": 5}, "message": HEAD | fields} | fields)
        assert found is None or fields.get("from", {"id": 5}) == {"id": 5} or found.reaction


def test_what_telegram_would_make_tappable_is_code():
    text = join(
        "🚀 ", bold("ask @bob now"), " /compact setup.py https://example.com/a 1/2 ", code("a\nb")
    )
    assert styled(text) == [
        ("bold", "ask "),
        ("code", "@bob"),
        ("bold", " now"),
        ("code", "/compact"),
        ("code", "setup.py"),
        ("pre", "a\nb"),
    ]


def test_past_a_hundred_entities_nothing_becomes_tappable():
    found = styled(join(*(join(bold("b"), f" /c{n} ") for n in range(150))))
    assert [kind for kind, _ in found] == ["code"] * 100
    assert all(any(f"/c{n}" in text for _, text in found) for n in range(150))


def test_the_longest_prompt_or_poll_has_room_for_an_outcome():
    longest = "🚀" * ((4096 - last_line.ROOM) // 2)
    for item in (Message(Text(longest)), Poll(longest * 2, ("a", "b"))):
        text = outgoing.content(item, "✓ " + "🚀" * 999)["text"]
        assert utf16_length(text) <= 4096
        assert "\n\n✓ " + "🚀" * 100 in text


@pytest.mark.parametrize("length", range(4090, 4097))
def test_an_outcome_never_costs_a_message_its_own_text(length):
    text = outgoing.content(Message(Text("x" * length)), "🚫 Denied")["text"]
    assert text.startswith("x" * length)
    assert utf16_length(text) <= 4096
