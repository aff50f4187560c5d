"""What the owner is told about machines, on the phone and at each computer."""

from collections.abc import Sequence
from enum import Enum, auto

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
TOO_MANY = "The limit is {} messages a minute from one machine."


class Trouble(Enum):
    UNREADABLE = auto()
    CODE_SHARED = auto()
    NOISY = auto()

    def words(self, version: str) -> str:
        return {
            Trouble.UNREADABLE: unreadable("It", version),
            Trouble.CODE_SHARED: "Two computers are using its code, so its prompts may not arrive.",
            Trouble.NOISY: "It asks too often, so its prompts are held back and may time out.",
        }[self]


def unreadable(who: str, version: str) -> str:
    if version in ("", __version__):
        return f"{who} sends messages that cannot be read. Install relay-fsm there again."
    return (
        f"{who} has relay-fsm {version}, which version {__version__} cannot talk to. "
        "Install the same version on both."
    )


def broken(trouble: str) -> str:
    return f"⚠ No other machine can reach this chat. {trouble}"


def silent(machine: str, waiting: Sequence[Mention], now: float) -> str:
    return (
        f"⚠ {machine} has gone silent. Until it is back, these cannot be answered, though you can "
        f"dismiss them:\n{listed(waiting, now)}"
    )


def back(machine: str, waiting: Sequence[Mention], now: float) -> str:
    return f"{machine} is back." + (f" Still waiting:\n{listed(waiting, now)}" if waiting else "")
