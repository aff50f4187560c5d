import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay_fsm.adapters.channels.signal import failures
from relay_fsm.core.chat import Message, Poll
from relay_fsm.core.display.text import Span, Style, Text, bold, code, join
from tests.adapters.signal.rig import HELLO, OURS, failure_of
from tests.support.signal import OWNER


def addressed(rig, **params):
    return {"account": rig.signal.account.number, "recipient": [OWNER.number], **params}


def test_a_message_goes_as_written_with_its_styles_and_file(build, way, mode):
    rig = build(way, mode)
    channel, _ = rig.connect()
    text = join("🔧 ", bold("mcp__a_b__c"), "\n", code("_ * < & ` 👍"))
    ref = channel.send(Message(text, attachment="all of it é"))
    call = rig.signal.wait_for_call("send")
    assert ref == str(call.timestamp)
    data = base64.b64encode("all of it é".encode()).decode()
    assert call.params == addressed(
        rig,
        message="🔧 mcp__a_b__c\n_ * < & ` 👍",
        textStyle=["3:11:BOLD", "15:12:MONOSPACE"],
        attachment=[f"data:text/plain;filename=full.txt;base64,{data}"],
        **({"notifySelf": True} if mode == "own" else {}),
    )


def test_odd_text_and_ranges_still_send(build, way):
    rig = build(way)
    channel, _ = rig.connect()
    spans = (Span(Style.BOLD, 1, 99), Span(Style.CODE, 1, 1))
    channel.send(Message(Text("a\ud800b", spans), attachment="\ud800"))
    assert rig.signal.wait_for_call("send").params["textStyle"] == ["1:2:BOLD"]


@pytest.mark.parametrize("multiple", [True, False])
def test_a_poll_is_sent_and_closed_quietly(build, way, multiple):
    rig = build(way, "own")
    channel, _ = rig.connect()
    poll = Poll("Which?", ("a", "b"), multiple)
    ref = channel.send(poll)
    channel.retire(ref, poll, "Timed out.")
    assert rig.signal.wait_for_call("sendPollCreate").params == addressed(
        rig,
        question="Which?",
        option=["a", "b"],
        noMulti=not multiple,
    )
    closing = rig.signal.wait_for_call("sendPollTerminate")
    assert closing.params == addressed(rig, pollTimestamp=int(ref))


def test_a_long_question_or_label_is_shortened(build):
    rig = build()
    channel, _ = rig.connect()
    channel.send(Poll("q" * 101, ("a" * 100, "b" * 101, "👍" * 51)))
    params = rig.signal.wait_for_call("sendPollCreate").params
    assert params["question"] == "q" * 99 + "…"
    assert params["option"] == ["a" * 100, "b" * 99 + "…", "👍" * 49 + "…"]


def test_impossible_polls_and_retired_messages_make_no_call(build):
    rig = build(mode="own")
    channel, _ = rig.connect(between_checks=600)
    calls = len(rig.signal.calls)
    for question, options in [("q", "a"), ("q", "abcdefghijk"), ("q", "a "), (" ", "ab")]:
        assert failure_of(channel.send, Poll(question, tuple(options))).final
    channel.retire("1790000000000", HELLO, "Timed out.")
    assert len(rig.signal.calls) == calls


def test_concurrent_sends_each_get_their_own_ref(build, way):
    rig = build(way)
    channel, _ = rig.connect()
    texts = [f"prompt {number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        refs = list(pool.map(lambda text: channel.send(Message(Text(text))), texts))
    assert [rig.signal.sent[int(ref)] for ref in refs] == texts


def test_a_slow_send_holds_up_neither_replies_nor_other_sends(build, way):
    rig = build(way)
    channel, ear = rig.connect(call=600)
    rig.signal.fail_next_send("stall")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(failure_of, channel.send, HELLO)
        try:
            rig.signal.wait_for_call("send")
            rig.signal.say("y", quote=int(channel.send(HELLO)))
            assert ear.next().text == "y"
        finally:
            channel.hang_up()
        assert slow.result().unsure


@pytest.mark.parametrize(
    ("kind", "name", "final", "unsure", "retry_after"),
    [
        ("network", "NetworkFailure", False, True, 0),
        ("unregistered", "UnknownOwner", True, False, 0),
        ("identity", "UntrustedIdentity", True, False, 0),
        ("prekey", "InvalidPreKey", False, False, 0),
        ("rate_limit", "RateLimited", False, False, 30),
        ("captcha", "CaptchaRequired", True, False, 0),
        ("internal", "DaemonError", False, True, 0),
    ],
)
@pytest.mark.parametrize("way", OURS)
def test_a_failed_send_says_what_kind(build, way, kind, name, final, unsure, retry_after):
    rig = build(way)
    channel, _ = rig.connect()
    rig.signal.fail_next_send(kind)
    error = failure_of(channel.send, HELLO)
    assert vars(error) == {
        "name": name,
        "final": final,
        "unsure": unsure,
        "retry_after": retry_after,
    }
    assert channel.send(HELLO).isdigit()


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (-3, "NetworkFailure"),
        (-4, "UntrustedIdentity"),
        (-6, "CaptchaRequired"),
        (-32601, "OldVersion"),
        (-32602, "UnknownAccount"),
        ([], "DaemonError"),
    ],
)
def test_an_error_without_results_is_read_by_its_code(code, name):
    assert failures.refused({"code": code, "message": "hello", "data": None}).name == name


def test_bad_input_is_final(build, way):
    channel, _ = build(way).connect()
    error = failure_of(channel.send, Message(Text()))
    assert (error.name, error.final) == ("BadInput", True)


@pytest.mark.parametrize("kind", ["hang_up", "stall"])
def test_a_send_without_a_response_is_unsure_and_not_repeated(build, way, kind):
    rig = build(way)
    channel, _ = rig.connect(call=3)
    rig.signal.fail_next_send(kind)
    error = failure_of(channel.send, HELLO)
    assert (error.unsure, error.final) == (True, False)
    assert (error.name == "TimeoutError") is (kind == "stall")
    assert list(rig.signal.sent.values()) == ["hello"]


def test_a_send_that_never_left_is_not_unsure(build, way):
    rig = build(way)
    channel = rig.open()
    assert not failure_of(channel.send, HELLO).unsure
    channel, ear = rig.connect()
    rig.signal.drop_streams()
    ear.failure()
    error = failure_of(channel.send, HELLO)
    assert (error.unsure, error.final) == (False, False)
