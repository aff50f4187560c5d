"""Several machines in one chat: a hub holds the channel, and the others join it.

    machine: hook <-> journal <-> uplink <== wire ==> hub <-> journal <-> channel <-> phone

The hub keeps a copy of each machine's prompts and sessions, and treats them as its own. `messages`
is what the two ends say, `line` which messages count, and `mirror` what follows for a prompt.
`hub` and `uplink` are the two ends, and `wire` is the way between them, over NATS JetStream.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from relay_fsm.config import Config
from relay_fsm.registry import FeatureSpec
from .config import MachinesConfig

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.cli.status import Section
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.home import Home
    from relay_fsm.journal.queries import Queries


class Machines(FeatureSpec):
    config = MachinesConfig
    commands: ClassVar = {
        "machines": (
            f"{__name__}.cli",
            "Let other computers use this one's chat: add, list or remove them.",
        ),
        "join": (
            f"{__name__}.joining",
            "Use another computer's chat, with the code from its `machines add`.",
        ),
    }

    def start(self, services: "Services", config: Config) -> "Feature":
        from .service import start

        return start(services, config)

    def check(self, home: "Home", config: Config) -> "Iterable[Finding]":
        from .doctor import check_hub

        return check_hub(home, config)

    def status(self, home: "Home", journal: "Queries", now: float) -> "Section | None":
        from .faces import status

        return status(home)

    def card(self, home: "Home", config: Config, journal: "Queries", now: float) -> str:
        from .faces import card

        return card(home)


SPEC = Machines()
