"""Sessions from the phone: seeing, telling, stopping, starting and resuming them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from relay_fsm import registry
from relay_fsm.config import Config, Key, values
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.cli.setup import FeatureSetup
    from relay_fsm.cli.status import Section
    from relay_fsm.core.events import Entry
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.home import Home
    from relay_fsm.journal.projections import Projection
    from relay_fsm.journal.queries import Queries


class SessionsConfig(Config):
    projects = Key[tuple[str, ...]](values.list_of(values.folder), ())


class Sessions(FeatureSpec):
    config = SessionsConfig
    slash_commands: ClassVar = {
        "sessions": "what each session is doing",
        "tell": "give a session an instruction: /tell NAME TEXT",
        "stop": "stop a session's turn: /stop NAME",
        "new": "start a session: /new PROJECT TEXT",
        "resume": "take up a closed session: /resume NAME TEXT",
    }

    def start(self, services: "Services", config: Config) -> "Feature":
        from .service import Steering

        return Steering(services, config, registry.drivers())

    def projection(self) -> "Projection":
        from .store import SessionTables

        return SessionTables()

    def status(self, home: "Home", journal: "Queries", now: float) -> "Section":
        from .faces import status

        return status(journal, now)

    def describe(self, journal: "Queries", entry: "Entry") -> str:
        from .faces import step

        return step(journal, entry)

    def card(self, home: "Home", config: Config, journal: "Queries", now: float) -> str:
        from .faces import card

        return card(journal, now)

    def setup(self) -> "FeatureSetup":
        from .setup import ProjectsSetup

        return ProjectsSetup()

    def check(self, home: "Home", config: Config) -> "Iterable[Finding]":
        from .setup import check

        return check(SessionsConfig(config).projects)


SPEC = Sessions()
