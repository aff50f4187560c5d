"""What is known of one of OpenCode's sessions. A subagent has a session of its own."""

from .link import Json
from .server import Server


class Session:
    def __init__(self, server: Server, info: Json, parent: "Session | None") -> None:
        self.server = server
        self.id: str = info["id"]
        self.root: Session = parent.root if parent else self  # the one that the user started
        self.agent_type: str = info.get("agent", "") if parent else ""
        self.last_said = ""  # the id of the message
        # Of the step under way.
        self.is_working = False
        self.error: Json | None = None
        self.is_refused = False  # from the phone
        # Until the next prompt.
        self.is_stopped = False

    @property
    def is_subagent(self) -> bool:
        return self.root is not self
