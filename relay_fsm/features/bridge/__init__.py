"""The chat bridge: the owner and allowed contacts talk to an agent, within limits."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from relay_fsm.adapters import system
from relay_fsm.config import Config, Key, values
from relay_fsm.features.contacts import NEEDS_CONTACTS, ContactsConfig
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.home import Home
    from relay_fsm.journal.projections import Projection
    from relay_fsm.journal.queries import Queries


class BridgeConfig(ContactsConfig):
    bridge_enabled = Key(values.boolean, False)
    allow_elevated = Key(values.boolean, False)
    bridge_command = Key[tuple[str, ...]](values.arguments, ())
    bridge_cwd = Key(values.folder, "")

    def check(self) -> None:
        if self.bridge_enabled and not self.channel.has_contacts:
            raise ValueError(NEEDS_CONTACTS)
        if self.bridge_enabled and not system.HAS_SHELL:
            raise ValueError('the chat bridge needs Linux or macOS; remove "bridge_enabled"')
        if self.bridge_enabled and self.allow_elevated and not self.bridge_cwd:
            raise ValueError(
                '"bridge_cwd" is missing: it is the folder that an elevated agent works in'
            )


class ChatBridge(FeatureSpec):
    config = BridgeConfig
    variables = ("SHELL", "CLAUDE_CONFIG_DIR", "NODE_EXTRA_CA_CERTS")  # for its agent
    commands: ClassVar = {
        "bridge": (
            f"{__name__}.cli",
            "Let allowed people chat with an agent: see, start or stop that, or make its key.",
        )
    }

    def start(self, services: "Services", config: Config) -> "Feature":
        from .programs import prepare
        from .service import Bridge

        return Bridge(services, BridgeConfig(config), prepare)

    def projection(self) -> "Projection":
        from .tables import BridgeTables

        return BridgeTables()

    def check(self, home: "Home", config: Config) -> "Iterable[Finding]":
        from .cli import check

        return [check(home, BridgeConfig(config))]

    def card(self, home: "Home", config: Config, journal: "Queries", now: float) -> str:
        from relay_fsm.ui.cards import render
        from .store import status_of

        config = BridgeConfig(config)
        if not config.bridge_enabled:
            return ""
        return render(__name__, bridge=status_of(journal, home, config, now))


SPEC = ChatBridge()
