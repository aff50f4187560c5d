"""Programs asking the owner, through a real desk."""

import asyncio
import signal
import threading

import pytest

from relay_fsm import ConfigError, Form, Permission, Plan, Question, Result, ask, ask_async
from relay_fsm.core import events as e
from relay_fsm.core.machine import begin
from relay_fsm.library.asking import result_of
from tests.support.relay import tag_of
from tests.support.waiting import PATIENCE

DEPLOY = Permission("deploy", {"to": "production"}, command="./deploy.sh", purpose="A fix")
SIZE = Form("How large?", {"properties": {"replicas": {"type": "integer"}}})
REGION = Question("Which region?", {"Europe": "near", "Asia": "far"})


@pytest.mark.parametrize(
    ("request_", "shown", "reply", "expected"),
    [
        (DEPLOY, "./deploy.sh\n\nto: production\n\nWhy: A fix", "y", {"approved": True}),
        (DEPLOY, "shop wants to run a command", "n", {}),
        (Permission("refund"), "wants to use refund", "yes, later", {"reason": "yes, later"}),
        (REGION, "2. Asia – far", "2", {"answers": [["Asia"]]}),
        ([REGION, Question("Name?")], "Name?", "1\nyes", {"answers": [["Europe"], "yes"]}),
        (Plan("# Move"), "Move", "1", {"approved": True}),
        (Plan("# Move"), "Move", "2", {"approved": True, "accepts_edits": True}),
        (Plan("# Move"), "Move", "make it smaller", {"reason": "make it smaller"}),
        (SIZE, "How large?", "replicas: 3\ny", {"approved": True, "values": {"replicas": 3}}),
        (SIZE, "How large?", "n", {}),
    ],
)
def test_each_kind_is_answered(asking, phone, request_, shown, reply, expected):
    future = asking(request_, project="shop")
    prompt = phone.wait_for_text(shown)
    phone.say(reply, quote=prompt.timestamp)
    assert future.result(PATIENCE) == Result(tag_of(prompt.text), "answered", **expected)
    phone.wait_for_text("✓" if expected.keys() - {"reason"} else "🚫")


def test_it_is_sent_while_the_owner_is_at_the_computer_and_can_time_out(asking, relay, phone):
    relay.set_idle(0)
    first = asking(DEPLOY)
    phone.say("dismiss", quote=phone.wait_for_text("./deploy.sh").timestamp)
    second = asking(DEPLOY, wait=2)
    results = [future.result(PATIENCE) for future in (first, second)]
    assert [(r.outcome, r.approved) for r in results] == [("quieted", False), ("timed out", False)]
    phone.wait_for_text("Timed out")


def test_a_failure_says_what_is_wrong(asking, relay):
    relay.configure(signal_cli=str(relay.folder / "missing"))
    result = asking(DEPLOY).result(PATIENCE)
    assert (result.outcome, result.approved) == ("error", False)
    assert "signal-cli" in result.trouble


def test_without_a_configuration_it_says_so_and_creates_nothing(tmp_path):
    with pytest.raises(ConfigError, match="there is no"):
        ask(DEPLOY, home=tmp_path)
    with pytest.raises(ConfigError, match="there is no"):
        asyncio.run(ask_async(DEPLOY, home=tmp_path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("approved", [True, False])
def test_a_result_has_no_truth_value(approved):
    with pytest.raises(TypeError, match=r"result\.approved"):
        bool(Result("a3f1", "answered", approved))


def test_a_yes_that_was_not_taken_is_no_yes():
    opened = e.Opened("permission", e.Standing.DIRECT, "", "shop", 1, 1, 1, tag="a3f1")
    missed = begin("p", opened, 0)._replace(outcome="answered", verdict="allow")
    assert result_of(missed, None) == Result("a3f1", "quieted")


def test_each_thread_gets_its_own_answer(asking, phone):
    futures = [asking(Permission(f"job-{n}")) for n in range(6)]
    for n in reversed(range(6)):
        reply = "y" if n == 2 else f"not {n}"
        phone.say(reply, quote=phone.wait_for_text(f"wants to use job-{n}").timestamp)
    got = [(r.approved, r.reason) for r in (future.result(PATIENCE) for future in futures)]
    assert got == [(True, "") if n == 2 else (False, f"not {n}") for n in range(6)]


def test_an_event_cancels_it(asking, phone):
    cancel = threading.Event()
    future = asking(DEPLOY, cancel=cancel, wait=PATIENCE)
    phone.wait_for_text("./deploy.sh")
    cancel.set()
    assert future.result(PATIENCE).outcome == "quieted"
    phone.wait_for_text("stopped waiting")


def test_a_cancelled_task_has_ended_its_prompt_and_no_other(relay, phone):
    async def scenario():
        dropped, kept = (
            asyncio.create_task(ask_async(Permission(name), home=relay.home.root))
            for name in ("dropped", "kept")
        )
        await asyncio.to_thread(phone.wait_for_text, "dropped")
        dropped.cancel()
        with pytest.raises(asyncio.CancelledError):
            await dropped
        assert relay.sql("SELECT tool FROM prompts WHERE state = 'quieted'") == [
            {"tool": "dropped"}
        ]
        phone.react(phone.wait_for_text("wants to use kept").timestamp, "👍")
        return await kept

    assert asyncio.run(scenario()).approved
    phone.wait_for_text("stopped waiting", "dropped")


@pytest.mark.parametrize("call", ["ask(request)", "asyncio.run(ask_async(request))"])
def test_ctrl_c_ends_the_prompt_before_the_program_goes_on(python, relay, phone, call):
    program = python(
        "-c",
        "import asyncio, signal\nfrom relay_fsm import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "request = Permission('deploy')\n"
        f"try: {call}\n"
        "except KeyboardInterrupt: print(*(p.state for p in replay(read_journal()).values()))",
    )
    phone.wait_for_text("wants to use deploy")
    program.send_signal(signal.SIGINT)
    assert program.communicate(timeout=PATIENCE)[0] == "quieted\n"
    phone.wait_for_text("stopped waiting")


def test_the_owner_is_told_when_the_program_dies(python, relay, phone):
    program = python("-c", "from relay_fsm import *; ask(Permission('deploy'))")
    prompt = phone.wait_for_text("wants to use deploy")
    program.kill()
    program.wait()
    phone.wait_for_text(f"[{tag_of(prompt.text)}]", "The session")
    assert relay.sql("SELECT state FROM prompts") == [{"state": "quieted"}]
