"""The checks for Signal through signal-cli."""

import os
from collections.abc import Iterator

from relay_fsm import locks
from relay_fsm.adapters.signal import probe
from relay_fsm.adapters.signal.endpoints import Port
from relay_fsm.cli.doctor.findings import Finding, Status
from relay_fsm.cli.doctor.phone import allowing, asking
from relay_fsm.config import Config
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError

_LONG = "\n".join(f"echo 'line {number} of 500 ……'" for number in range(1, 501))

TRIALS = (
    allowing("reaction", "React to this message with 👍.", "Answer by replying instead."),
    allowing(
        "new reaction",
        "React with ❤️, then change that reaction to 👍.",
        "Remove a reaction before you give another, or reply.",
    ),
    allowing(
        "quote",
        "Swipe this message to reply to it, and send y.",
        "Start replies with the prompt's tag instead.",
    ),
    asking("vote", "Tap Yes in the poll.", "Update Signal on the phone, or answer with numbers."),
    asking(
        "closed poll",
        "Is the poll before this one shown as ended?",
        "This is harmless: a vote in an old poll only gets a notice.",
    ),
    asking(
        "notification",
        "With this chat closed, did both the messages and the polls notify you?",
        "Unmute the chat. If Note to Self stays silent, use a bot: `relay-fsm setup --bot NUMBER`.",
    ),
    asking(
        "edit",
        "Send “status”, edit it to “1”, then delete it. Were you told that edits change nothing?",
        "Never correct an answer by editing it; send a new message.",
    ),
    allowing(
        "long message",
        "Send y if every part is whole, in a fixed-width font, and full.txt opens. If not, n.",
        "Read long commands at the computer before you allow them.",
        command=_LONG,
    ),
)


def check(home: Home, config: Config) -> Iterator[Finding]:
    try:
        if config.port and Port(config.port).is_served():
            yield _daemon_on_port(config, config.port)
        else:
            _, version = probe.find_program(config.signal_cli)
            yield Finding("signal-cli", Status.OK, f"Version {version}.")
    except ChannelError as error:
        yield Finding("signal-cli", Status.FAIL, str(error))
    if _old_desk_runs(home):
        detail = (
            "signal-plugin-cc's desk still runs, and answers in the chat. "
            "End it: `pgrep -fl relay.py` finds it."
        )
        yield Finding("old desk", Status.FAIL, detail)


def _daemon_on_port(config: Config, port: int) -> Finding:
    version = probe.version_on_port(port)
    if {config.owner, config.bot} <= set(probe.accounts(probe.on_port(port)) or ()):
        detail = (
            f"The daemon on port {port} holds your account as well as the bot's, so any program "
            "can answer as you. Give the bot a daemon of its own."
        )
        return Finding("signal-cli", Status.FAIL, detail)
    return Finding("signal-cli", Status.OK, f"Version {version}, on port {port}.")


def _old_desk_runs(home: Home) -> bool:
    path = home.root / "desk.lock"  # ours is in run/
    if not path.exists():
        return False
    if (lock := locks.acquire(path)) is not None:
        os.close(lock)
    return lock is None
