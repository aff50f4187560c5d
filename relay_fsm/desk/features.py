"""What the desk's parts and its features are given, and what a running feature is asked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from logging import Logger

from relay_fsm.config import Config
from relay_fsm.core.chat import Reply
from relay_fsm.core.policy import Outage
from relay_fsm.core.prompt import Prompt
from relay_fsm.core.routing import Remark
from relay_fsm.desk.health import Health
from relay_fsm.desk.outbox import Outbox
from relay_fsm.journal.store import Journal, Writer
from relay_fsm.ports import Channel, FeatureNews, Jobs

Response = Callable[[], None]  # what to say or do once a transaction has committed


@dataclass
class Remote:
    """What a hub knows of the machines that have joined it, beyond what its journal holds."""

    names: set[str] = field(default_factory=set)
    current: set[str] = field(default_factory=set)  # have just said that their prompts still wait
    silent: dict[str, Outage] = field(default_factory=dict)
    alerts: set[str] = field(default_factory=set)  # the prompts that the owner has walked away from
    withheld: set[str] = field(default_factory=set)  # those beyond their machine's share
    latest_words: dict[str, dict[str, str]] = field(default_factory=dict)  # by machine and session
    trouble: str = ""  # why none of them can be reached

    def may_show(self, prompt: Prompt) -> bool:
        """Not if it may have ended on its own machine."""
        is_due = prompt.machine in self.current and prompt.id not in self.withheld
        return is_due or not prompt.machine

    def is_out_of_reach(self, machine: str) -> bool:
        return bool(machine) and (machine in self.silent or machine not in self.names)


@dataclass(frozen=True)
class Services:
    journal: Journal
    channel: Channel
    outbox: Outbox  # for whatever goes to the owner's chat
    health: Health
    jobs: Jobs  # for whatever is slow
    log: Logger
    note_erasure: Callable[[], None]  # so that erased text is scrubbed from the journal's files
    summoned: set[str] = field(default_factory=set)  # unsent prompts that a reply is waiting for
    remote: Remote = field(default_factory=Remote)


class Feature:
    """Every method runs on the desk's thread, and must return at once."""

    is_busy = False  # it owes something, so the desk steps often and is slow to leave
    is_awaited = False  # a program waits for it, so a channel that is down is tried again at once

    @property
    def has_deadlines(self) -> bool:
        """Whether setting the journal's clock back would put something of its own off."""
        return False

    def command(self, name: str, writer: Writer) -> str:
        """Carry out one of its `chat_commands` in this transaction, and return what to say."""
        raise NotImplementedError

    def takes(self, reply: Reply) -> bool:
        """Deal with a reply that is its own, which then answers no prompt."""
        return False

    def responds(self, writer: Writer, remark: Remark) -> Response | None:
        """Take a reply, in the transaction that hears it. None leaves it to the prompts."""
        return None

    def hear(self, news: FeatureNews) -> None:
        """The channel has news that is not about prompts."""

    def collect(self, now: float) -> None:
        """Record what has come by a way of its own, before the desk looks at the prompts."""

    def step(self, now: float) -> None:
        """Do what is due."""

    def reconfigure(self, config: Config) -> None:
        """The configuration has changed, and the channel has stayed."""

    def close(self) -> None:
        """End what it has started. It may be called twice, and the journal may have failed."""
