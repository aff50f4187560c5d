"""The contact tools: an MCP server through which an agent reaches allowed people on Signal."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

from relay_fsm.config import Config, Key, values
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.journal.projections import Projection

NEEDS_CONTACTS = "the contact tools and the chat bridge are for Signal; remove their keys"


class Allowlist(NamedTuple):
    """An address is a phone number or a group's id. Only config.json decides who is in it."""

    owner: str
    contacts: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    relay_group: str | None = None  # the group that prompts go to, if any

    def admits(self, address: str) -> bool:
        return address == self.owner or address in self.contacts or address in self.groups

    def is_relay_chat(self, address: str) -> bool:
        return address in (self.owner, self.relay_group)


def is_group(address: str) -> bool:
    # Base64 can start with a plus too, but a number never ends in its padding.
    return address.endswith("=")


class ContactsConfig(Config):
    allowed_contacts = Key[tuple[str, ...]](values.list_of(values.phone_number), ())
    allowed_groups = Key[tuple[str, ...]](values.list_of(values.signal_group), ())

    @property
    def allowlist(self) -> Allowlist:
        owner, group = self.get("owner", ""), self.get("group")
        return Allowlist(owner, self.allowed_contacts, self.allowed_groups, group)

    def check(self) -> None:
        if (self.allowed_contacts or self.allowed_groups) and not self.channel.has_contacts:
            raise ValueError(NEEDS_CONTACTS)


class Contacts(FeatureSpec):
    config = ContactsConfig
    commands: ClassVar = {
        "mcp": (
            f"{__name__}.cli",
            "Let an agent message your allowed Signal contacts, as an MCP server.",
        )
    }

    def start(self, services: "Services", config: Config) -> "Feature":
        from .service import start

        return start(services)

    def projection(self) -> "Projection":
        from .store import Messages

        return Messages()


SPEC = Contacts()
