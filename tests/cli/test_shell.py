"""`ask` and `notify`, run as a script runs them."""

import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from relay_fsm.cli.main import main
from tests.support.relay import tag_of
from tests.support.waiting import PATIENCE

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
REGIONS = ("--option", "Europe", "--option", "Asia Pacific")


@pytest.fixture
def start(relay):
    started = []

    def start(*arguments, stdin=b"", stdout=subprocess.PIPE):
        (folder := relay.folder / "shop").mkdir(exist_ok=True)
        (folder / "stdin").write_bytes(stdin)
        with (folder / "stdin").open() as file:
            process = subprocess.Popen(
                [sys.executable, "-I", "-m", "relay_fsm", *arguments],
                env=relay.env,
                cwd=folder,
                stdin=file,
                stdout=stdout,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                # A test run in the background inherits an ignored Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def ended(process):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    return process.returncode, stdout, stderr


def test_a_yes_exits_0_and_nothing_else_does(start, phone):
    asking = start("ask", "Deploy?")
    prompt = phone.wait_for_text("Deploy?")
    assert prompt.text.startswith(f"[{tag_of(prompt.text)}] shop asks for a yes or no\n\nDeploy?\n")
    phone.say("always", quote=prompt.timestamp)
    phone.wait_for_text("Not used: send y for yes")
    phone.react(prompt.timestamp, "👍")
    assert ended(asking) == (0, "", "")
    phone.wait_for_text("✓ Answered yes.")

    for reply, expected in {
        "n": (1, "", ""),
        "not \x1b[2Jon a Friday ❤️": (1, "not ‹U+001B›[2Jon a Friday ❤️\n", ""),
        "yes, but only after five": (1, "yes, but only after five\n", ""),
        "dismiss": (3, "", "No answer: It was dismissed.\n"),
    }.items():
        asking = start("ask", "Deploy?")
        phone.say(reply, quote=phone.wait_for_text("asks for a yes or no").timestamp)
        assert ended(asking) == expected


def test_only_a_choice_is_printed_as_one(start, phone):
    for reply, expected in {
        "2": (0, "Asia Pacific\n", ""),
        "europe": (0, "Europe\n", ""),
        "no": (1, "", "no\n"),
        "somewhere much colder": (1, "", "somewhere much colder\n"),
    }.items():
        asking = start("ask", "Where?", *REGIONS)
        phone.say(reply, quote=phone.wait_for_text("has a question", "Where?").timestamp)
        assert ended(asking) == expected


def test_json_has_the_same_fields_however_it_ends(start, phone, relay):
    blank = {"approved": False, "choice": None, "reason": "", "trouble": ""}
    asking = start("ask", "Where?", *REGIONS, "--json", "--project", "nightly")
    prompt = phone.wait_for_text("nightly has a question")
    phone.say("1", quote=prompt.timestamp)
    chosen = {"outcome": "answered", "choice": "Europe", "tag": tag_of(prompt.text)}
    assert json.loads(ended(asking)[1]) == blank | chosen

    status, stdout, stderr = ended(start("ask", "Deploy?", "--json", "--wait", "1"))
    silent = {"outcome": "timed out", "tag": tag_of(phone.wait_for_text("Deploy?").text)}
    assert (status, json.loads(stdout), stderr) == (3, blank | silent, "No answer: It timed out.\n")

    relay.home.config.unlink()
    status, stdout, _ = ended(start("ask", "Deploy?", "--json"))
    assert (status, json.loads(stdout).keys()) == (3, (blank | silent).keys())


@pytest.mark.parametrize("command", ["ask", "notify"])
def test_standard_input_is_cleaned_and_masked(start, phone, command):
    start(command, "-", stdin=f"\ufeff\x1b[32mBuilt\x1b[0m\r\nwith {TOKEN}\r\n".encode())
    lines = [line.removeprefix("│ ") for line in phone.wait_for_text("Built").text.split("\n")]
    assert lines[lines.index("Built") + 1] == "with ‹hidden›"


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["ask", " "], b"", "text is empty"),
        (["ask", "-"], "Go?".encode("utf-16"), "not UTF-8"),
        (["ask", "-"], b"x" * 50_001, "limit is 50,000"),
        (["ask", "-"], b"x" * 2_000_000, "over 1 MB"),
        (["ask", "Go?", "--wait", "soon"], b"", "must be seconds"),
        (["ask", "Go?", "--option", "a"], b"", "twice or more"),
        (["ask", "Go?", "--option", "a", "--option", "a"], b"", "same label"),
        (["ask", "Go?", "--project", "a\nb"], b"", "one line"),
        (["notify", "-"], b"", "text is empty"),
        (["notify", "x" * 4001], b"", "limit is 4,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_usage_exits_2_and_records_nothing(start, relay, arguments, stdin, complaint):
    status, stdout, stderr = ended(start(*arguments, stdin=stdin))
    assert (status, stdout, relay.home.journal.exists()) == (2, "", False)
    assert complaint in stderr


@pytest.mark.parametrize("command", ["ask", "notify"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda relay: relay.home.config.unlink(), "run `relay-fsm setup`"),
        (lambda relay: relay.home.journal.write_text("not a journal" * 99), "damaged"),
        (lambda relay: relay.configure(signal_cli="/nowhere/signal-cli"), "signal-cli"),
    ],
    ids=["config", "journal", "channel"],
)
def test_a_failure_exits_3_with_its_cause(start, relay, command, spoil, cause):
    spoil(relay)
    status, stdout, stderr = ended(start(command, "Deploy?"))
    assert (status, stdout) == (3, "")
    assert cause in stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, -2), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_prompt_and_the_owner_is_told(start, phone, number, status):
    asking = start("ask", "Deploy?")
    phone.wait_for_text("Deploy?")
    asking.send_signal(number)
    assert ended(asking) == (status, "", "")
    phone.wait_for_text("stopped waiting")


def test_a_choice_that_nobody_reads_is_no_refusal(start, phone):
    asking = start("ask", "Where?", *REGIONS)
    asking.stdout.close()
    phone.say("1", quote=phone.wait_for_text("Where?").timestamp)
    assert asking.wait(PATIENCE) == 3


def test_a_notification_is_erased_like_other_text(start, relay):
    assert ended(start("notify", "The pangolin is built")) == (0, "", "")
    assert b"pangolin" in relay.bytes_on_disk()
    relay.cli("erase")
    assert b"pangolin" not in relay.bytes_on_disk()


@pytest.mark.parametrize("during", ["cli.main.import_module", "cli.shell.all_keys"])
def test_ctrl_c_before_the_question_is_asked_is_no_refusal(monkeypatch, during):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"relay_fsm.{during}", interrupted)
    monkeypatch.setattr("os.umask", lambda mask: 0)
    assert CliRunner().invoke(main, ["ask", "Deploy?", "--wait", "5"]).exit_code == 130
