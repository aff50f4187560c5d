"""What a running desk takes over from later sessions, through real processes."""

import json
import os
import signal
from contextlib import closing

import pytest

from relay_fsm.desk.process import DeskProcess
from tests.support.payloads import bash, recorded
from tests.support.proxy import URL, Proxy, trusting
from tests.support.relay import Relay
from tests.support.telegram import TelegramStandin
from tests.support.waiting import wait_until


def start_session(relay, name, **env):
    """What its user is told."""
    output = relay.hook(recorded("SessionStart.startup") | {"session_id": name}, **env).output
    wait_until(lambda: not any((relay.home.run / "offers").iterdir()), "the desk to take it")
    return output.get("systemMessage")


def presence(relay):
    checks = json.loads(relay.cli("doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["check"] == "presence")


@pytest.fixture
def desktop(relay, tmp_path):
    """The variables of a session on a display, and only that display answers."""
    program = tmp_path / "desktop/xprintidle"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\n[ "$DISPLAY" = :7 ] && echo 1000\n')
    program.chmod(0o755)
    relay.configure(idle=60)
    return {"DISPLAY": ":7", "PATH": f"{program.parent}:{os.defpath}"}


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="a Mac needs no display")
def test_a_display_is_taken_up_and_kept_while_prompts_and_signal_cli_go_on(relay, phone, desktop):
    hook = relay.hook(bash(), SIGNAL_CC_IDLE="0")
    prompt, desk = phone.wait_for_text("rm -rf"), relay.desk()
    assert presence(relay)["status"] == "warn"

    start_session(relay, "desktop", **desktop)
    for number in range(10, 16):
        start_session(relay, f"ssh-{number}", DISPLAY=f"localhost:{number}")

    found = presence(relay)  # from a terminal that has no display
    assert (found["status"], "`xprintidle`" in found["detail"]) == ("ok", True)
    phone.react(prompt.timestamp, "👍")
    assert hook.decision == {"behavior": "allow"}
    assert (relay.desk(), phone.starts[0].running) == (desk, True)


def test_a_program_is_found_on_a_later_sessions_path(relay, phone, tmp_path):
    name = "signal-cli-by-another-name"
    os.rename(relay.settings["signal_cli"], tmp_path / name)
    relay.configure(signal_cli=name)
    start_session(relay, "first")
    assert "was not found" in wait_until(DeskProcess(relay.home).trouble, "it to fail")
    pid = relay.report().pid
    start_session(relay, "second", PATH=f"{os.defpath}:{tmp_path}")
    assert relay.desk().pid == pid


def test_an_offer_is_private_and_brief_and_holds_no_key(relay):
    start_session(relay, "first")
    desk = relay.desk()
    desk.send_signal(signal.SIGSTOP)
    secrets = {"https_proxy": "http://me:hunter2@127.0.0.1:1", "ANTHROPIC_API_KEY": "sk-hush"}
    relay.hook(recorded("SessionStart.startup"), **secrets).finish()
    [offer] = (relay.home.run / "offers").iterdir()
    assert (offer.stat().st_mode & 0o077, offer.parent.stat().st_mode & 0o077) == (0, 0)
    assert b"sk-hush" not in relay.bytes_on_disk()
    desk.send_signal(signal.SIGCONT)
    wait_until(lambda: b"hunter2" not in relay.bytes_on_disk(), "the password to go")


def test_telegram_follows_the_proxy_that_works(tmp_path):
    with (
        TelegramStandin() as telegram,
        Proxy(telegram.url) as office,
        Proxy(telegram.url) as home,
        closing(Relay(tmp_path)) as relay,
    ):
        relay.configure(idle=0, **telegram.settings | {"api_url": URL})
        relay.env |= trusting(tmp_path)
        office.is_broken = True
        start_session(relay, "first", https_proxy=office.address)
        wait_until(DeskProcess(relay.home).trouble, "it to fail")
        desk = relay.report().pid

        assert start_session(relay, "second", all_proxy=f"socks5://{home.address}") is None
        hook = relay.hook(bash(session_id="third"))  # which has no proxy
        prompt = telegram.wait_for_text("rm -rf")
        relay.wait_for_row("SELECT 1 FROM waiting")
        office.is_broken, home.is_broken = False, True
        wait_until(lambda: office.greetings, "the desk to change over")
        telegram.press(prompt, "Allow")

        assert hook.decision == {"behavior": "allow"}
        assert relay.desk().pid == desk


def test_a_desk_whose_version_is_a_release_candidate(relay, phone):
    start_session(relay, "first")
    desk = relay.desk()
    report = relay.report()._asdict()
    (relay.home.run / "desk.json").write_text(json.dumps(report | {"version": "99.0.0rc1"}))
    hook = relay.hook(bash())
    phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
    assert (hook.decision, relay.desk()) == ({"behavior": "allow"}, desk)
