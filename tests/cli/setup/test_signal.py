"""Both Signal set-ups, from nothing to an answered prompt, and running them again."""

import io
import re
from pathlib import Path

import segno

from tests.support.signal import BOT, OWNER, STRANGER, VERIFICATION_CODE
from tests.support.waiting import wait_until

AS_OWNER = ("setup", "--owner", OWNER.number)
AS_BOT = (*AS_OWNER, "--bot", BOT.number)
CAPTCHA = "signalcaptcha://signal-hcaptcha.registration." + "x" * 2500
PIN = "90817263"


def test_linking_at_a_terminal(newcomer):
    user = newcomer("own", registered=False)
    run = user.run("setup", terminal=True)
    run.answer("[signal-cli]: ", "")
    run.answer("country code: ", "555 0101")
    run.wait_for("It must be a phone number")
    run.answer("country code: ", "+1 (555) 555-0101")
    run.answer("Enter for Note to Self: ", "")
    run.answer("Enter for none: ", "")
    run.wait_for("Waiting for the scan")
    [address] = user.phone.links
    user.phone.scan_link()
    run.skip_projects()
    user.allow_the_test()
    output = run.ends(0)
    assert "Your answer arrived: Allowed" in output
    assert user.settings == {"owner": OWNER.number, "signal_cli": str(user.program)}
    assert user.relay.outcomes(1) == ["answered"]
    modes = [path.stat().st_mode & 0o777 for path in (user.home.root, user.home.config)]
    assert modes == [0o700, 0o600]
    # White on black whatever the theme, and cell for cell what segno itself draws.
    drawn, expected = re.findall("\x1b\\[38;5;231m\x1b\\[48;5;16m(.*?)\x1b", output), io.StringIO()
    segno.make_qr(address, error="l").terminal(expected, border=2, compact=True)
    assert drawn[:-1] == expected.getvalue().splitlines()[:-1]


def test_linking_by_flags_with_the_code_in_a_file(newcomer, tmp_path):
    user = newcomer("own", registered=False)
    run = user.run(*AS_OWNER, "--qr-file", tmp_path / "qr.png")
    run.wait_for("Waiting for the scan")
    assert (tmp_path / "qr.png").read_bytes().startswith(b"\x89PNG")
    user.phone.scan_link()
    user.allow_the_test()
    run.ends(0)


def test_registering_at_a_terminal_with_a_slip_at_each_step(newcomer):
    user = newcomer(registered=False)
    user.phone.pin = PIN
    run = user.run("setup", terminal=True)
    run.answer("[signal-cli]: ", "")
    run.answer("country code: ", OWNER.number)
    run.answer("Enter for Note to Self: ", BOT.number)
    run.wait_for("signs out any phone")
    run.answer("[y/N]: ", "y")
    run.answer("signalcaptcha:// link: ", "signalcaptcha://expired")
    run.wait_for("Signal refused the captcha")
    run.answer("signalcaptcha:// link: ", CAPTCHA)
    run.answer("[Claude]: ", "Relay")
    run.answer("Signal sent: ", "000000")
    run.wait_for("did not accept the code")
    run.answer("Signal sent: ", "123-456")
    run.answer("Signal PIN: ", "1111")
    run.wait_for("That PIN is wrong")
    run.answer("Signal PIN: ", PIN)
    user.confirm(run)
    run.skip_projects()
    user.allow_the_test()
    assert PIN not in run.ends(0)
    assert user.called("register")[-1]["captcha"] == CAPTCHA
    assert (user.phone.profile_name, user.settings["bot"]) == ("Relay", BOT.number)


def test_registering_by_flags_takes_two_runs_and_keeps_no_secret(newcomer):
    user = newcomer(registered=False)
    assert "--register" in user.run(*AS_BOT).ends(2)
    assert not user.called("register")
    assert re.search("(?s)signalcaptchas.org.*--captcha", user.run(*AS_BOT, "--register").ends(2))
    first = (*AS_BOT, "--register", "--captcha", CAPTCHA)
    assert "--code" in user.run(*first).ends(2)
    assert "by a call" in user.run(*first, "--voice").ends(2)
    run = user.confirm(user.run(*first, "--code", VERIFICATION_CODE, "--pin", PIN))
    user.allow_the_test()
    output = run.ends(0)
    assert len(user.called("register")) == 3  # another would void the code
    assert (user.phone.profile_name, user.phone.pin) == ("Claude", PIN)
    traces = f"{output}{[start.argv for start in user.phone.starts]}".encode()
    traces += user.relay.bytes_on_disk() + user.home.config.read_bytes()
    assert not re.search(
        rf"signal-hcaptcha|(?<![.\d])({VERIFICATION_CODE}|{PIN})\b".encode(), traces
    )


