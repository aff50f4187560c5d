"""Several machines in one chat: a hub holds the channel, and the others join it.

    machine: hook <-> journal <-> uplink <== wire ==> hub <-> journal <-> channel <-> phone

The hub keeps a copy of each machine's prompts and sessions, and treats them as its own. `messages`
is what the two ends say, `line` which messages count, and `mirror` and `steering` what follows from
them. `transport` is the wire, over NATS JetStream.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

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

    def start(self, services: "Services", config: Config) -> "Feature":
        from .service import start

        return start(services, config)


SPEC = Machines()
