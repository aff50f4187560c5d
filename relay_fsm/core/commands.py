"""The words that are for the relay itself, and answer no prompt."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches

from relay_fsm.core.words import gist

# Each with its line in `help`. Features add their own.
COMMANDS = {
    "status": "what is waiting",
    "away": "send everything here",
    "back": "send it here only when the computer is idle",
    "mute": "hold everything back until /unmute, or for a time, as in /mute 2h",
    "unmute": "send what still stands",
    "help": "how to answer",
}
SWITCHES = frozenset({"away", "back", "mute", "unmute"})
ABOUT_A_PROMPT = frozenset({"more", "reveal", "dismiss"})

LONGEST = 40  # characters; anything longer is the owner's own words
LONGEST_MUTE = 365 * 86_400

_COMMAND = re.compile(r"(?P<slash>/?)(?P<name>\w+)(?:\s+(?P<rest>.+))?")
_SETTING = re.compile(r"on|off|now|all|mode|(?:until|till|for|\d\S*)(?: \S+){0,3}")
_UNITS = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86_400: "d day days",
}
_SECONDS = {name: seconds for seconds, names in _UNITS.items() for name in names.split()}
_AMOUNT = re.compile(r"(?:([0-9]+(?:[.,][0-9]+)?) ?|an? )([a-z]*) ?")


@dataclass(frozen=True)
class Command:
    name: str
    seconds: float | None = None  # how long to `mute` for


def read(text: str, names: Collection[str]) -> Command | None:
    """One of these, with or without a slash, a question mark or a please."""
    if text.strip() == "?" and "help" in names:
        return Command("help")
    found = _match(text)
    if found is None or found["name"] not in names:
        return None
    if found["rest"] is None:
        return Command(found["name"])
    seconds = duration(found["rest"]) if found["name"] == "mute" else None
    return Command("mute", seconds) if seconds and seconds <= LONGEST_MUTE else None


def is_near(text: str, names: Collection[str]) -> bool:
    """Whether it is no command, but was probably meant for one."""
    is_a_lone_one = (found := _match(text)) and found["slash"] and found["rest"] is None
    return bool(is_a_lone_one or meant_by(text, names)) and not read(
        text, {*names, *ABOUT_A_PROMPT}
    )


def meant_by(text: str, names: Collection[str]) -> str | None:
    """The command that it misspells or misuses. A short one is a letter from many real words."""
    if (found := _match(text.split()[0] if has_slash(text) else text)) is None:
        return None
    typed, known = found["name"], sorted({*names, *ABOUT_A_PROMPT})
    if (rest := found["rest"]) and not found["slash"]:
        if typed in known and _SETTING.fullmatch(rest):
            return typed
        return rest if typed == "show" and rest in known else None
    shuffled = [name for name in known if name[0] == typed[0] and sorted(name) == sorted(typed)]
    candidates = [name for name in known if found["slash"] or len(name) > 4]
    return next(iter(shuffled or get_close_matches(typed, candidates, 1, 0.85)), None)


def has_slash(text: str) -> bool:
    return text.lstrip().startswith("/")


def duration(text: str) -> float | None:
    """The seconds in `2h`, `for 90 minutes`, `an hour` or `1h30`. A bare number is minutes."""
    text = text.removeprefix("for ")
    amounts = list(_AMOUNT.finditer(text))
    if "".join(amount[0] for amount in amounts) != text:
        return None
    units = [amount[2] for amount in amounts]
    if units in ([""], ["h", ""]):
        units[-1] = "m"
    if not set(units) <= _SECONDS.keys():
        return None
    counts = (float((amount[1] or "1").replace(",", ".")) for amount in amounts)
    return sum(count * _SECONDS[unit] for count, unit in zip(counts, units, strict=True)) or None


def _match(text: str) -> re.Match[str] | None:
    if len(text) > LONGEST:
        return None
    slash = "/" if has_slash(text) else ""
    return _COMMAND.fullmatch(slash + gist(text.strip().removeprefix("/").rstrip("?\uff1f ")))
