"""Which prompt a reply belongs to."""

from dataclasses import dataclass
from enum import Enum, auto

from relay_fsm.core.chat import Chat, Reply
from relay_fsm.core.commands import ABOUT_A_PROMPT, COMMANDS
from relay_fsm.core.events import ChatMessage, Role, Standing, Why
from relay_fsm.core.kinds.base import Move
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.core.words import (
    is_always,
    is_yes,
    is_yes_or_no,
    may_acknowledge,
    numbers,
    split_tag,
    word,
)

READING_TIME = 2.0  # text written sooner after a prompt was meant for something else
LINGER = 10.0  # how long an ended prompt may still be what the owner has in mind...
LINGER_ANSWERED = 5.0  # ...if they answered it themselves
FOLLOW_UP = 30.0  # how long after an answer more text may be meant to go with it
FRESH = 300.0  # how long a command, a prompt among notes, or someone else's question is current

_SWITCHES = ("away", "back")
_ASKING = (Role.PART, Role.POLL)  # a prompt's own messages, unlike the notices about it
_DRAFTED = ("question", "form")  # the kinds that take `done` or `submit`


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
    awaiting_refs: bool = False  # a send that began before the reply has yet to return
    edits_a_reply: bool = False  # it rewrites something that the relay acted on
    commands: frozenset[str] = frozenset(COMMANDS)

    @property
    def waiting(self) -> list[Prompt]:
        return [prompt for prompt in self.open if prompt.is_waiting]


class Notice(Enum):
    WHICH = auto()  # the hint that lists what waits
    NOTE = auto()  # the same, for what is probably a private note
    NOTHING_WAITING = auto()
    TOO_EARLY = auto()
    TOO_LATE = auto()
    FOLLOW_UP = auto()
    ODD_REACTION = auto()
    STALE_COMMAND = auto()
    FLAWED = auto()


@dataclass(frozen=True)
class Ignore:
    """Leave no trace of it."""


@dataclass(frozen=True)
class Command:
    name: str


@dataclass(frozen=True)
class Deliver:
    prompt: Prompt
    move: Move


@dataclass(frozen=True)
class Defer:
    """Route it again once a send has finished."""

    prompt: Prompt | None = None


@dataclass(frozen=True)
class Tell:
    notice: Notice
    prompt: Prompt | None = None


Route = Ignore | Command | Deliver | Defer | Tell


def route(reply: Reply, scene: Scene) -> Route:
    """Decide what a reply is. When in doubt it answers nothing.

    1. An unquoted word such as `status` or `away` is a command. A stale one switches nothing.
    2. Text that starts with a known tag belongs to that prompt, unless it quotes another.
       An unknown tag never answers.
    3. A quote, reaction, vote or button belongs to the prompt that owns the message it names. On
       a notice, a reaction or an "ok" may only mean "understood", and answers nothing.
    4. Other text belongs to the one waiting prompt, if it can have been meant for nothing else.
       Beside notes, only a yes, a no, a number or one of the relay's own words can.
    5. A reply that is edited, spoken or cut off, or has a file, is never used. It gets a notice
       where any other reply would have got a response.
    6. Text that follows an answer closely is never dropped in silence.
    """
    found = _find(reply, scene)
    if found in (Ignore(), Tell(Notice.NOTE), Tell(Notice.NOTHING_WAITING)):
        found = _as_follow_up(reply, scene) or found
    if reply.flaw is None and not reply.has_attachment:
        return found
    match found:
        case Ignore() if not scene.edits_a_reply:
            return found
        case Tell(Notice.NOTE):
            return found
        case Deliver(prompt):
            return Tell(Notice.FLAWED, prompt)
    return Tell(Notice.FLAWED)


def caught_up_to(scene: Scene) -> float:
    """To name a message or a tag, the phone must have got it, and all that went before."""
    named, tagged = scene.named and scene.named.submitted, scene.tagged
    by_tag = tagged.dispatched if tagged and tagged.is_shown else None
    return max(scene.caught_up, named or 0, by_tag or 0)


