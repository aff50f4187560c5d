"""What there is to send: what the journal shows to be owed, and what the desk says in passing."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from relay_fsm.core import events as e
from relay_fsm.core import last_line, wording
from relay_fsm.core.chat import Chat, Message, Outgoing
from relay_fsm.core.compose import Composed, from_agent
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.desk.renderer import Renderer
from relay_fsm.journal import texts
from relay_fsm.journal.queries import Queries

LOOSE = "loose"  # the lane for messages that belong to no prompt
ENDINGS_TOGETHER = 4  # as many as fit one message, whatever their script

Retirement = tuple[str, Outgoing, str]  # the arguments of `Channel.retire`

NOTICES_A_MINUTE = 10
NOTICE_LIFE = 3600.0  # it outlasts passing trouble, but a later one would only confuse
AGENT_LIFE = 45.0  # less than the agent waits, so that nothing goes out after it has given up


@dataclass(frozen=True, eq=False)
class Send:
    item: Outgoing
    role: Role
    lanes: tuple[str, ...] = (LOOSE,)  # a lane carries one send at a time, which keeps order
    prompt: str | None = None
    position: int = 0
    parts: int = 0
    then: tuple[tuple[str | None, e.Event], ...] = ()  # recorded once it is posted
    retires: tuple[Retirement, ...] = ()


class Owed:
    def __init__(self, journal: Queries, chat: Chat, renderer: Renderer) -> None:
        self._chat = chat
        self._journal = journal
        self._renderer = renderer

    def next_piece(self, prompt: Prompt, live: list[Prompt]) -> Send | None:
        """A waiting prompt's next part, or once those are sent its next poll."""
        composed, lanes = self._renderer.rendering(prompt), (prompt.id,)
        if not isinstance(composed, Composed):
            return None
        if prompt.state is State.SENT:
            position = prompt.polls_tried
            polls = composed.polls[position:]
            return Send(polls[0], Role.POLL, lanes, prompt.id, position) if polls else None
        count = len(composed.parts)
        position = min(prompt.parts_posted, count - 1)
        message = composed.parts[position]
        if position == count - 1:
            how = last_line.how_to_answer(
                composed.how, prompt.tag, self._chat, is_known=False, takes_plain=True
            )
            message = last_line.added(message, how, self._chat) or message
        part = Send(message, Role.PART, lanes, prompt.id, position, count)
        if position < count - 1:
            return part
        replaced = [other for other in live if other.is_untold and _succeeds(prompt, other)]
        return self._announcing(replace(part, then=((prompt.id, e.Sent()),)), replaced)

    def endings(self, untold: list[Prompt], live: list[Prompt]) -> Iterator[Send]:
        """A receipt gets a message of its own, which can be replied to. Other endings share."""
        untold = [p for p in untold if self._renderer.rendering(p) is not None]  # for its buttons
        receipts = [[prompt] for prompt in untold if prompt.state is State.ANSWERED]
        rest = [
            prompt
            for prompt in untold
            if prompt.state is not State.ANSWERED and not any(_succeeds(p, prompt) for p in live)
        ]
        shared = [rest[n : n + ENDINGS_TOGETHER] for n in range(0, len(rest), ENDINGS_TOGETHER)]
        for group in receipts + shared:
            text = "\n\n".join(wording.ending(texts.mention(self._journal, p)) for p in group)
            lanes = tuple(prompt.id for prompt in group)
            owner = lanes[0] if len(group) == 1 else None
            yield self._announcing(Send(self._message(text), Role.ENDING, lanes, owner), group)

    def apology(self, unsent: list[Prompt], now: float) -> Send:
        """One message for all the prompts that never reached the phone."""
        text = wording.unsent([texts.mention(self._journal, p) for p in unsent], now)
        told = tuple((prompt.id, e.Announced(prompt.story)) for prompt in unsent)
        return Send(self._message(text), Role.LOOSE, then=told)

    def alert(self, prompt: Prompt) -> Send:
        message = self._message(wording.alert(texts.mention(self._journal, prompt)))
        return Send(message, Role.LOOSE, (prompt.id,), then=((prompt.id, e.Alerted()),))

    def _message(self, text: str) -> Message:
        return paginate(Text(text), "", self._chat)[0]

    def _announcing(self, send: Send, ended: list[Prompt]) -> Send:
        told = tuple((prompt.id, e.Announced(prompt.story)) for prompt in ended)
        retires = tuple(
            (ref, item, wording.how_it_ended(texts.mention(self._journal, prompt)))
            for prompt in ended
            for ref, item in self._renderer.controls(prompt)
            if isinstance(item, Message)
            or not prompt.told  # an outcome can change, but a poll closes once
        )
        return replace(send, then=send.then + told, retires=retires)


def damage_notice() -> Send:
    told = e.Flagged(e.DAMAGE_UNTOLD, False)
    return Send(Message(Text(wording.DAMAGE)), Role.LOOSE, then=((None, told),))


def _succeeds(turn: Prompt, older: Prompt) -> bool:
    """Whether the turn will be the older one's ending, provided that it reaches the phone."""
    is_unsent_turn = turn.standing is Standing.AFTER_TURN and turn.is_open and turn.sent is None
    return older.why is Why.REPLACED and is_unsent_turn and turn.session == older.session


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
        self._noticed: deque[float] = deque(maxlen=NOTICES_A_MINUTE)

    def say(
        self,
        message: Message | str,
        about: Prompt | None = None,
        role: Role = Role.ASIDE,
        then: e.Event | None = None,
    ) -> None:
        """`then` is recorded once it is posted."""
        tag = about.tag if about else ""
        parts = paginate(Text(message), tag, self._chat) if isinstance(message, str) else [message]
        sends = [
            Send(part, role, (about.id,), about.id) if about else Send(part, Role.LOOSE, (LOOSE,))
            for part in parts
        ]
        while_open = about.id if about and about.is_open else None
        expires = self._clock() + NOTICE_LIFE
        self._queue.append(_Notice(_ending_in(then, sends), expires, while_open))

    def say_for_agent(
        self, text: str, then: e.Event | None = None, otherwise: e.Event | None = None
    ) -> None:
        """An agent's words, marked as such. One of the events records how that went."""
        sends = [Send(part, Role.AGENT, (Role.AGENT,)) for part in from_agent(text, self._chat)]
        expires = self._clock() + AGENT_LIFE
        self._queue.append(_Notice(_ending_in(then, sends), expires, otherwise=otherwise))

    def notice(self, text: str, about: Prompt | None = None, role: Role = Role.ASIDE) -> None:
        """Like `say`, but dropped past ten a minute. The tenth says so."""
        now = self._clock()
        recent = sum(now - 60 < time <= now for time in self._noticed)
        if recent < NOTICES_A_MINUTE:
            self._noticed.append(now)
            is_last = recent == NOTICES_A_MINUTE - 1
            self.say(f"{text}\n{wording.LAST_NOTICE}" if is_last else text, about, role)

    @property
    def next_parts(self) -> list[Send]:
        return [notice.parts[0] for notice in self._queue if notice.parts]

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

    def abandon(self, part: Send) -> None:
        """With the parts after it, which would make no sense alone."""
        if notice := self._holding(part):
            notice.parts.clear()

    def _holding(self, part: Send) -> _Notice | None:
        return next((notice for notice in self._queue if part in notice.parts), None)


def _ending_in(event: e.Event | None, sends: list[Send]) -> list[Send]:
    *first, last = sends
    return [*first, last if event is None else replace(last, then=((None, event),))]
