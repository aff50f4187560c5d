"""What a person or a script waits for: the commands, the library and the MCP server."""

import itertools
import json
import statistics
import subprocess
import time
from functools import partial

from tests.benchmarks.harness import bench, row

ROUNDS = 5  # for notifications, twice this must stay under their limit of 20 a minute
LOG = "".join(f"step {n}: fetched https://example.org/pkg/{n}.tgz in {n} ms\n" for n in range(900))
LIBRARY = "import sys, relay_fsm; sys.exit(not relay_fsm.ask(sys.argv[1]).approved)"

_numbers = itertools.count()


def relay_fsm(b, *arguments):
    return [b.python, "-I", "-m", "relay_fsm", *arguments]


def in_baselines(b, measure):
    """The median of each time that `measure` returns, taken in turn with B."""
    rounds = [(b.baseline(), *measure()) for _ in range(ROUNDS)]
    base, *times = map(statistics.median, zip(*rounds, strict=True))
    return "; ".join(f"{seconds / base:.1f} B" for seconds in times)


def to_exit(b, *commands):
    times = []
    for command in commands:
        process, started = b.start(relay_fsm(b, *command.split()))
        process.communicate()
        times.append(time.monotonic() - started)
    return times


def to_phone(b, command, text):
    """The process, the last part of its text, and how long that took to reach the channel."""
    ending = f"Number {next(_numbers)}."
    process, started = b.start([*command, f"{text}\n{ending}"])
    call = b.phone.wait_for_text(ending)
    return process, call, call.at - started


def ask(b, command, text):
    process, call, sent = to_phone(b, command, text)
    time.sleep(0.05)  # a person does not answer within the millisecond
    started = time.monotonic()
    b.phone.react(call.timestamp, "👍")
    process.communicate()
    assert process.returncode == 0
    return sent, time.monotonic() - started


def notify(b, text):
    process, _, sent = to_phone(b, relay_fsm(b, "notify"), text)
    process.communicate()
    assert process.returncode == 0
    return sent


def mcp(b):
    """From its start to its first answer, and then one call that goes through the desk."""

    def tell(method, **fields):
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin)
        server.stdin.flush()

    def call(method, **params):
        tell(method, id=next(_numbers), params=params)
        assert not json.loads(server.stdout.readline())["result"].get("isError")
        return time.monotonic()

    started, pipes = time.monotonic(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(relay_fsm(b, "mcp"), env=b.relay.env, text=True, **pipes) as server:
        client = {"name": "bench", "version": "1"}
        ready = call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        tell("notifications/initialized")
        message = {"recipient": "owner", "message": "Built"}
        return ready - started, call("tools/call", name="signal_send", arguments=message) - ready


def commands(python):
    with bench(python) as b:
        shell, library = relay_fsm(b, "ask"), [python, "-I", "-c", LIBRARY]
        row("`--help`", "5 B", in_baselines(b, partial(to_exit, b, "--help")))
        for name, measure in {
            "`--version`; `ask --help`": partial(to_exit, b, "--version", "ask --help"),
            "`ask`: start to the channel; tap to exit": partial(ask, b, shell, "Deploy?"),
            "The same with 49,000 characters": partial(ask, b, shell, LOG[:49_000]),
            "The same from the library, with its import": partial(ask, b, library, "Deploy?"),
            "`notify` to the channel: a line; 3,900 characters": lambda: (
                notify(b, "Built"),
                notify(b, LOG[:3900]),
            ),
            "`away`; `doctor`": partial(to_exit, b, "away", "doctor"),
            "`mcp`: start to its first answer; one message": partial(mcp, b),
        }.items():
            row(name, "", in_baselines(b, measure))
