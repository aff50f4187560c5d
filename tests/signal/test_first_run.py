"""`setup`, or a configuration written by hand, leads to an answered prompt at the first try."""

import json
import os
import signal as signals
import threading
from contextlib import suppress

import psutil
import pytest

from tests.adapters.signal.rig import free_port
from tests.cli.setup.newcomer import REQUEST
from tests.signal.networks import RECORDS
from tests.support.payloads import bash
from tests.support.rig import tool
from tests.support.signal import BOT, OWNER
from tests.support.signal_rig import CAPTCHA, CODE
from tests.support.waiting import wait_until

AS_OWNER = ("setup", "--owner", OWNER.number)
AS_BOT = (*AS_OWNER, "--bot", BOT.number)
GROUP = ("--create-group", "Relay")


def scan(signal, run):
    start = len(run.seen)
    run.wait_for("Waiting for the scan")
    signal.owner.scan_link(run.seen[start:])
    return run


def linking(signal, *flags):
    return scan(signal, signal.user.run(*AS_OWNER, *flags))


def registering(signal, *flags):
    run = signal.user.run(*AS_BOT, "--register", "--captcha", CAPTCHA, *flags, terminal=True)
    run.answer("[Claude]: ", "")
    run.answer("Signal sent: ", CODE)
    run.answer("Enter for none): ", "")
    return run


def confirm(signal, run):
    code = run.code()
    signal.owner.say(code, group=signal.owner.wait_for_text(REQUEST).group)
    return run


def allow(signal, text):
    prompt = signal.owner.wait_for_text(text)
    signal.owner.react(prompt.timestamp, "👍", group=prompt.group)
    return prompt


def finish(signal, run):
    prompt = allow(signal, "A test;")
    assert "Your answer arrived: Allowed" in run.ends(0)
    assert prompt.group == signal.user.settings.get("group")
    assert known(signal) == {OWNER.number: signal.owner.aci}


def known(signal):
    return json.loads((signal.user.home.root / "identities.json").read_bytes())


def doctor(signal):
    checks = json.loads(signal.user.run("doctor", "--json").ends(0))["checks"]
    return {check["check"]: check["status"] for check in checks}


def is_allowed(signal):
    hook = signal.user.relay.hook(bash("git push"), PATH=os.defpath, SIGNAL_CC_IDLE="0")
    allow(signal, "git push")
    return hook.decision == {"behavior": "allow"}


def by_hand(signal, **settings):
    bot = BOT.number if signal.account == BOT.number else None
    signal.user.write(
        {"owner": OWNER.number, "bot": bot, "signal_cli": str(signal.program)} | settings
    )


@pytest.mark.parametrize("flags", [(), GROUP], ids=["alone", "in a group"])
def test_the_own_number(network, flags):
    signal = network("own")
    finish(signal, linking(signal, *flags))
    assert ("group" in signal.user.settings) == bool(flags)
    assert doctor(signal).items() >= {"owner": "ok", "replies": "ok"}.items()


@pytest.mark.parametrize("hide_number", [False, True], ids=["shown", "hidden"])
@pytest.mark.parametrize("flags", [(), GROUP], ids=["alone", "in a group"])
def test_a_new_bot(network, flags, hide_number):
    signal = network("bot", hide_number=hide_number)
    run = confirm(signal, registering(signal, *flags))
    run.skip_projects()
    finish(signal, run)
    signal.user.run(*AS_BOT, *flags, "--no-test").ends(0)
    signal.user.run("stop").ends(0)
    assert len(signal.daemon().call("listGroups")) == (1 if flags else 0)


def test_an_owner_who_is_only_invited_is_asked_to_accept(network):
    signal = network("bot", shares_profile=False)
    run = confirm(signal, registering(signal, *GROUP))
    run.wait_for("Accept the group's invitation")
    signal.owner.accept_invitation(signal.user.settings["group"])
    run.skip_projects()
    finish(signal, run)


def test_an_unlisted_owner_writes_first(network):
    signal = network("bot", hide_number=True, unlisted=True)
    assert "--pair`" in registering(signal).ends(1)
    run = signal.user.run(*AS_BOT, "--pair")
    signal.owner.say(run.code())
    finish(signal, run)


@pytest.mark.parametrize("way", ["socket", "port"])
@pytest.mark.parametrize("mode", ["own", "bot"])
def test_a_configuration_written_by_hand(network, mode, way):
    signal = network(mode, hide_number=True)
    if way == "port":
        signal.with_account("--http", f"127.0.0.1:{(port := free_port())}")
        by_hand(signal, port=port)
    else:
        signal.with_account().close()
        by_hand(signal)
    owner = "ok" if mode == "own" else "warn"
    assert doctor(signal).items() >= {"owner": owner, "replies": "warn"}.items()
    assert is_allowed(signal)
    assert doctor(signal).items() >= {"owner": "ok", "replies": "ok"}.items()