def test_a_wrong_pin_from_a_flag_is_tried_once(newcomer):
    user = newcomer(registered=False)
    user.phone.pin, user.phone.code_requested = PIN, True
    output = user.run(*AS_BOT, "--code", VERIFICATION_CODE, "--pin", "1111").ends(2)
    assert "That PIN is wrong" in output
    assert [params.get("pin") for params in user.called("verify")] == [None, "1111"]


def test_again_keeps_other_keys_and_a_working_account(newcomer):
    user = newcomer()
    user.write({"owner": STRANGER.number, "wait": "120", "escalation_seconds": None})
    user.confirm(user.run(*AS_BOT, "--register", "--captcha", CAPTCHA, "--no-test")).ends(0)
    assert not user.called("register")
    kept = {"wait": "120", "escalation_seconds": None}
    assert user.settings == {"owner": OWNER.number, "bot": BOT.number, **kept}


def test_again_leaves_a_connected_desk_alone(newcomer):
    user = newcomer()
    run = user.confirm(user.run(*AS_BOT))
    user.allow_the_test()
    run.ends(0)
    desk, starts = user.relay.desk(), len(user.phone.starts)
    run = user.run("setup")
    user.allow_the_test()
    run.ends(0)
    assert user.relay.desk() == desk
    assert [start.argv for start in user.phone.starts[starts:]] == [["--version"]]


def test_a_home_of_signal_plugin_cc_works_as_it_is(newcomer):
    user = newcomer("own")
    content = b'\xef\xbb\xbf{\r\n"owner": "+1 555 555 0101",\r\n"port": "%d"}' % user.phone.port
    user.write(content)
    user.home.relay_log.write_text('{"outcome": "old"}\n')
    run = user.run("setup")
    user.allow_the_test()
    run.ends(0)
    assert user.home.config.read_bytes() == content
    assert user.relay.outcomes(2) == ["old", "answered"]
    assert not user.phone.starts


def test_nothing_is_linked_through_a_daemon_whose_first_sync_cannot_be_watched(newcomer):
    user = newcomer("own", registered=False)
    assert "Stop it, and run" in user.run(*AS_OWNER, "--port", user.phone.port).ends(1)
    assert not user.called("startLink")


def test_the_keys_of_an_interrupted_link_go_whatever_is_set_up_next(newcomer):
    user = newcomer()
    left = Path(user.relay.env["HOME"]) / ".local/share/signal-cli/relay-fsm-old"
    (left / "data").mkdir(parents=True)
    user.confirm(user.run(*AS_BOT, "--no-test")).ends(0)
    assert not left.exists()


def test_a_code_that_cannot_be_read_is_explained(newcomer):
    user = newcomer()
    run = user.run(*AS_BOT, "--no-test")
    code = run.code()
    user.phone.change_safety_number()
    user.phone.say(code)
    run.wait_for("safety number has changed")


def test_queued_messages_wait_for_the_desk(newcomer):
    user = newcomer("own")
    user.phone.say("status")
    user.phone.say("a private word", sender=STRANGER)
    user.run(*AS_OWNER, "--no-test").ends(0)
    assert (len(user.phone.queued), user.phone.lost) == (2, [])
    run = user.run("setup")
    user.phone.wait_for_text("Away is off")
    user.allow_the_test()
    run.ends(0)
    assert b"private word" not in user.relay.bytes_on_disk()


def test_a_number_that_signal_reactivates_needs_no_code(newcomer):
    user = newcomer(registered=False)
    user.phone.can_reactivate = True
    assert "needs no code" in user.confirm(user.run(*AS_BOT, "--register", "--no-test")).ends(0)
    assert not user.called("verify")


def test_pairing_hands_the_owners_place_to_their_new_account(newcomer):
    user = newcomer()
    user.confirm(user.run(*AS_BOT, "--no-test")).ends(0)
    heir = user.phone.pass_number_on(OWNER)
    user.relay.cli("doctor")
    user.phone.say("status", sender=heir)
    wait_until(lambda: user.relay.report().trouble, "the desk to notice")
    assert "setup --pair" in user.run("doctor").ends(1)

    run = user.run("setup", "--pair")
    user.phone.say(run.code(), sender=heir)
    prompt = user.phone.wait_for_text("A test;")
    user.phone.react(prompt.timestamp, "👍", sender=heir)
    run.ends(0)
    assert prompt.params["recipient"] == [heir.uuid]
