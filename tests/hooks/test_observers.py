"""Hooks that only observe: the client does not wait for them, and the session's later hooks do."""

import os
import sys
import time

import pytest

from relay_fsm.adapters.clients.claude_code.order import LONGEST_TURN
from tests.support.payloads import bash, recorded, result_of, turn

TYPED = recorded("UserPromptSubmit")


@pytest.fixture
def gate(relay):
    """A hook that is run with `gate.holds` gets no Python until `gate.open()`."""

    class Gate:
        path = relay.folder / "gate"
        holds = {"SIGNAL_CC_PYTHON": str(relay.folder / "held")}  # noqa: RUF012

        def open(self):
            self.path.write_text("\n")

    os.mkfifo(Gate.path)
    held = relay.folder / "held"
    held.write_text(f'#!/bin/sh\nread -r _ <"{Gate.path}"\nexec "{sys.executable}" "$@"\n')
    held.chmod(0o755)
    return Gate()


def age(relay):
    for marker in relay.home.run.glob("observer.*"):
        os.utime(marker, (0, time.time() - LONGEST_TURN))


@pytest.mark.parametrize(
    "payload",
    [TYPED, result_of(bash(), tool_response="x" * 1_000_000), recorded("SessionEnd.exit")],
    ids=["typed", "result", "end"],
)
def test_the_client_goes_on_first_and_the_prompt_is_settled_all_the_same(relay, gate, payload):
    asking = relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting")

    observer = relay.hook(payload, **gate.holds).release()

    assert (observer.status, observer.stdout, asking.is_running) == (0, "", True)
    gate.open()
    assert asking.output is None
    assert relay.outcomes(1)[0] in ("answered at the Mac", "session closed")


def test_what_an_observer_has_yet_to_read_is_in_no_file(relay, gate):
    relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting")
    relay.hook(TYPED | {"prompt": "my diary"}, **gate.holds).release()
    assert b"my diary" not in relay.bytes_on_disk()


def test_a_result_that_overrules_the_phone_is_not_overtaken(relay, phone, gate):
    asking = relay.hook(bash())
    phone.react(phone.wait_for_text("rm -rf").timestamp, "👎")
    assert asking.decision["behavior"] == "deny"
    relay.hook(result_of(bash()), **gate.holds).release()
    later = relay.hook(TYPED).release()  # which alone would settle it as the phone had it
    relay.hook(recorded("SessionStart.startup", session_id="other")).finish()  # takes as long

    gate.open()

    later.finish()
    assert relay.sql("SELECT overruled FROM prompts") == [{"overruled": 1}]


@pytest.mark.parametrize("is_stuck", [False, True])
def test_an_observer_never_settles_a_prompt_that_came_after_it(relay, phone, gate, is_stuck):
    relay.hook(turn())
    phone.wait_for_text("All done")
    observer = relay.hook(TYPED, **gate.holds).release()
    if is_stuck:
        age(relay)
    asking = relay.hook(bash())
    relay.hook(bash("ls -l", session_id="other"))  # another session's waits for nobody
    phone.wait_for_text("ls -l")
    if is_stuck:
        relay.wait_for_row("SELECT 1 FROM waiting WHERE session = 's1' AND tool = 'Bash'")

    gate.open()

    observer.finish()
    phone.react(phone.wait_for_text("rm -rf").timestamp, "👍")
    assert asking.decision == {"behavior": "allow"}


def test_an_observer_that_was_overtaken_still_settles_what_came_before_it(relay, gate):
    asking = relay.hook(bash())
    relay.wait_for_row("SELECT 1 FROM waiting")
    relay.hook(result_of(bash()), **gate.holds).release()
    relay.hook(result_of(bash("ls"))).finish()  # which gives up on it

    gate.open()

    assert (asking.output, relay.outcomes(1)) == (None, ["answered at the Mac"])


def test_a_typed_prompt_undoes_no_later_stop_or_away(relay, phone, gate):
    relay.hook(recorded("SessionStart.startup")).finish()
    relay.hook(bash())
    prompt = phone.wait_for_text("rm -rf")
    observer = relay.hook(TYPED, **gate.holds).release()
    relay.cli("away")
    phone.say("stop", quote=prompt.timestamp)
    relay.wait_for_row("SELECT 1 FROM sessions WHERE state = 'stopping'")

    gate.open()

    observer.finish()
    assert relay.sql("SELECT state FROM sessions") == [{"state": "stopping"}]
    assert {"flag": "away"} in relay.sql("SELECT flag FROM flags")


def test_a_headless_run_that_ends_before_its_start_is_recorded_is_closed(relay, gate):
    relay.home.secure()
    headless = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    relay.hook(recorded("SessionStart.startup"), **gate.holds, **headless).release()
    end = relay.hook(recorded("SessionEnd.exit"), **headless).release()

    gate.open()

    end.finish()
    assert relay.sql("SELECT state FROM sessions") == [{"state": "closed"}]
