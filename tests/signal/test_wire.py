"""What the relay believes of signal-cli. The stand-in must give the real program's answers."""

import subprocess

import pytest

from relay_fsm.adapters.channels.signal.outgoing import QUOTED, data_uri
from tests.signal.networks import RECORDS
from tests.support.signal import BOT, OWNER
from tests.support.signal_rig import CAPTCHA, RpcError
from tests.support.waiting import PATIENCE

TO_OWNER = {"recipient": [OWNER.number]}


def uuids(daemon):
    """The owner's, by a lookup and from the contacts."""
    [status] = daemon.call("getUserStatus", **TO_OWNER)
    [contact] = daemon.call("listContacts", **TO_OWNER, allRecipients=True)
    return status["uuid"], contact["uuid"]


def next_message(daemon):
    """The next envelope with words in it."""
    while True:
        envelope = daemon.receive()["envelope"]
        data = envelope.get("dataMessage") or envelope.get("syncMessage", {}).get("sentMessage")
        if data and data["message"]:
            return envelope | data


def refusal(daemon, method, **params):
    with pytest.raises(RpcError) as caught:
        daemon.call(method, **params)
    return caught.value.body


def test_a_lookup_of_ones_own_number_is_not_the_uuid_on_ones_messages(network):
    signal = network("own")
    with signal.with_account() as daemon:
        assert uuids(daemon) == (signal.owner.pni, signal.owner.aci)
    daemon = signal.daemon()
    signal.owner.say("a note")
    note = next_message(daemon)
    assert note["sourceUuid"] == note["destinationUuid"] == signal.owner.aci


def test_a_bot_learns_an_accounts_uuid_only_from_a_message(network):
    signal = network("bot")
    signal.with_account().close()
    daemon, owner = signal.daemon(), signal.owner
    assert uuids(daemon) == (owner.pni, None)
    [result] = daemon.call("send", **TO_OWNER, message="hello")["results"]
    [identity] = daemon.call("listIdentities", number=OWNER.number)
    assert result["recipientAddress"]["uuid"] is identity["uuid"] is None
    owner.say("hello")
    assert next_message(daemon)["sourceUuid"] == owner.aci
    assert uuids(daemon) == (owner.aci, owner.aci)
    [contact] = daemon.call("listContacts", **TO_OWNER, allRecipients=True)
    assert (contact["name"], contact["profile"]["givenName"]) == ("", "Owner")


def test_a_hidden_number_shows_once_the_bot_has_written_to_it(network):
    signal = network("bot", hide_number=True)
    signal.with_account().close()
    daemon, owner = signal.daemon(), signal.owner
    for recipient, shown in [(owner.aci, None), (OWNER.number, OWNER.number)]:
        daemon.call("send", recipient=[recipient], message="hello")
        owner.say("hello")
        assert next_message(daemon)["sourceNumber"] == shown


def test_an_unlisted_number_is_reached_only_by_uuid(network):
    signal = network("bot", hide_number=True, unlisted=True)
    signal.with_account().close()
    daemon = signal.daemon()
    [result] = refusal(daemon, "send", **TO_OWNER, message="hello")["data"]["response"]["results"]
    assert result["type"] == "UNREGISTERED_FAILURE"
    signal.owner.say("hello")
    uuid = next_message(daemon)["sourceUuid"]
    assert daemon.call("listContacts", **TO_OWNER, allRecipients=True) == []
    assert daemon.call("send", recipient=[uuid], message="hello")["results"][0]["type"] == "SUCCESS"


def test_a_bot_only_invites_someone_who_has_never_written(network):
    signal = network("bot")
    signal.with_account().close()
    daemon = signal.daemon()

    def new_group():
        group = daemon.call("updateGroup", name="Relay", member=[OWNER.number])["groupId"]
        [listed] = daemon.call("listGroups", groupId=[group])
        sent = daemon.call("send", groupId=[group], message="hello")
        return len(listed["members"]), len(listed["pendingMembers"]), len(sent["results"]), group

    assert new_group()[:3] == (1, 1, 0)
    signal.owner.say("hello")
    next_message(daemon)
    *counts, group = new_group()
    assert counts == [2, 0, 1]
    last_admin = refusal(daemon, "quitGroup", groupId=group)
    assert (last_admin["code"], "specify a new admin" in last_admin["message"]) == (-1, True)


