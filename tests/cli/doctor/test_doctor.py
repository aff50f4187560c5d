"""`doctor`, through real processes."""

import json
import os
import signal

import pytest

from relay_fsm.adapters import system
from tests.support.relay import ROOT
from tests.support.signal import BOT
from tests.support.signal.listener import Listener
from tests.support.waiting import wait_until


def examine(user, status):
    report = json.loads(user.run("doctor", "--json").ends(status))
    assert report["ok"] is (status == 0)
    return {row["check"]: row for row in report["checks"]}


def failures(user):
    return {
        name: row["detail"] for name, row in examine(user, 1).items() if row["status"] == "fail"
    }


def test_a_healthy_relay_with_no_number_or_user_name_in_the_report(user):
    output = user.run("doctor").ends(0)
    passed = [line.split()[1] for line in output.splitlines() if line.startswith("ok")]
    assert " ".join(passed) == "config files journal signal-cli desk account presence bridge"
    assert "warn  replies       None has come yet" in output
    assert "`claude` is not on PATH" in output
    assert "+1555" not in output
    assert str(user.relay.folder) not in output


def test_a_live_desk_is_asked_and_left_alone(user):
    examine(user, 0)
    desk, starts = user.relay.desk(), len(user.phone.starts)
    user.phone.say("status")
    user.phone.wait_for_text("Away is off")
    assert "The last came" in examine(user, 0)["replies"]["detail"]
    assert [start.argv for start in user.phone.starts[starts:]] == [["--version"]]
    assert (user.relay.desk(), user.phone.listening()) == (desk, 1)
    user.configure(wait=60)
    assert "before the settings changed" in examine(user, 0)["replies"]["detail"]


def test_no_config_and_nothing_is_created(user):
    user.home.config.unlink()
    assert "yet; run `relay-fsm setup`" in failures(user)["config"]
    assert not list(user.home.root.iterdir())


@pytest.mark.parametrize(
    ("settings", "check", "cause"),
    [
        ({"wiat": 5}, "config", 'did you mean "wait"'),
        ({"signal_cli": "/nowhere/signal-cli"}, "signal-cli", "was not found"),
        ({"owner": "+15555550199"}, "account", "does not know the owner's number"),
        ({"bot": "+15555550199"}, "account", "does not have the account"),
        ({"idle": 60, "idle_command": ["/bin/echo", "soon"]}, "presence", "printed no number"),
    ],
)
def test_a_wrong_setting(user, settings, check, cause):
    user.configure(**settings)
    found = failures(user)
    assert list(found) == [check]
    assert cause in found[check]


def test_an_old_version(user):
    user.phone.version = "0.14.4"
    assert "Found signal-cli 0.14.4" in failures(user)["signal-cli"]


def test_a_port_in_use(user):
    other = Listener(lambda client: client.recv(65536))
    user.callback(other.close)
    user.configure(port=other.address[1])
    assert f"Port {other.address[1]} is in use" in failures(user)["signal-cli"]


def test_a_daemon_on_a_port_gets_one_subscriber(user):
    user.configure(port=user.phone.port)
    assert "on port" in examine(user, 0)["signal-cli"]["detail"]
    assert len(user.phone.streams) == 1


def test_an_account_that_another_signal_cli_holds(user):
    user.hold_the_account()
    assert "Another signal-cli holds" in failures(user)["account"]


def test_a_fix_shows_at_once(user):
    user.phone.registered = False
    assert "account" in failures(user)
    user.phone.registered = True
    examine(user, 0)


def test_replies_that_cannot_be_read(user):
    examine(user, 0)
    event = ROOT / "tests/adapters/signal/envelopes/bot-error-outdated-daemon.json"
    user.phone.push(json.loads(event.read_text()) | {"account": BOT.number})
    wait_until(lambda: user.relay.report().trouble, "the desk to notice")
    assert "cannot read incoming messages" in failures(user)["replies"]


def test_files_that_others_can_read(user):
    user.home.config.chmod(0o644)
    assert "config.json. Run `chmod -R go= ~/relay`" in failures(user)["files"]


def test_a_damaged_journal(user):
    user.home.journal.write_bytes(b"not a database" * 100)
    assert "set aside" in failures(user)["journal"]
    assert examine(user, 0)["journal"]["status"] == "warn"


def test_a_suspended_desk_is_reported_and_replaced(user):
    examine(user, 0)
    desk = user.relay.desk()
    desk.send_signal(signal.SIGSTOP)
    assert "suspended, and has been replaced" in examine(user, 0)["desk"]["detail"]
    assert user.relay.desk().pid != desk.pid


def test_the_old_plugins_desk(user):
    user.callback(os.close, system.lock(user.home.root / "desk.lock"))
    assert "signal-plugin-cc's desk still runs" in failures(user)["old desk"]


def test_the_presence_source_is_named(user):
    user.configure(idle=60, idle_command=["/bin/echo", "125"])
    assert examine(user, 0)["presence"]["detail"] == "Idle for 2 min, by `idle_command`."
