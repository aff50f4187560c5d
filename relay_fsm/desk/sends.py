"""What the journal shows to be owed to the phone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from relay_fsm.core import events as e
from relay_fsm.core import last_line, routing, wording
from relay_fsm.core.chat import Chat, Message, Outgoing
from relay_fsm.core.compose import Composed
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.core.routing import doubts
from relay_fsm.desk.renderer import Renderer
from relay_fsm.desk.scenes import Scenes
from relay_fsm.journal import texts
from relay_fsm.journal.store import Journal

LOOSE = "loose"  # the lane for messages that belong to no prompt
ENDINGS_TOGETHER = 4  # as many as fit one message, whatever their script

Retirement = tuple[str, Outgoing, str]  # the arguments of `Channel.retire`
Amendment = tuple[str, Message]  # and of `Channel.amend`

PRACTICE = 3  # after so many answers of a kind, the owner knows how...
MEMORY = 14 * 86_400  # ...for this long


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
    amends: Amendment | None = None  # in place of the item, if that works


class Owed:
    def __init__(self, journal: Journal, chat: Chat, renderer: Renderer, scenes: Scenes) -> None:
        self._scenes = scenes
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
        message = replace(composed.parts[position], quiet=position > 0)
        if position < count - 1:
            return Send(message, Role.PART, lanes, prompt.id, position, count)
        message = last_line.added(message, self._how(prompt, composed), self._chat) or message
        sent = ((prompt.id, e.Sent()),)
        replaced = [other for other in live if other.is_untold and _succeeds(prompt, other)]
        last = Send(message, Role.PART, lanes, prompt.id, position, count, sent)
        return self._announcing(last, replaced)

    def endings(self, untold: list[Prompt], live: list[Prompt]) -> Iterator[Send]:
        """Where it can, a quiet ending is written on its prompt. Others are messages.

        A receipt gets a message of its own, which can be replied to, and the rest share.
        """
        untold = [p for p in untold if self._renderer.rendering(p) is not None]  # for its buttons
        rest = []
        for prompt in (p for p in untold if not any(_succeeds(turn, p) for turn in live)):
            amends = self._amendment(prompt)
            if amends or prompt.state is State.ANSWERED:
                yield self._ending([prompt], amends)
            else:
                rest.append(prompt)
        for start in range(0, len(rest), ENDINGS_TOGETHER):
            yield self._ending(rest[start : start + ENDINGS_TOGETHER])

    def apology(self, unsent: list[Prompt], now: float) -> Send:
        """One message for all the prompts that never reached the phone."""
        text = wording.unsent([texts.mention(self._journal, p) for p in unsent], now)
        told = tuple((prompt.id, e.Announced(prompt.story)) for prompt in unsent)
        return Send(self._message(text), Role.LOOSE, then=told)

    def alerts(self, prompts: list[Prompt], now: float) -> Iterator[Send]:
        """One reminder of those that are on the phone, and an alert for each of the others."""
        if waiting := [prompt for prompt in prompts if prompt.is_waiting]:
            text = wording.reminder([texts.mention(self._journal, p) for p in waiting], now)
            message = replace(self._message(text), quotes=self._journal.last_part(waiting[0]))
            only = routing.only_one(waiting)
            yield _alerting(Send(message, Role.LOOSE, prompt=only and only.id), waiting)
        for prompt in (prompt for prompt in prompts if not prompt.is_waiting):
            message = self._message(wording.alert(texts.mention(self._journal, prompt)))
            yield _alerting(Send(message, Role.LOOSE), [prompt])

    def _how(self, prompt: Prompt, composed: Composed) -> str:
        now = self._journal.clock()
        answers = self._journal.count_answered(prompt.kind, now - MEMORY, PRACTICE)
        is_known = composed.is_routine and answers == PRACTICE
        # Whoever knows how is not warned of a doubt that passes within seconds.
        written = now + (doubts.LINGER if is_known else doubts.READING_TIME)
        scene = self._scenes.of_plain_text(now, now - doubts.LINGER)
        is_alone = len(scene.open) == 1  # one that is still held is likely to follow at once
        takes_plain = is_alone and not doubts.about_rivals(prompt, scene, written, is_a_pick=True)
        return last_line.how_to_answer(
            composed.how, prompt.tag, self._chat, is_known=is_known, takes_plain=takes_plain
        )

    def _amendment(self, prompt: Prompt) -> Amendment | None:
        """Not if the phone may have a copy of the prompt that cannot be reached."""
        composed = self._renderer.rendering(prompt)
        if wording.is_bad_news(prompt) or prompt.unconfirmed or not self._chat.can_amend:
            return None
        if not (isinstance(composed, Composed) and (ref := self._journal.last_part(prompt))):
            return None
        outcome = wording.how_it_ended(texts.mention(self._journal, prompt))
        message = last_line.added(replace(composed.parts[-1], buttons=()), outcome, self._chat)
        return (ref, message) if message else None

    def _ending(self, ended: list[Prompt], amends: Amendment | None = None) -> Send:
        text = "\n\n".join(wording.ending(texts.mention(self._journal, p)) for p in ended)
        message = replace(self._message(text), quiet=not any(map(wording.is_bad_news, ended)))
        lanes = tuple(prompt.id for prompt in ended)
        owner = lanes[0] if len(ended) == 1 else None
        return self._announcing(Send(message, Role.ENDING, lanes, owner, amends=amends), ended)

    def _message(self, text: str) -> Message:
        return paginate(Text(text), "", self._chat)[0]

    def _announcing(self, send: Send, ended: list[Prompt]) -> Send:
        told = tuple((prompt.id, e.Announced(prompt.story)) for prompt in ended)
        retires = tuple(
            (ref, item, wording.how_it_ended(texts.mention(self._journal, prompt)))
            for prompt in ended
            for ref, item in self._renderer.controls(prompt)
            # An outcome can change, but a poll closes once.
            if (send.amends is None if isinstance(item, Message) else not prompt.told)
        )
        return replace(send, then=send.then + told, retires=retires)


def damage_notice() -> Send:
    told = e.Flagged(e.DAMAGE_UNTOLD, False)
    return Send(Message(Text(wording.DAMAGE)), Role.LOOSE, then=((None, told),))


def _alerting(send: Send, prompts: list[Prompt]) -> Send:
    lanes = tuple(prompt.id for prompt in prompts)
    return replace(send, lanes=lanes, then=tuple((lane, e.Alerted()) for lane in lanes))


def _succeeds(turn: Prompt, older: Prompt) -> bool:
    """Whether the turn will be the older one's ending, provided that it reaches the phone."""
    is_unsent_turn = turn.standing is Standing.AFTER_TURN and turn.is_open and turn.sent is None
    return older.why is Why.REPLACED and is_unsent_turn and turn.session == older.session