def test_what_a_changed_safety_number_held_comes_behind_the_next_message(network):
    signal = network("bot")
    signal.with_account().close()
    daemon, owner = signal.daemon(), signal.owner
    owner.say("old phone")
    next_message(daemon)
    owner.change_safety_number()
    owner.say("held")
    assert daemon.receive()["exception"]["type"] == "UntrustedIdentityException"
    assert refusal(daemon, "send", **TO_OWNER, message="hello")["code"] == -4
    wrong = refusal(daemon, "trust", recipient=OWNER.number, verifiedSafetyNumber="1" * 60)
    assert (wrong["code"], "Failed to set the trust" in wrong["message"]) == (-1, True)
    [identity] = daemon.call("listIdentities", number=OWNER.number)
    daemon.call("trust", recipient=OWNER.number, verifiedSafetyNumber=identity["safetyNumber"])
    owner.say("next")
    assert [next_message(daemon)["message"] for _ in range(2)] == ["next", "held"]


def test_the_words_for_a_refused_captcha_a_wrong_code_and_an_expired_qr_code(network):
    signal = network("bot")
    daemon, bot = signal.daemon(), {"account": BOT.number}
    assert "[403]" in refusal(daemon, "register", **bot, captcha="refused")["message"]
    daemon.call("register", **bot, captcha=CAPTCHA)
    wrong = refusal(daemon, "verify", **bot, verificationCode="000000")
    assert wrong["message"] == "Verify error: [401] Authorization failed!"
    finishing = daemon.begin("finishLink", **daemon.call("startLink"))
    signal.expire_links()
    assert "Connection closed" in finishing.result(PATIENCE)["error"]["message"]


def test_opening_data_whose_first_sync_failed_deletes_the_accounts_records(network):
    signal = network("own")
    signal.slow_storage(0, fails=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([signal.program, "link"], env=signal.user.relay.env, **pipes) as link:
        signal.owner.scan_link(link.stdout.readline().strip())
        assert "Failed to sync storage data" in link.communicate(timeout=PATIENCE)[1]
    assert (link.returncode, signal.records()) == (0, RECORDS)
    signal.slow_storage(0)
    signal.open_and_sync()
    assert signal.records() < 2


def test_an_edit_and_a_quote_reach_the_phone_and_a_reply_names_the_edit(network):
    signal = network("bot")
    signal.with_account().close()
    daemon, owner = signal.daemon(), signal.owner
    prompt = latest = daemon.call("send", **TO_OWNER, message="prompt")["timestamp"]
    owner.say("y")
    next_message(daemon)
    for outcome in ("allowed", "too late"):
        edit = {"message": outcome, "textStyle": ["0:3:BOLD"], "editTimestamp": latest}
        sent = daemon.call("send", **TO_OWNER, **edit, attachment=[data_uri("all of it")])
        heard = owner.wait_for_text(outcome)
        assert (heard.timestamp, heard.edits) == (sent["timestamp"], latest)
        assert (heard.styles, list(heard.files)) == (["0:3:BOLD"], ["full.txt"])
        latest = heard.timestamp
    quote = {"quoteTimestamp": prompt, "quoteAuthor": BOT.number, "quoteMessage": QUOTED}
    daemon.call("send", **TO_OWNER, message="reminder", **quote)
    assert owner.wait_for_text("reminder").quotes == prompt
    owner.say("why?", quote=latest)
    assert next_message(daemon)["quote"]["id"] == latest


def test_without_notify_self_the_own_number_sends_only_a_transcript(network):
    signal = network("own")
    signal.with_account().close()
    daemon, owner = signal.daemon(), signal.owner
    group = daemon.call("updateGroup", name="Relay", member=[OWNER.number])["groupId"]
    for name, chat in {"notes": TO_OWNER, "group": {"groupId": [group]}}.items():
        prompt = daemon.call("send", **chat, message=f"loud {name}", notifySelf=True)["timestamp"]
        assert not owner.wait_for_text(f"loud {name}").is_transcript
        quote = {"quoteTimestamp": prompt, "quoteAuthor": OWNER.number, "quoteMessage": QUOTED}
        daemon.call("send", **chat, message=f"quiet {name}", **quote)
        heard = owner.wait_for_text(f"quiet {name}")
        assert (heard.is_transcript, heard.quotes) == (True, prompt)
