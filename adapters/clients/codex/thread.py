"""What is known of one of the server's threads. A subagent has a thread of its own."""

from dataclasses import dataclass, field

from .server import Json


@dataclass
class Thread:
    id: str
    session: str  # its own id or, for a subagent, that of the thread that the user started
    folder: str
    role: str  # of a subagent
    is_active: bool = False
    is_subscribed: bool = False
    is_behind: bool = True  # something may have happened that only a subscriber heard
    # Of its latest turn.
    turn: str = ""
    words: str = ""  # the agent's last
    plan: str = ""
    patches: dict[str, list[Json]] = field(default_factory=dict)  # by item
    noted: set[str] = field(default_factory=set)  # ids, since subscribing repeats a turn

    @property
    def is_main(self) -> bool:
        return self.id == self.session
