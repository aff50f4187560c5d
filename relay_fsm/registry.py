"""Every channel, client and feature, and what each must provide. Nothing else names them.

Each is one module or folder whose `SPEC` is an instance of a class below. Every hook imports those
modules for their keys, so they import whatever is slow inside the method that needs it.
docs/extending.md walks through adding one.
"""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.cli.setup import ChannelSetup, ClientSetup, FeatureSetup
    from relay_fsm.cli.status import Section
    from relay_fsm.config import Config
    from relay_fsm.core.events import Entry
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.features.sessions.driver import Driver
    from relay_fsm.home import Home
    from relay_fsm.journal.projections import Projection
    from relay_fsm.journal.queries import Queries
    from relay_fsm.ports import Channel

# By the value of `channel_type`. The first is the default.
CHANNELS = {
    "signal": "relay_fsm.adapters.channels.signal",
    "telegram": "relay_fsm.adapters.channels.telegram",
    "hub": "relay_fsm.features.machines.joined",
}
CLIENTS = {
    "claude_code": "relay_fsm.adapters.clients.claude_code",
    "codex": "relay_fsm.adapters.clients.codex",
    "opencode": "relay_fsm.adapters.clients.opencode",
}
FEATURES = {
    "notify": "relay_fsm.features.notify",
    "contacts": "relay_fsm.features.contacts",
    "sessions": "relay_fsm.features.sessions",
    "bridge": "relay_fsm.features.bridge",
    "awake": "relay_fsm.features.awake",
    "service": "relay_fsm.features.service",
    "machines": "relay_fsm.features.machines",
}

# Subcommands of `relay-fsm`. Each has the module that defines it, which is imported only when it
# runs, and its line in `--help`, which a test holds to the first sentence of its docstring.
Commands = Mapping[str, tuple[str, str]]


class Spec:
    """What any of the three may have."""

    config: "type[Config] | None" = None  # its keys in config.json
    variables: Sequence[str] = ()  # what the desk must inherit from the environment for it
    commands: ClassVar[Commands] = {}


class ChannelSpec(Spec):
    """A kind of chat with the owner."""

    title: str
    telltales: Sequence[str] = ()  # keys that show a configuration to be meant for it
    has_contacts = False  # whether it reaches other people too, by the keys `owner` and `group`
    is_elsewhere = False  # as in `Chat`

    def open(self, home: "Home", config: "Config") -> "Channel":
        """Nothing is read, started or reached until the channel is used."""
        raise NotImplementedError

    def chat_of(self, config: "Config") -> str:
        """The same for as long as the same people see the same messages."""
        raise NotImplementedError

    def connection_of(self, config: "Config") -> object:
        """The other settings that an open channel cannot take up."""
        return config.api_url

    def is_stale(self, opened_with: "Config", config: "Config") -> bool:
        """Whether it should be opened again, once nothing is waiting."""
        return False

    def setups(self) -> "Sequence[ChannelSetup]":
        """Its part in `setup` and `doctor`, for each way of reaching it."""
        raise NotImplementedError


class ClientSpec(Spec):
    """A coding agent's program. Its hooks open prompts and record evidence through `asking`."""

    session_variable = ""  # in which its hooks are given their session's id

    def shows_dialog(self, status_file: str) -> bool | None:
        """Whether that session waits at a dialog, or None if it is not ours or does not say."""
        return None

    def driver(self) -> "Driver | None":
        """How its sessions are seen, told, stopped and started, if they can be."""
        return None

    def setup(self) -> "ClientSetup":
        """Its part in `setup` and `doctor`."""
        raise NotImplementedError


class FeatureSpec(Spec):
    """Something that the desk does besides prompts."""

    chat_commands: ClassVar[Mapping[str, str]] = {}  # each word, with its line in `help`
    slash_commands: ClassVar[Mapping[str, str]] = {}  # the same, for those that it `responds` to

    def start(self, services: "Services", config: "Config") -> "Feature":
        raise NotImplementedError

    def projection(self) -> "Projection | None":
        """Its events, and the tables that follow from them."""
        return None

    def setup(self) -> "FeatureSetup | None":
        """Its part in `setup`."""
        return None

    def check(self, home: "Home", config: "Config") -> "Iterable[Finding]":
        """Its lines in `doctor`."""
        return ()

    def status(self, home: "Home", journal: "Queries", now: float) -> "Section | None":
        """Its part of `relay-fsm status`."""
        return None

    def describe(self, journal: "Queries", entry: "Entry") -> str:
        """Its words for that entry in `log --events`, if the event is one of its own."""
        return ""

    def card(self, home: "Home", config: "Config", journal: "Queries", now: float) -> str:
        """Its card on the dashboard, as HTML."""
        return ""


def channels() -> dict[str, ChannelSpec]:
    return dict(zip(CHANNELS, _load(CHANNELS), strict=True))


def clients() -> list[ClientSpec]:
    return _load(CLIENTS)


def drivers() -> "dict[str, Driver]":
    named = zip(CLIENTS, clients(), strict=True)
    return {name: driver for name, client in named if (driver := client.driver())}


def features() -> list[FeatureSpec]:
    return _load(FEATURES)


def shows_dialog(status_file: str) -> bool | None:
    """By the word of whichever client that session belongs to."""
    answers = (client.shows_dialog(status_file) for client in clients())
    return next((answer for answer in answers if answer is not None), None)


def chat_commands(specs: Iterable[FeatureSpec]) -> dict[str, str]:
    """Every word that the owner can give as a command, with its line in `help`."""
    from relay_fsm.core.commands import COMMANDS  # no hook needs it

    tables = (table for spec in specs for table in (spec.chat_commands, spec.slash_commands))
    return COMMANDS | {name: does for table in tables for name, does in table.items()}


def everything() -> list[Spec]:
    return _load(CHANNELS) + _load(CLIENTS) + _load(FEATURES)


def projections() -> "list[Projection]":
    return [found for feature in features() if (found := feature.projection())]


def projection_of(kind: type) -> "Projection | None":
    """The one with this type of event. The likeliest is tried first, since some load slowly."""
    modules = sorted(FEATURES.values(), key=lambda name: not kind.__module__.startswith(name))
    found = (import_module(module).SPEC.projection() for module in modules)
    return next((p for p in found if p and any(k is kind for k, _ in p.events.values())), None)


def _load(modules: Mapping[str, str]) -> list[Any]:
    return [import_module(module).SPEC for module in modules.values()]
