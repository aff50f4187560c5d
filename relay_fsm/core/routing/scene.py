"""What the rules of routing are given."""

from dataclasses import dataclass

from relay_fsm.core.chat import Chat
from relay_fsm.core.commands import COMMANDS, has_slash
from relay_fsm.core.events import ChatMessage
from relay_fsm.core.prompt import Prompt


@dataclass(frozen=True)
class Scene:
    """What the journal knows that bears on one reply."""

    now: float
    chat: Chat
    open: tuple[Prompt, ...] = ()
    lately_ended: tuple[Prompt, ...] = ()  # since `caught_up`, or FOLLOW_UP before the reply
    caught_up: float = 0  # the owner has shown that their phone got what was sent by then
    other_voice: ChatMessage | None = None  # the latest of an agent, another relay or a member
    latest: tuple[ChatMessage, ...] = ()  # the chat's last relay messages
    named: ChatMessage | None = None  # the message that the reply quotes, reacts to or votes on
    named_prompt: Prompt | None = None
    tagged: Prompt | None = None  # the prompt whose tag the text starts with
    waited: float = 0  # seconds since the desk first had the reply
    awaiting_refs: bool = False  # a send that began before the reply has yet to return
    edits_a_reply: bool = False  # it rewrites something that the relay acted on
    is_an_option: bool = False  # it looks like a command, but its prompt offers that very word
    commands: frozenset[str] = frozenset(COMMANDS)
    slash_commands: frozenset[str] = frozenset()  # which features read for themselves

    @property
    def waiting(self) -> list[Prompt]:
        return [prompt for prompt in self.open if prompt.is_waiting]

    def commands_for(self, text: str) -> frozenset[str]:
        """Those that it may be a slip for."""
        return self.commands | self.slash_commands if has_slash(text) else self.commands

    @property
    def caught_up_by_reply(self) -> float:
        """To name a message or a tag, the phone must have got it, and all that went before."""
        named, tagged = self.named and self.named.submitted, self.tagged
        by_tag = tagged.dispatched if tagged and tagged.is_shown else None
        return max(self.caught_up, named or 0, by_tag or 0)
