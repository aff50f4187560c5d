"""Who belongs: the hub's list of machines, and what a machine keeps of its code.

Both files are private, and apart from config.json, which people share and keep in their dotfiles.
"""

import json
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from relay_fsm.adapters import system
from relay_fsm.home import Home
from .wire import HUB

LONGEST_NAME = 24


class Machine(NamedTuple):
    """As the hub knows it. Only the machine has the private halves of its keys."""

    id: str  # what the broker calls it, which no other machine can guess
    login_key: str
    sealing_key: str


class Roster(NamedTuple):
    seed: str  # from which the hub's keys follow
    address: str  # where the last machine was told to find the broker
    listen: str  # where the hub's own broker listens
    machines: Mapping[str, Machine]


class Membership(NamedTuple):
    name: str
    seed: str  # from which this machine's keys follow
    hub_key: str
    urls: tuple[str, ...]

    @property
    def hub(self) -> str:
        """The same until this machine joins with another code. It is no secret."""
        return derive(self.seed, "membership")[:8].hex()

    @property
    def id(self) -> str:
        return id_of(self.seed)


def new_seed() -> str:
    return os.urandom(32).hex()


def derive(seed: str, purpose: str) -> bytes:
    """A key for one purpose, which tells nothing of the seed or of its other keys."""
    from hashlib import blake2b

    return blake2b(key=bytes.fromhex(seed), person=purpose.encode(), digest_size=32).digest()


def id_of(seed: str) -> str:
    return derive(seed, "id")[:10].hex()


def read_name(text: str) -> str:
    name = text.strip().lower()
    if name == HUB:
        raise ValueError(f'"{HUB}" is what the machines call this computer. Choose another name.')
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or len(name) > LONGEST_NAME:
        raise ValueError(
            f"A name is up to {LONGEST_NAME} of a-z, 0-9, - and _. It starts with neither - nor _."
        )
    return name


def is_hub(home: Home) -> bool:
    """Whether there is a machine to serve, or a damaged list of them to complain of."""
    try:
        return bool(names(home))
    except (OSError, ValueError):
        return True


def names(home: Home) -> list[str]:
    return list(roster.machines) if (roster := read(home)) else []


def read(home: Home) -> Roster | None:
    """None if no machine was ever added. It costs one `stat` while the file stays the same."""
    path = _roster_file(home)
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return _parse(path, (status.st_ino, status.st_mtime_ns, status.st_size))


def save(home: Home, roster: Roster) -> None:
    machines = {name: machine._asdict() for name, machine in sorted(roster.machines.items())}
    _write(_roster_file(home), roster._asdict() | {"machines": machines})


def membership(home: Home) -> Membership:
    advice = "Run `relay-fsm machines add` on the hub, and the line that it prints here."
    path = _membership_file(home)
    try:
        found = json.loads(path.read_bytes())
        keys = _key(found["seed"]), _key(found["hub_key"])
        return Membership(read_name(found["name"]), *keys, tuple(map(str, found["urls"])))
    except FileNotFoundError:
        raise ValueError(f"This machine has not joined a hub. {advice}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(f"{path.name} is damaged. {advice}") from None


def save_membership(home: Home, joined: Membership) -> None:
    _write(_membership_file(home), joined._asdict())


@lru_cache(maxsize=4)
def _parse(path: Path, _version: object) -> Roster:
    try:
        found = json.loads(path.read_bytes())
        machines = {
            read_name(name): Machine(_key(it["id"], 10), it["login_key"], _key(it["sealing_key"]))
            for name, it in found["machines"].items()
        }
        return Roster(_key(found["seed"]), found["address"], found["listen"], machines)
    except (ValueError, LookupError, TypeError, AttributeError):
        advice = "Restore it, or delete it and add each machine again."
        raise ValueError(f"{path.name}, in the hub's home, is damaged. {advice}") from None


def _key(text: str, size: int = 32) -> str:
    if len(key := bytes.fromhex(text)) != size:
        raise ValueError
    return key.hex()


def _write(path: Path, content: Mapping[str, object]) -> None:
    system.replace_file(path, f"{json.dumps(content, indent=2)}\n".encode(), durable=True)


def _roster_file(home: Home) -> Path:
    return home.root / "roster.json"


def _membership_file(home: Home) -> Path:
    return home.root / "membership.json"
