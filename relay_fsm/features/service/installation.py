"""Installing and removing a home's service."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.desk.process import LOCALE_AND_TRUST, PROXY
from relay_fsm.home import Home
from .launchd import Launchd
from .manager import Manager, ServiceError
from .systemd import Systemd

MANAGERS: dict[str, type[Manager]] = {"launchd": Launchd, "systemd": Systemd}

# What a desk needs that only a shell has. A display is left out, since it ends with its login.
_KEPT = ("PATH", *PROXY, *LOCALE_AND_TRUST)


class Record(NamedTuple):
    """How it was installed. This is private, in the home, as a proxy may have a password."""

    python: str
    variables: dict[str, str]


def manager_of(home: Home) -> Manager | None:
    kind = MANAGERS.get(system.SERVICE_MANAGER)
    return kind(home) if kind else None


def installed(home: Home) -> Manager | None:
    manager = manager_of(home)
    return manager if manager and manager.file.exists() else None


def install(home: Home, manager: Manager) -> None:
    command = [sys.executable, "-I", "-m", "relay_fsm", "service", "run", "--home", str(home.root)]
    if unwritable := [word for word in command if not word.isprintable()]:
        raise ServiceError(f"a service cannot use {unwritable[0]!r}: it has unprintable characters")
    names = (*_KEPT, *(name for spec in registry.everything() for name in spec.variables))
    record = Record(
        sys.executable, {name: os.environ[name] for name in names if name in os.environ}
    )
    system.replace_file(_record_file(home), json.dumps(record._asdict()).encode(), durable=True)
    manager.file.parent.mkdir(parents=True, exist_ok=True)
    system.replace_file(manager.file, manager.definition(command), durable=True)
    manager.load()


def remove(home: Home, manager: Manager) -> None:
    manager.unload()
    _record_file(home).unlink(missing_ok=True)


def record_in(home: Home) -> Record | None:
    try:
        fields = json.loads(_record_file(home).read_bytes())
        return Record(str(fields["python"]), dict(fields["variables"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _record_file(home: Home) -> Path:
    return home.root / "service.json"
