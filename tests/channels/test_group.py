"""What is particular to a Signal group, through real processes."""

import pytest

from relay_fsm.adapters.channels.signal.envelopes import RELAY_MARK
from tests.channels.phones import GROUP, HAS_BEEN_READ
from tests.support.payloads import bash
from tests.support.signal import STRANGER

OTHER_GROUP = "B" * 43 + "="


@pytest.fixture(params=["group-own", "group-bot"])
def way(request):
    return request.param


def test_the_owners_other_chats_are_never_read(relay, phone):
    hook = relay.hook(bash())
    prompt = phone.sees("rm -rf")
    assert prompt.params["groupId"] == [GROUP]
    for where in ({}, {"group": OTHER_GROUP}):
        for text in ("status", "y", "meet at the lighthouse"):
            phone.signal.say(text, **where)
            phone.signal.say(text, quote=prompt.timestamp, **where)
        phone.signal.react(prompt.timestamp, "👍", **where)

    phone.say("n", quote=prompt)

    assert hook.decision["behavior"] == "deny"
    assert len(relay.sql("SELECT * FROM heard")) == 1
    assert relay.sql("SELECT * FROM posts WHERE role = 'stray'") == []


@pytest.mark.parametrize("who", ["member", "relay"])
def test_a_plain_yes_after_someone_else_spoke_gets_a_hint(relay, phone, who):
    hook = relay.hook(bash())
    prompt = phone.sees("rm -rf")
    relay.wait_for_row(HAS_BEEN_READ)
    if who == "member":
        phone.signal.say("Shall we meet at the lighthouse?", sender=STRANGER, group=GROUP)
    else:
        phone.signal.say(f"The lighthouse is waiting.{RELAY_MARK}", group=GROUP, device=3)

    phone.say("ok")

    phone.sees("meant for someone else")
    phone.say("n", quote=prompt)
    assert hook.decision["behavior"] == "deny"
    assert "lighthouse" not in hook.stdout
    for secret in ("lighthouse", STRANGER.number, STRANGER.uuid, GROUP):
        assert secret.encode() not in relay.bytes_on_disk()


def test_a_group_that_the_account_is_not_in_is_named(relay, phone):
    relay.configure(group=OTHER_GROUP)
    assert relay.hook(bash()).output is None
    assert relay.log(2)[1]["error"] == "UnknownGroup"
