"""Many processes on one journal, some of them killed or suspended."""

import fcntl
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from relay_fsm.journal import upkeep
from relay_fsm.journal.store import open_journal
from tests.support.payloads import bash, recorded, result_of, subagent_bash

KILLS = int(os.environ.get("RELAY_FSM_KILLS", 60))  # `make soak` raises it


def test_sixty_four_hooks_open_a_new_journal_at_once(relay, phone):
    # They queue on the lock, so that all of them find the journal missing when it is released.
    relay.home.secure()
    with (relay.home.run / "journal.lock").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        hooks = [relay.hook(bash(f"job {n};", session_id=f"s{n}")) for n in range(64)]
        assert all(hook.python.is_running() for hook in hooks)

    for n in range(64):
        phone.say(f"reason {n}", quote=phone.wait_for_text(f"job {n};").timestamp)

    for n, hook in enumerate(hooks):
        assert (hook.decision["message"].endswith(f"reason {n}"), hook.stderr) == (True, "")
    assert len({line["tag"] for line in relay.log(64)}) == len(relay.log()) == 64
    assert relay.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]


def test_killed_writers_lose_no_acknowledged_event_and_relay_log_stays_exact(relay):
    command, dice = (
        [sys.executable, "-I", str(Path(__file__).with_name("writer.py"))],
        random.Random(1),
    )
    writers, acknowledged = [], []
    for number in range(KILLS + 2):
        if number < KILLS:
            writers.append(
                subprocess.Popen(command, env=relay.env, stdout=subprocess.PIPE, text=True)
            )
        if number >= 2:  # so that others are writing too
            with writers[number - 2] as writer:
                acknowledged.append(writer.stdout.readline())
                time.sleep(dice.uniform(0, 0.01))  # not a wait: it picks the moment of death
                writer.kill()
                acknowledged += writer.stdout
            assert writer.returncode == -9

    with open_journal(relay.home) as journal:
        journal.catch_up()
        before = list(journal.db.iterdump())
        upkeep.rebuild(journal)
        assert list(journal.db.iterdump()) == before
    recorded_ = {f"{row['prompt']} {row['type']}\n" for row in relay.sql("SELECT * FROM events")}
    assert set(acknowledged) <= recorded_
    assert relay.log() == [json.loads(row["line"]) for row in relay.sql("SELECT * FROM relay_log")]
    assert len(relay.log()) == sum(line.endswith("timed_out\n") for line in recorded_) > 0
    assert relay.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]


def test_a_suspended_lock_holder_stalls_no_hook_and_loses_no_reply(relay, phone):
    waiting = relay.hook(bash())
    prompt = phone.wait_for_text("rm -rf")
    relay.wait_for_row("SELECT 1 FROM waiting")
    code = (
        "import os, signal; from relay_fsm.home import Home\n"
        "from relay_fsm.journal.store import open_journal\n"
        "with open_journal(Home.find()) as j, j.write(): os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen([sys.executable, "-I", "-c", code], env=relay.env) as holder:
        try:
            os.waitpid(holder.pid, os.WUNTRACED)
            phone.react(prompt.timestamp, "👍")
            assert relay.hook(result_of(bash("ls"))).output is None
            events = (subagent_bash(), recorded("SessionStart.startup"))
            for hook in [relay.hook(event) for event in events]:
                assert "hookSpecificOutput" not in (hook.output or {})
                assert "another process has held" in hook.stderr
            phone.wait_for_text("cannot write its journal")
        finally:
            holder.kill()

    assert waiting.decision == {"behavior": "allow"}
    phone.wait_for_text("✓ Allowed")
