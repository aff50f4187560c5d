"""What passes between agents and contacts: actions, the one check on them, results and messages."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Protocol, TypeVar, dataclass_transform

from relay_fsm.core.chat import Flaw
from relay_fsm.core.display.safety import spelled_out
from relay_fsm.ports import Channel, ChannelError, FeatureNews
from . import Allowlist

T = TypeVar("T")

UNSURE = "Signal did not confirm it, so it may or may not have been done."


class Refusal(ChannelError):
    """Its message is for the agent."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, name="NotAllowed", final=True)


_BY_NAME: dict[str, Any] = {}


@dataclass_transform(frozen_default=True)
def _stored_as(name: str) -> Callable[[type[T]], type[T]]:
    return lambda kind: _BY_NAME.setdefault(name, dataclass(frozen=True)(kind))


@_stored_as("Send")
class Send:
    to: str
    text: str


@_stored_as("React")
class React:
    to: str
    author: str
    timestamp: int
    emoji: str


@_stored_as("Type")
class Type:
    to: str
    stop: bool = False


@_stored_as("ListContacts")
class ListContacts:
    pass


@_stored_as("ShowProfile")
class ShowProfile:
    to: str


@_stored_as("Rename")
class Rename:
    to: str
    name: str


@_stored_as("SetTimer")
class SetTimer:
    to: str
    seconds: int


@_stored_as("ShowSafetyNumber")
class ShowSafetyNumber:
    to: str


@_stored_as("Trust")
class Trust:
    to: str
    safety_number: str


@_stored_as("ListGroups")
class ListGroups:
    pass


@_stored_as("CreateGroup")
class CreateGroup:
    name: str
    members: list[str]


@_stored_as("UpdateGroup")
class UpdateGroup:
    to: str
    name: str | None
    description: str | None


@_stored_as("AddMembers")
class AddMembers:
    to: str
    members: list[str]


@_stored_as("RemoveMembers")
class RemoveMembers:
    to: str
    members: list[str]


@_stored_as("LeaveGroup")
class LeaveGroup:
    to: str
    members: list[str]  # who become admins, which Signal demands of the last one to leave


Change = (
    Send | React | Type | Rename | SetTimer | Trust
    | UpdateGroup | AddMembers | RemoveMembers | LeaveGroup
)  # fmt: skip
Reading = ListContacts | ListGroups | ShowProfile | ShowSafetyNumber
Action = Change | CreateGroup | Reading


def dump(action: Action) -> tuple[str, dict[str, Any]]:
    return next(name for name, kind in _BY_NAME.items() if kind is type(action)), asdict(action)


def load(dumped: list[Any]) -> Action:
    name, fields = dumped
    action: Action = _BY_NAME[name](**fields)
    return action


def permit(action: Action, allowlist: Allowlist) -> None:
    """Raise a Refusal unless all whom it touches are allowed, and prompts stay untouched."""
    target: str | None = getattr(action, "to", None)
    for address in (target, *getattr(action, "members", ())):
        if address is not None and not allowlist.admits(address):
            raise Refusal(
                f"{address} is not in allowed_contacts or allowed_groups. "
                "Only the owner can add it, in config.json."
            )
    if isinstance(action, RemoveMembers) and allowlist.owner in action.members:
        raise Refusal("The owner cannot be removed from a group.")
    if target is None or not allowlist.is_relay_chat(target):
        return
    if isinstance(action, Trust):
        raise Refusal("Only the owner can trust the owner's safety number.")
    # A reaction there could answer a second relay's prompt, and a timer could erase one.
    if not isinstance(action, Send | Type | Reading):
        raise Refusal(
            "That is the chat where the owner answers prompts. Agents may only write in it."
        )


@dataclass(frozen=True)
class Contact:
    number: str
    name: str
    profile_name: str
    about: str
    timer_seconds: int | None
    uuid: str


@dataclass(frozen=True)
class Group:
    id: str
    name: str
    description: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class Identity:
    safety_number: str
    trust: str


@dataclass(frozen=True)
class NewGroup:
    id: str


Finding = list[Contact] | list[Group] | Identity | NewGroup | None


def disclose(finding: Finding, allowlist: Allowlist) -> Any:
    """The finding as JSON, without anyone who is not on the allowlist."""
    if not isinstance(finding, list):
        return None if finding is None else asdict(finding)
    shown = [_contact(x, allowlist) for x in finding if isinstance(x, Contact)]
    shown += [_group(x, allowlist) for x in finding if isinstance(x, Group)]
    return [entry for entry in shown if entry is not None]


def _contact(contact: Contact, allowlist: Allowlist) -> dict[str, Any] | None:
    if not allowlist.admits(contact.number):
        return None
    return {
        "number": contact.number,
        "untrusted_name": spelled_out(contact.name),
        "untrusted_profile_name": spelled_out(contact.profile_name),
        "untrusted_about": spelled_out(contact.about),
        "timer_seconds": contact.timer_seconds,
    }


def _group(group: Group, allowlist: Allowlist) -> dict[str, Any] | None:
    if not allowlist.admits(group.id):
        return None
    members = [member for member in group.members if allowlist.admits(member)]
    return {
        "id": group.id,
        "untrusted_name": spelled_out(group.name),
        "untrusted_description": spelled_out(group.description),
        "allowed_members": members,
        "other_members": len(group.members) - len(members),
    }


@dataclass(frozen=True)
class ContactMessage(FeatureNews):
    """A message in a chat that the owner has opted in. Nothing in the relay's own chat is one."""

    key: str  # the same if it is delivered twice
    written: float  # the earliest time that any clock gives for it
    chat: str  # the contact's number, or the group's id
    author: str  # a UUID
    timestamp: int  # with the author, how Signal names it
    text: str
    number: str = ""  # the author's, unless they hide it
    name: str = ""  # as the author chose it
    flaw: Flaw | None = None


class Directory(Protocol):
    """The people and groups beyond the relay's chat."""

    @property
    def allowlist(self) -> Allowlist: ...

    def perform(self, action: Action) -> Finding:
        """Do it, or raise ChannelError. An action that the allowlist does not permit is a bug."""


def directory_of(channel: Channel) -> Directory | None:
    """A channel that `has_contacts` offers one, and yields their messages as news."""
    return getattr(channel, "directory", None)
