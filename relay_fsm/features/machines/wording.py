"""What the owner is told about machines, on the phone and at each computer."""

from collections.abc import Sequence

from relay_fsm import __version__
from relay_fsm.core.wording import Mention, listed

NO_ANSWER = (
    "The hub does not answer. Check that this computer can reach it, and run `relay-fsm doctor` "
    "there. `relay-fsm service install` keeps it running."
)
NAME_TAKEN = (
    "Another computer has joined the hub with the same code. On the hub, run "
    "`relay-fsm machines add` for each computer."
)
CODE_SHARED = "Two computers are using its code, so its prompts may not arrive. Give each its own."
TOO_NOISY = "It asks too often, so its prompts are held back, and some may never be sent."
TOO_MANY = "The limit is {} messages a minute from one machine."


def mismatch(theirs: str, who: str) -> str:
    return (
        f"{who} has relay-fsm {theirs}, which version {__version__} cannot talk to. "
        "Install the same version on both."
    )


def at_the_hub(trouble: str) -> str:
    return f"At the hub: {trouble}"


def trouble(machine: str, what: str) -> str:
    return f"⚠ {machine}: {what}"


def silent(machine: str, waiting: Sequence[Mention], now: float) -> str:
    return (
        f"⚠ {machine} has gone silent. Until it is back, these cannot be answered, though you can "
        f"dismiss them:\n{listed(waiting, now)}"
    )


def back(machine: str, waiting: Sequence[Mention], now: float) -> str:
    return f"{machine} is back." + (f" Still waiting:\n{listed(waiting, now)}" if waiting else "")