def _find(reply: Reply, scene: Scene) -> Route:
    if _is_empty(reply):
        return Ignore()
    if reply.about is None and (name := word(reply.text)) in scene.commands:
        is_stale = name in _SWITCHES and scene.now - reply.written > FRESH
        return Tell(Notice.STALE_COMMAND) if is_stale else Command(name)
    if reply.about is not None and scene.named is None and scene.awaiting_refs:
        return Defer()
    if tag := split_tag(reply.text):
        if scene.tagged is not None and scene.tagged.is_shown:
            return _by_tag(scene.tagged, tag.rest, reply, scene)
        if tag.bracketed or is_yes_or_no(tag.rest):
            # Beside notes, this is also what a second relay's own messages can look like.
            is_answer = is_yes_or_no(tag.rest) and scene.waiting
            return _hint(scene) if is_answer or not scene.chat.holds_notes else Ignore()
    return _by_elimination(reply, scene) if reply.about is None else _by_name(reply, scene)


def _by_tag(prompt: Prompt, text: str, reply: Reply, scene: Scene) -> Route:
    quoted = scene.named_prompt
    quotes_stray = scene.named is not None and scene.named.role is Role.STRAY
    quotes_another = quoted is not None and _current(quoted, scene).id != _current(prompt, scene).id
    if quotes_stray or quotes_another or not text:
        return _hint(scene)
    return _deliver(prompt if _picks(text) else _current(prompt, scene), Move(text), reply, scene)


def _by_name(reply: Reply, scene: Scene) -> Route:
    post, prompt = scene.named, scene.named_prompt
    if post is None:
        # A send whose response was lost left a copy on the phone that the relay cannot name.
        in_doubt = any(prompt.unconfirmed for prompt in scene.waiting)
        is_for_the_relay = not (reply.is_tap or scene.chat.holds_notes)
        return Tell(Notice.WHICH) if in_doubt or (is_for_the_relay and scene.waiting) else Ignore()
    if prompt is None:
        is_for_another_relay = post.role is Role.STRAY and not scene.waiting
        return Ignore() if reply.is_tap or is_for_another_relay else _hint(scene)
    if reply.reaction and not is_yes_or_no(reply.text):
        return Tell(Notice.ODD_REACTION, prompt) if prompt.is_open else Ignore()
    if prompt.is_open and _acknowledges(reply, post):
        return _hint(scene)
    poll = post.position if post.role is Role.POLL else None
    if reply.vote is not None and poll is None:
        return Ignore()
    move = Move(reply.text.strip(), poll, reply.vote, reply.pressed)
    is_for_it_alone = reply.is_tap or _picks(reply.text)
    return _deliver(prompt if is_for_it_alone else _current(prompt, scene), move, reply, scene)


def _by_elimination(reply: Reply, scene: Scene) -> Route:
    waiting = scene.waiting
    may_be_a_note = scene.chat.holds_notes and not is_yes_or_no(reply.text)
    if not waiting:
        return Ignore() if may_be_a_note else Tell(Notice.NOTHING_WAITING)
    is_stale = all(p.sent is not None and scene.now - p.sent >= FRESH for p in waiting)
    if scene.chat.holds_notes and (is_stale or not _is_bare(reply, waiting)):
        if not may_be_a_note:
            return Tell(Notice.WHICH)
        return Ignore() if all(prompt.hinted for prompt in waiting) else Tell(Notice.NOTE)
    prompt, *others = waiting
    if (
        others
        or prompt.sent is None
        or reply.was_delayed
        or reply.written < prompt.sent + READING_TIME
        or not _had_the_last_word(prompt, reply.written, scene.latest)
        or _acknowledges(reply, max(scene.latest, key=lambda post: post.id))
        or _other_voice_lingers(scene, reply.written)
        or any(_lingers(other, prompt, reply, scene) for other in scene.lately_ended)
    ):
        return Tell(Notice.WHICH)
    return Deliver(prompt, Move(reply.text.strip()))


def _is_bare(reply: Reply, waiting: list[Prompt]) -> bool:
    """Whether it holds none of the owner's own words, and so can be no private note."""
    kinds, picked = {prompt.kind for prompt in waiting}, numbers(reply.text) or []
    words = set(ABOUT_A_PROMPT)
    if not kinds.isdisjoint(_DRAFTED):
        words |= {"done", "submit"}
    # Any other numbers may be a code, or a phone's number.
    is_number = len(picked) == 1 and picked[0] < 100
    are_options = "question" in kinds and bool(picked) and max(picked) <= 10
    is_a_word = word(reply.text) in words or is_yes_or_no(reply.text) or is_always(reply.text)
    return (is_a_word or is_number or are_options) and not reply.has_attachment