def test_a_hidden_member_of_a_group_that_is_configured_by_hand(network):
    signal = network("bot", hide_number=True)
    signal.with_account().close()
    with signal.daemon() as daemon:
        signal.owner.say("hello")
        uuid = daemon.receive()["envelope"]["sourceUuid"]
        by_hand(signal, group=daemon.call("updateGroup", name="Relay", member=[uuid])["groupId"])
    assert is_allowed(signal)


def test_a_prompt_is_not_called_sent_to_a_group_that_the_owner_has_not_joined(network):
    signal = network("bot")
    with signal.with_account() as daemon:
        group = daemon.call("updateGroup", name="Relay", member=[OWNER.number])["groupId"]
    by_hand(signal, group=group)
    assert "Accept its invitation" in signal.user.run("setup").ends(1)


def test_an_expired_qr_code_is_renewed(network):
    signal = network("own")
    run = signal.user.run(*AS_OWNER, "--no-test")
    run.wait_for("Waiting for the scan")
    signal.expire_links()
    run.wait_for("That code has expired")
    assert "Linked" in scan(signal, run).ends(0)


def test_a_slow_first_sync_leaves_every_record(network):
    signal = network("own")
    signal.slow_storage(12)
    run = linking(signal)
    run.wait_for("Linked")
    signal.slow_storage(0)
    finish(signal, run)
    signal.user.run("stop").ends(0)
    signal.open_and_sync()
    assert signal.records() == RECORDS


@pytest.mark.parametrize("ending", [None, signals.SIGINT, signals.SIGKILL], ids=str)
def test_a_failed_first_sync_leaves_every_record_even_if_setup_is_not_there_to_see(network, ending):
    signal = network("own")
    signal.slow_storage(4 if ending else 0, fails=True)
    run = linking(signal)
    run.wait_for("reading your contacts")
    if ending:
        os.killpg(run.process.pid, ending)
    told = run.ends(-9 if ending == signals.SIGKILL else 1)
    assert ("linked devices" in told.partition("reading your contacts")[2]) == (ending != 9)
    assert not ending or linking_processes(signal)
    wait_until(lambda: not linking_processes(signal), "signal-cli to end by itself")
    signal.slow_storage(0)
    with signal.daemon() as daemon:
        assert daemon.call("listAccounts") == []

    run = linking(signal)
    finish(signal, run)
    assert ("An earlier setup ended" in run.output) == bool(ending)
    signal.user.run("stop").ends(0)
    signal.open_and_sync()
    assert signal.records() == RECORDS
    assert not list(signal.folder.glob(".local/share/signal-cli/relay-fsm-*"))


def linking_processes(signal):
    lines = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    return [line for line in lines if str(signal.folder) in line and " link " in line]


@pytest.mark.parametrize("step", ["linking", "registering", "starting", "running"])
def test_an_outdated_signal_cli_is_named(network, step):
    signal = network("own" if step == "linking" else "bot")
    if step in ("starting", "running"):
        signal.with_account().close()
        by_hand(signal)
    if step == "running":
        assert is_allowed(signal)
    signal.outdate()
    if step == "linking":
        run = signal.user.run(*AS_OWNER)
        run.wait_for("Waiting for the scan")
        threading.Thread(target=scan_in_vain, args=(signal, run.seen), daemon=True).start()
    elif step == "registering":
        run = signal.user.run(*AS_BOT, "--register", "--captcha", CAPTCHA)
    else:
        if step == "running":
            signal.user.relay.hook(bash(), PATH=os.defpath, SIGNAL_CC_IDLE="0")
            wait_until(lambda: signal.user.relay.report().trouble, "the desk to notice")
        run = signal.user.run("doctor")
    assert "no longer accepts this version of signal-cli" in run.ends(1)


def scan_in_vain(signal, shown):
    """The real rig's phone waits for a device that never comes, until the rig closes."""
    with suppress(OSError):
        signal.owner.scan_link(shown)


@pytest.mark.parametrize("program", ["real"], indirect=True)
def test_the_whole_chain_from_claude_code_to_the_phone_and_back(network, bare_client):
    signal = network("own")
    (signal.program.parent / "claude").symlink_to(bare_client.binary)
    env = signal.user.relay.env
    bare_client.env |= {key: env[key] for key in ("HOME", "SIGNAL_CC_HOME")}
    signal.user.relay.env = bare_client.env | {"PATH": env["PATH"]}
    finish(signal, linking(signal, "--plugin"))
    signal.user.run("stop").ends(0)  # so that the session has to start it
    signal.user.write(signal.user.settings | {"idle": 0})

    bare_client.api.reply(tool("Bash", command="touch made"))
    bare_client.start()
    bare_client.submit("go")
    prompt = signal.owner.wait_for_text("touch made")
    assert not (bare_client.project / "made").exists()
    signal.owner.react(prompt.timestamp, "👍")
    wait_until((bare_client.project / "made").exists, "the command to run")
    signal.owner.wait_for_text("✓ Allowed", "touch made")
