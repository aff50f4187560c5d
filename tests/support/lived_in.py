"""A home whose journal the desk wrote on a simulated clock, for real commands to read."""

import subprocess
import sys
import time
from contextlib import contextmanager

from relay_fsm.core import events as e
from tests.support.payloads import bash, permission, questions, result_of
from tests.support.relay import Relay
from tests.support.world import World

SECRET = "ghp_" + "A1b2C3d4" * 4


@contextmanager
def lived_in(folder):
    """A `Relay` with no desk, and as its `.world` the simulation that writes its journal."""
    relay = Relay(folder)
    relay.configure(owner="+15555550101")
    relay.env["TZ"] = "UTC"
    with World(relay.home.root) as relay.world:
        relay.world.now = time.time() - 3600
        yield relay


def answered(world, payload, after=0, saying="y", **environ):
    hook = world.fire(payload, **environ)
    world.wait(after)
    world.say(saying, hook.message)
    return hook


def a_morning(world):
    """Seven prompts: five answered, one timed out, and one that stayed at the computer."""
    for after, saying in [(10, "y"), (20, "n"), (90, "y")]:
        answered(world, bash(), after, saying)
    fetch = permission("WebFetch", {"url": "https://example.com"}, session_id="s2")
    answered(world, fetch, 5, CLAUDE_PROJECT_DIR="/home/user/shop")
    answered(world, questions(), 30, "1")
    world.settings["wait"] = 300
    world.fire(bash("make"))
    world.wait(301)
    world.computer.idle = 0
    world.fire(bash("ls"))
    world.wait(4)
    world.fire(result_of(bash("ls")))
    world.computer.idle = 1000
    world.wait(1)


def uncounted(world):
    """A yes and a no each that is in transit, missed, overruled and preempted."""
    fates = [[], [e.Missed()], [e.Taken(), e.Settled(True)], [e.Settled(True)]]
    lives = [[e.Answered(verdict), *fate] for verdict in ("allow", "deny") for fate in fates]
    prompts = [world.fire(bash(session_id=f"s{n}")).prompt for n in range(len(lives))]
    for prompt, life in zip(prompts, lives, strict=True):
        for event in life:
            assert world.journal.append(prompt.id, event)


@contextmanager
def running(relay, *arguments):
    """A command that is still going, and is killed afterwards if need be."""
    command = [sys.executable, "-I", "-m", "relay_fsm", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=relay.env, encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
