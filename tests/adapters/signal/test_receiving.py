import json
import re
import time
import tracemalloc

import pytest

from relay_fsm.adapters.channels.signal import envelopes, rpc
from relay_fsm.core.chat import Flaw, Poll, Vote
from relay_fsm.ports import Link
from tests.adapters.signal.rig import ENDED, HELLO, Ear, connected, failure_of
from tests.adapters.signal.samples import NAMES, expected, load
from tests.support.signal import OWNER, STRANGER


def test_a_conversation(build, way, mode):
    rig = build(way, mode)
    channel, ear = rig.connect()
    assert channel.chat.holds_notes is (mode == "own")
    prompt, poll = channel.send(HELLO), channel.send(Poll("Which?", ("a", "b")))

    said = rig.signal.say("one\u2028two\x85three\nfour", quote=int(prompt))
    reply = ear.next()
    assert (reply.key, reply.about) == (f"1:{said}", prompt)
    assert reply.text == "one\u2028two\x85three\nfour"

    rig.signal.react(int(prompt), "👍")
    reply = ear.next()
    assert (reply.text, reply.about, reply.reaction) == ("👍", prompt, True)

    rig.signal.vote(int(poll), [1])
    reply = ear.next()
    assert (reply.about, reply.vote) == (poll, Vote((1,), 1))

    rig.signal.edit(said, "y")
    reply = ear.next()
    assert (reply.flaw, reply.edits) == (Flaw.EDITED, f"1:{said}")


def test_every_sample_over_the_wire(build, way, mode):
    rig = build(way, mode)
    _, ear = rig.connect()
    names = [name for name in NAMES if name.startswith(mode)]
    for name in names:
        rig.signal.push(load(name))
    rig.signal.say("the end")
    # The samples' dates are fixed and out of order, and this machine's is neither.
    timeless = {"written": 0, "queued": 0}
    for wanted in filter(None, map(expected, names)):
        assert vars(ear.next()) | timeless == vars(wanted) | timeless
    assert ear.next().text == "the end"


def test_other_chats_leave_no_trace(build, way):
    rig = build(way, "own")
    channel, ear = rig.connect()
    calls = len(rig.signal.calls)
    rig.signal.say("private status", sender=STRANGER)
    rig.signal.say("private y", to=STRANGER)
    rig.signal.say("private y", group="family")
    rig.signal.say("a note")
    assert ear.next().text == "a note"
    channel.close()
    assert {call.method for call in rig.signal.calls[calls:]} <= {"listAccounts"}
    kept = b"".join(path.read_bytes() for path in rig.home.root.rglob("*") if path.is_file())
    assert b"private" not in kept
    assert not re.search(rf"\+1555(?!{OWNER.number[5:]})|{STRANGER.uuid}".encode(), kept)


def test_an_owner_who_hides_their_number_is_heard_once_the_bot_has_written(build, way):
    rig = build(way, hide_number=True)
    channel, ear = rig.connect()
    rig.signal.say("y")
    assert ear.next() == envelopes.HIDDEN_SENDER
    channel.send(HELLO)
    rig.signal.say("y")
    assert ear.next().text == "y"


def test_a_backlog_arrives_in_order_and_keeps_its_age(build, way, mode):
    rig = build(way, mode)
    rig.signal.phone_skew_ms = 3_600_000
    rig.signal.say("first")
    rig.signal.say("second")
    before = time.time()
    _, ear = rig.connect()
    first, second = ear.next(), ear.next()
    assert (first.text, second.text) == ("first", "second")
    assert first.written <= before


def test_a_backlog_survives_a_failed_lookup(build, way):
    rig = build(way)
    rig.signal.unlisted.add(OWNER)  # which is how a lookup that fails reads
    channel = rig.open()
    assert Ear(channel).failure().name == "UnknownOwner"
    rig.signal.wait_for_no_subscriber()  # a reply in the instant of hanging up is lost
    rig.signal.say("y")
    assert connected(channel).next().text == "y"


def test_the_contacts_stand_in_for_a_failed_lookup(build, way, mode):
    rig = build(way, mode)
    rig.signal.fail_next_send("rate_limit", method="getUserStatus")
    _, ear = rig.connect()
    rig.signal.say("y")
    assert ear.next().text == "y"


def test_a_changed_safety_number_is_reported_and_never_trusted(build, way):
    rig = build(way)
    channel, ear = rig.connect()
    rig.signal.change_safety_number()
    rig.signal.say("y")
    assert ear.next() == envelopes.UNTRUSTED
    assert failure_of(channel.send, HELLO).name == "UntrustedIdentity"
    assert "trust" not in [call.method for call in rig.signal.calls]


@pytest.mark.parametrize("clean", [True, False])
def test_a_dropped_connection_fails_and_the_next_catches_up(build, way, clean):
    rig = build(way)
    channel, ear = rig.connect()
    rig.signal.drop_streams(clean=clean)
    assert not ear.failure().final
    rig.signal.say("y")
    assert connected(channel).next().text == "y"
    assert len(rig.signal.starts) == (way != "theirs")


def test_hanging_up_ends_listen_and_closing_ends_it_for_good(build, way):
    channel, ear = build(way).connect()
    channel.hang_up()
    assert ear.next() == ENDED
    ear = connected(channel)
    channel.close()
    assert ear.next() == ENDED
    assert Ear(channel).next() == ENDED


def test_hanging_up_interrupts_a_call(build, way):
    rig = build(way)
    rig.signal.response_delay = 600
    channel = rig.open({"health": 600})
    ear = Ear(channel)
    rig.signal.wait_for_call("version")
    channel.hang_up()
    assert [ear.next(), ear.next()] == [Link.CONNECTING, ENDED]


def test_an_oversized_event_is_reported_and_the_next_is_read(build, way):
    rig = build(way)
    _, ear = rig.connect()
    rig.signal.say("y" + " " * rpc.LINE_LIMIT + "but not yet")
    rig.signal.say("n")
    assert ear.next() == envelopes.UNREADABLE
    assert ear.next().text == "n"


def test_an_endless_line_takes_bounded_memory():
    tracemalloc.start()
    try:
        chunks = [b"x" * 65536] * 1000 + [b"\nnext\nunfinished"]
        assert [len(line) for line in rpc.lines(chunks)] == [rpc.LINE_LIMIT, 4]
        assert tracemalloc.get_traced_memory()[1] < 20 * rpc.LINE_LIMIT
    finally:
        tracemalloc.stop()


def test_an_event_of_many_lines_is_bounded_too(build):
    rig = build("theirs")
    _, ear = rig.connect()
    event = json.dumps(load("bot-owner-text")).encode()
    padding = (b"data:" + b" " * 10_000 + b"\n") * 200
    rig.signal.push_bytes(b"data:" + event[:-1] + b"\n" + padding + b"data:}\n\n")
    assert ear.next() == envelopes.UNREADABLE


@pytest.mark.parametrize("junk", [b"{", b"\xff", b"[" * 100_000], ids=["cut", "bytes", "deep"])
def test_junk_is_reported_and_the_next_event_is_read(build, way, junk):
    rig = build(way)
    _, ear = rig.connect()
    rig.signal.push_bytes(junk + b"\n" if way == "socket" else b"data:" + junk + b"\n\n")
    rig.signal.say("y")
    assert ear.next() == envelopes.UNREADABLE
    assert ear.next().text == "y"


def test_a_quiet_socket_stays_connected(build):
    rig = build()
    _, ear = rig.connect(call=2, between_checks=2.5)
    for _ in range(2):
        rig.signal.wait_for_call("listAccounts")
    rig.signal.say("still here")
    assert ear.next().text == "still here"
