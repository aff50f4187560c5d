"""The desk, the daemon or their connection fails while a prompt waits."""

import logging
import time
from contextlib import closing

import pytest

from relay_fsm import asking
from relay_fsm.adapters.channels.signal import SignalConfig
from relay_fsm.adapters.channels.signal.backend import Timeouts
from relay_fsm.adapters.channels.signal.channel import open_signal
from relay_fsm.asking import Waiter
from relay_fsm.config import Config
from relay_fsm.core import events as e
from relay_fsm.desk.runner import Runner
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import open_journal
from tests.support.fakes import FakeComputer
from tests.support.payloads import bash
from tests.support.signal import BOT, OWNER
from tests.support.waiting import wait_until

ALLOW = {"behavior": "allow"}
REQUEST = {Slot.REQUEST: {"tool": "Bash", "command": "rm -rf build", "arguments": {}}}


@pytest.fixture
def waiting(relay, phone):
    hook = relay.hook(bash())
    hook.prompt = phone.wait_for_text("rm -rf").timestamp
    relay.wait_for_row("SELECT 1 FROM waiting")
    return hook


def test_a_reply_made_while_the_desk_is_dead_is_applied_once(relay, phone, waiting):
    waiting.python.suspend()  # or it would start the next desk at once
    relay.desk().kill()
    phone.wait_for_no_subscriber()
    phone.react(waiting.prompt, "👍")

    waiting.python.resume()

    assert waiting.decision == ALLOW
    phone.wait_for_text("✓ Allowed")
    assert (relay.outcomes(1), len(phone.starts)) == (["answered"], 1)


@pytest.mark.parametrize("victim", ["desk", "daemon", "both", "stream"])
def test_a_prompt_survives_and_the_gap_is_announced(relay, phone, waiting, victim):
    if victim in ("desk", "both"):
        relay.desk().kill()
    if victim in ("daemon", "both"):
        phone.starts[0].kill()
    if victim == "stream":
        phone.drop_streams()

    phone.wait_for_text("one may be lost")
    phone.react(waiting.prompt, "👍")

    assert waiting.decision == ALLOW
    assert sum("wants to run" in text for text in phone.screen.texts()) == 1


def test_a_stream_that_falls_silent_is_replaced(relay, phone):
    phone.keepalive = 3600
    channel = open_signal(relay.home, on_port(phone), timeouts=Timeouts(silence=0.5))
    with open_journal(relay.home) as journal, closing(runner_for(journal, channel)) as runner:
        waiter = ask(journal, wait=300)
        run_until(runner, lambda: waiter.prompt.sent)
        phone.wait_for_subscriber()
        first = runner.desk.health.up_since
        run_until(runner, lambda: runner.desk.health.up_since > first)
        phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
        run_until(runner, waiter.look)
    assert waiter.answer.verdict == "allow"


def test_after_a_sleep_the_desk_reconnects_and_overdue_prompts_end_first(relay, phone):
    slept = []
    channel = open_signal(relay.home, on_port(phone))
    with (
        open_journal(relay.home, clock=lambda: time.time() + sum(slept)) as journal,
        closing(runner_for(journal, channel)) as runner,
    ):
        waiter = ask(journal, wait=300)
        run_until(runner, lambda: waiter.prompt.sent)
        phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
        slept.append(1200)
        run_until(runner, lambda: runner.desk.health.up_since > time.time() + 1000)
        run_until(runner, lambda: any("Timed out" in call.text for call in phone.calls))
        assert (waiter.look(), waiter.answer) == (True, None)


def test_a_reply_that_was_read_as_the_desk_leaves_is_not_lost(relay, phone):
    channel = open_signal(relay.home, on_port(phone))
    with open_journal(relay.home) as journal:
        with closing(runner_for(journal, channel)) as runner:
            waiter = ask(journal, wait=300)
            run_until(runner, lambda: waiter.prompt.sent)
            phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
            wait_until(lambda: runner._tasks, "the reply to be read")
        assert waiter.prompt.verdict == "allow"


def test_a_hook_that_hides_a_dialog_lets_go_of_a_frozen_desk(relay, phone, waiting, monkeypatch):
    monkeypatch.setattr(asking, "LONGEST_SILENCE_HIDING", 5)
    # As for a desk in another namespace, which cannot be replaced.
    monkeypatch.setattr(asking.DeskProcess, "pid", lambda _: None)
    waiting.python.suspend()  # or it would replace the desk
    desk = relay.desk()

    def freeze_once_sent():
        if len(relay.sql("SELECT 1 FROM waiting")) == 2:
            with journal.database.locked():  # so that it is not frozen holding the lock
                desk.suspend()

    opened = e.Opened("permission", e.Standing.HIDES_DIALOG, "s", "project", 300, 300, 0)
    with open_journal(relay.home) as journal:
        prompt, answer = asking.ask(journal, opened, REQUEST, freeze_once_sent)
    assert (prompt.outcome, answer) == ("error", None)
    desk.resume()
    phone.wait_for_text(f"[{prompt.tag}] ⚠ The relay stopped")


def test_a_lost_response_gives_a_second_copy_and_one_decision(relay, phone):
    phone.fail_next_send("hang_up")
    hook = relay.hook(bash())
    lost, retried = (phone.wait_for_text("wants to run") for _ in range(2))
    relay.wait_for_row("SELECT 1 FROM waiting")
    phone.react(lost.timestamp, "👎")
    phone.wait_for_text("Not used")
    phone.react(retried.timestamp, "👍")
    assert hook.decision == ALLOW


def test_a_rate_limit_is_not_hammered_and_status_lists_what_it_kept_back(relay, phone):
    relay.configure(wait=3)
    relay.hook({"hook_event_name": "SessionStart", "session_id": "s1"}).finish()
    relay.desk()
    phone.fail_next_send("rate_limit")  # for 30 s
    assert relay.hook(bash(agent_id="a1")).output is None
    assert relay.outcomes(2) == ["send failed", "error"]
    assert "RateLimit" in relay.log()[1]["error"]
    assert sum(call.method == "send" for call in phone.calls) == 1
    tag = relay.log()[0]["tag"]
    assert f"Could not be sent in the last day: 1\n  [{tag}] " in relay.cli("status").stdout
    assert f'"unsent": [{{"tag": "{tag}"' in relay.cli("status", "--json").stdout


def test_a_changed_safety_number_approves_nothing_and_is_never_trusted(relay, phone, waiting):
    phone.change_safety_number()

    phone.react(waiting.prompt, "👍")

    wait_until(lambda: "safety number" in relay.report().trouble, "the desk to notice")
    refused = relay.hook(bash("next"))
    assert refused.output is None
    assert "safety number" in refused.stderr
    assert "safety number" in relay.cli("status").stdout
    assert waiting.is_running
    assert not any(call.method == "trust" for call in phone.calls)


def on_port(phone):
    return SignalConfig(owner=OWNER.number, bot=BOT.number, signal_cli="none", port=phone.port)


def runner_for(journal, channel):
    return Runner(journal, channel, FakeComputer(), logging.getLogger("desk"), Config())


def ask(journal, wait):
    opened = e.Opened("permission", e.Standing.BESIDE_DIALOG, "s", "project", wait, 300, 0)
    return Waiter(journal, opened, REQUEST)


def run_until(runner, condition):
    wait_until(lambda: (runner.wait(0.05), runner.work()) and condition(), "the desk")
