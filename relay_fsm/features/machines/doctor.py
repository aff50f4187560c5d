"""The hub's lines in `doctor`: its broker, and each machine."""

from collections.abc import Iterator

from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.config import Config
from relay_fsm.home import Home
from . import roster
from .config import MachinesConfig
from .statuses import statuses


def check_hub(home: Home, config: Config) -> Iterator[Finding]:
    try:
        found = roster.read(home)
    except (OSError, ValueError) as error:
        yield Finding("machines", Status.FAIL, str(error))
        return
    if not (found and found.machines):
        return
    from .wire.probe import examine  # someone with one computer loads none of what it needs

    yield examine(home, found, MachinesConfig(config).nats_url)
    for one in statuses(home):
        advice = "" if one.connected or one.trouble else " Run `relay-fsm doctor` there."
        status = Status.OK if one.connected else Status.WARN  # it may only be switched off
        yield Finding("machine", status, f"{one.name}: {one.words}{advice}")
