import pytest

from relay_fsm.adapters.channels.signal import envelopes
from relay_fsm.core.chat import Flaw, Poll, Reply
from relay_fsm.ports import ForeignMessage
from tests.adapters.signal.rig import HELLO, connected, failure_of
from tests.adapters.signal.samples import NAMES, load
from tests.channels.phones import GROUP
from tests.support.signal import BOT, OWNER, STRANGER
from tests.support.signal.service import Group


def read(event, mode):
    account = BOT if mode == "bot" else OWNER
    parties = envelopes.Parties(account.number, OWNER.number, OWNER.uuid, GROUP)
    return envelopes.read(event, parties, 1790001000)


def in_group(rig):
    rig.signal.groups[GROUP] = Group("Relay", [BOT, OWNER, STRANGER])
    channel = rig.open(group=GROUP)
    return channel, connected(channel)


def test_of_all_the_samples_only_the_groups_are_news(mode):
    names = [name for name in NAMES if name.startswith(mode) and "error" not in name]
    news = {name[11:]: found for name in names if (found := read(load(name), mode))}
    assert set(news) == {"group-from-owner", "group-edit-from-owner", "group-from-other"}
    assert news["group-from-owner"].text == "y"
    assert news["group-edit-from-owner"].flaw is Flaw.EDITED
    assert news["group-from-other"].ref.startswith("other:")


def test_what_one_relay_writes_is_never_the_owners_word_to_another(build):
    rig = build("theirs", "own")
    channel, ear = in_group(rig)
    assert not channel.chat.holds_notes
    channel.send(HELLO)
    call = rig.signal.wait_for_call("send")
    assert call.params["notifySelf"] is True
    assert channel.chat.limit + len(call.text.encode()) - len("hello") == 2000

    as_a_transcript = rig.signal.say(call.text, group=GROUP, device=3)
    rig.signal.say("hello", group=GROUP, device=2)

    assert ear.next() == ForeignMessage(str(as_a_transcript))
    assert isinstance(ear.next(), Reply)


def test_a_real_message_from_the_owners_own_account_is_a_programs():
    event = load("bot-ignore-group-from-owner") | {"account": OWNER.number}
    assert isinstance(read(event, "own"), ForeignMessage)


@pytest.mark.parametrize("missed", [OWNER, STRANGER])
def test_a_send_has_failed_only_if_it_missed_the_owner(build, missed):
    rig = build("theirs")
    channel, _ = in_group(rig)
    rig.signal.fail_next_send("identity", only=missed)
    if missed == OWNER:
        assert failure_of(channel.send, HELLO).name == "UntrustedIdentity"
    else:
        assert channel.send(HELLO).isdigit()


def test_a_poll_that_another_channel_sent_is_left_alone(build):
    rig = build("theirs", "own")
    channel, _ = rig.connect()
    channel.retire("t0f3a:41", Poll("Which?", ("a", "b")), "Timed out.")
    assert "sendPollTerminate" not in [call.method for call in rig.signal.calls]


def test_a_group_can_be_created(build, mode):
    rig = build("theirs", mode)
    channel, ear = rig.connect()
    rig.signal.say("hello")
    ear.next()
    group = channel.create_group("Relay")
    assert set(rig.signal.groups[group].members) == {rig.signal.account, OWNER}
