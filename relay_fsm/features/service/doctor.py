"""The service's line in `doctor`, if one is installed."""

import os
from collections.abc import Iterator

from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.home import Home
from . import installation
from .keeper import Keeper
from .manager import Manager

ADVICE = "Run `relay-fsm service install` again, or `relay-fsm service remove`."


def check(home: Home) -> Iterator[Finding]:
    if (manager := installation.installed(home)) is None:
        return
    if fault := _fault(home, manager):
        yield Finding("service", Status.FAIL, f"{manager.file.name} {fault}. {ADVICE}")
    else:
        yield Finding("service", Status.OK, f"{manager.file.name} is running. {manager.lifetime()}")


def _fault(home: Home, manager: Manager) -> str:
    if (record := installation.record_in(home)) is None:
        return "has lost its PATH and proxy, which were in service.json"
    if not os.access(record.python, os.X_OK):
        return f"needs {record.python}, which is gone"
    if not manager.is_loaded():
        return "is not loaded, or is disabled"
    return "" if Keeper(home).is_running() else "is not running"