def _picks(text: str) -> bool:
    """Whether it means nothing without the very message that it answers."""
    return is_yes_or_no(text) or numbers(text) is not None


def _acknowledges(reply: Reply, post: ChatMessage) -> bool:
    return post.role not in _ASKING and (reply.reaction or may_acknowledge(reply.text))


def _is_empty(reply: Reply) -> bool:
    return not (reply.text.strip() or reply.vote or reply.flaw or reply.has_attachment)


def _as_follow_up(reply: Reply, scene: Scene) -> Tell | None:
    tag = split_tag(reply.text)
    if reply.is_tap or _is_empty(reply) or (tag and tag.bracketed):
        return None
    for prompt in scene.lately_ended:
        if prompt.verdict and (prompt.sent or 0) <= reply.written < (prompt.ended or 0) + FOLLOW_UP:
            return Tell(Notice.TOO_LATE if is_yes_or_no(reply.text) else Notice.FOLLOW_UP, prompt)
    return None


def _deliver(prompt: Prompt, move: Move, reply: Reply, scene: Scene) -> Route:
    if not prompt.is_open:
        return Tell(Notice.TOO_LATE, prompt)
    if prompt.parts > 1 and not _saw_every_part(prompt, move, reply, scene.named):
        return Tell(Notice.TOO_EARLY, prompt)
    return Deliver(prompt, move) if prompt.state is State.SENT else Defer(prompt)


def _saw_every_part(prompt: Prompt, move: Move, reply: Reply, named: ChatMessage | None) -> bool:
    if named and named.prompt == prompt.id and named.role is Role.PART:
        if named.position == prompt.parts - 1:
            return True  # whatever the phone's clock says
        if is_yes(move.text) or is_always(move.text) or numbers(move.text):
            return False  # the phone may have gone offline before the rest came
    is_in_time = prompt.completed is not None and reply.written >= prompt.completed
    return is_in_time and not reply.was_delayed


def _current(prompt: Prompt, scene: Scene) -> Prompt:
    """A session's earlier turns stand for the one that it is listening on now."""
    if prompt.standing is not Standing.AFTER_TURN:
        return prompt
    listeners = (p for p in scene.open if p.standing is Standing.AFTER_TURN)
    return next((p for p in listeners if p.session == prompt.session), prompt)


def _had_the_last_word(prompt: Prompt, written: float, latest: tuple[ChatMessage, ...]) -> bool:
    """Whether the chat ended with this prompt in time for the owner to read it, and still does."""
    others = [post for post in latest if post.prompt != prompt.id]
    return any(
        post.prompt == prompt.id
        and post.ref is not None
        and post.posted is not None
        and written >= post.posted + READING_TIME
        # Sends that overlap can land in either order, whichever response comes first.
        and all(
            o.id < post.id and o.posted is not None and o.posted <= post.submitted for o in others
        )
        for post in latest
    )


def _lingers(other: Prompt, prompt: Prompt, reply: Reply, scene: Scene) -> bool:
    """Whether the text may have been meant for the other, which has ended."""
    is_its_next_turn = prompt.standing is Standing.AFTER_TURN and prompt.session == other.session
    passes_on = other.why is Why.REPLACED and is_its_next_turn and not _picks(reply.text)
    if other.ended is None or not other.is_shown or passes_on:
        return False
    if other.state is State.ANSWERED:
        return reply.written < other.ended + LINGER_ANSWERED
    # A phone that is offline still shows it as waiting, and no clock can rule that out.
    may_look_open = other.why is not Why.DISMISSED and other.ended >= scene.caught_up
    return may_look_open or reply.written < other.ended + LINGER


def _other_voice_lingers(scene: Scene, written: float) -> bool:
    """What someone else asked stays open to an "ok" until the owner has plainly moved on."""
    post = scene.other_voice
    if post is None:
        return False
    return post.posted is None or post.posted >= min(scene.caught_up, written - FRESH)


def _hint(scene: Scene) -> Tell:
    return Tell(Notice.WHICH if scene.waiting else Notice.NOTHING_WAITING)
