"""What the desk says in passing. Unlike what is owed, it does not outlast the desk."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from relay_fsm.core import events as e
from relay_fsm.core import wording
from relay_fsm.core.allowance import Allowance
from relay_fsm.core.chat import Chat, Message
from relay_fsm.core.compose import from_agent
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Role
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk.sends import LOOSE, Send

NOTICES_A_MINUTE = 10
NOTICE_LIFE = 3600.0  # it outlasts passing trouble, but a later one would only confuse
AGENT_LIFE = 45.0  # less than the agent waits, so that nothing goes out after it has given up


@dataclass
class _Notice:
    parts: list[Send]  # those yet to be posted
    expires: float
    while_open: str | None = None  # a prompt, after whose end it would make no sense
    otherwise: e.Event | None = None


class Notices:
    def __init__(self, chat: Chat, clock: Callable[[], float]) -> None:
        self._chat = chat
        self._clock = clock
        self._queue: list[_Notice] = []
        self._allowance = Allowance(NOTICES_A_MINUTE)

    def say(
        self,
        message: Message | str,
        about: Prompt | None = None,
        role: Role = Role.ASIDE,
        then: e.Event | None = None,
        *,
        quiet: bool = False,
        quotes: str | None = None,
    ) -> None:
        """`then` is recorded once it is posted."""
        tag = about.tag if about else ""
        parts = paginate(Text(message), tag, self._chat) if isinstance(message, str) else [message]
        sends = [
            Send(part, role, (about.id,), about.id) if about else Send(part, Role.LOOSE, (LOOSE,))
            for part in _ringing_once(parts, quiet, quotes)
        ]
        while_open = about.id if about and about.is_open and role is not Role.LOOSE else None
        expires = self._clock() + NOTICE_LIFE
        self._queue.append(_Notice(_ending_in(then, sends), expires, while_open))

    def say_for_agent(
        self,
        text: str,
        then: e.Event | None = None,
        otherwise: e.Event | None = None,
        *,
        who: str = "",
        until: float = math.inf,
    ) -> None:
        """An agent's or a program's words, marked as such. One event records how that went."""
        parts = _ringing_once(from_agent(text, self._chat, who))
        sends = [Send(part, Role.AGENT, (Role.AGENT,)) for part in parts]
        expires = min(self._clock() + AGENT_LIFE, until)
        self._queue.append(_Notice(_ending_in(then, sends), expires, otherwise=otherwise))

    def notice(
        self,
        text: str,
        about: Prompt | None = None,
        role: Role = Role.ASIDE,
        *,
        quiet: bool = False,
        quotes: str | None = None,
    ) -> None:
        """Like `say`, but dropped past ten a minute. The tenth says so."""
        now = self._clock()
        if self._allowance.spend(now):
            text += f"\n{wording.LAST_NOTICE}" if self._allowance.is_spent(now) else ""
            self.say(text, about, role, quiet=quiet, quotes=quotes)

    @property
    def next_parts(self) -> list[Send]:
        return [notice.parts[0] for notice in self._queue if notice.parts]

    @property
    def is_responding(self) -> bool:
        """Whether the response to a command has yet to be posted."""
        loose = (send.item for send in self.next_parts if send.lanes == (LOOSE,))
        return any(isinstance(item, Message) and item.quiet for item in loose)

    def drop_all(self) -> None:
        self._queue.clear()

    def drop_stale(self, open_prompts: set[str]) -> None:
        self._queue = [
            notice
            for notice in self._queue
            if notice.parts
            and self._clock() < notice.expires
            and (notice.while_open is None or notice.while_open in open_prompts)
        ]

    def consequence_of_losing(self, part: Send) -> e.Event | None:
        notice = self._holding(part)
        return notice.otherwise if notice else None

    def posted(self, part: Send) -> None:
        if notice := self._holding(part):
            notice.parts.remove(part)
        if part.then:  # a send can take so long that its notice expires, and is said again
            self._queue = [n for n in self._queue if n.parts and n.parts[-1].then != part.then]

    def abandon(self, part: Send) -> None:
        """With the parts after it, which would make no sense alone."""
        if notice := self._holding(part):
            notice.parts.clear()

    def _holding(self, part: Send) -> _Notice | None:
        return next((notice for notice in self._queue if part in notice.parts), None)


def _ending_in(event: e.Event | None, sends: list[Send]) -> list[Send]:
    *first, last = sends
    return [*first, last if event is None else replace(last, then=((None, event),))]


def _ringing_once(
    parts: list[Message], quiet: bool = False, quotes: str | None = None
) -> list[Message]:
    first, *rest = parts
    return [replace(first, quiet=quiet, quotes=quotes), *(replace(p, quiet=True) for p in rest)]
