"""The machines as the hub's own screen shows them: in `status`, and on the dashboard."""

from contextlib import suppress

from relay_fsm.cli.status import Section
from relay_fsm.home import Home
from .statuses import MachineStatus, statuses


def status(home: Home) -> Section | None:
    if not (found := _statuses(home)):
        return None
    lines = [f"Machines: {len(found)}", *(f"  {one.name}: {one.words}" for one in found)]
    return Section(lines, {"machines": [one._asdict() for one in found]})


def card(home: Home) -> str:
    from relay_fsm.ui import cards  # it needs the dashboard's extra

    return cards.render(__package__, machines=found) if (found := _statuses(home)) else ""


def _statuses(home: Home) -> list[MachineStatus]:
    with suppress(OSError, ValueError):  # a damaged list, which `doctor` explains
        return statuses(home)
    return []
