"""Which prompt a reply belongs to."""

from dataclasses import dataclass
from enum import Enum, auto

from relay_fsm.core.chat import Chat, Reply
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.kinds.base import Move
from relay_fsm.core.machine import State
from relay_fsm.core.post import Post
from relay_fsm.core.prompt import Prompt
from relay_fsm.core.words import COMMANDS, is_yes_or_no, split_tag, word

READING_TIME = 2.0  # text written sooner after a prompt was meant for something else
LINGER = 10.0  # how long an ended prompt may still be what the owner has in mind...
LINGER_ANSWERED = 5.0  # ...if they answered it themselves
FRESH = 300.0  # the age past which a command is stale, and text beside notes is a note


@dataclass(frozen=True)
class Scene:
    """What the journal knows that bears on one reply."""

    now: float
    chat: Chat
    open: tuple[Prompt, ...] = ()
    lately_ended: tuple[Prompt, ...] = ()  # since LINGER before the reply was written
    previous: Prompt | None = None  # the last to have ended on the phone, replaced turns apart
    latest: tuple[Post, ...] = ()  # the chat's last relay messages
    named: Post | None = None  # the message that the reply quotes, reacts to or votes on
    named_prompt: Prompt | None = None
    tagged: Prompt | None = None  # the prompt whose tag the text starts with
    awaiting_refs: bool = False  # a send that began before the reply has yet to return
    edits_a_reply: bool = False  # it rewrites something that the relay acted on

    @property
    def waiting(self) -> list[Prompt]:
        return [prompt for prompt in self.open if prompt.is_waiting]


class Notice(Enum):
    WHICH = auto()  # the hint that lists what waits
    NOTE = auto()  # the same, for what is probably a private note
    NOTHING_WAITING = auto()
    TOO_EARLY = auto()
    TOO_LATE = auto()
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

    1. Unquoted `status`, `away`, `back` and `help` are commands, unless they are stale.
    2. Text that starts with a known tag belongs to that prompt, unless it quotes another.
       An unknown tag never answers.
    3. A quote, reaction, vote or button belongs to the prompt that owns the message it names.
    4. Other text belongs to the one waiting prompt, if it can have been meant for nothing else.
    5. An edited, spoken or cut-off reply is never used, and gets a notice where any other
       reply would have got a response.
    """
    found = _find(reply, scene)
    if reply.flaw is None:
        return found
    match found:
        case Ignore() if not scene.edits_a_reply:
            return found
        case Tell(Notice.NOTE):
            return found
        case Deliver(prompt):
            return Tell(Notice.FLAWED, prompt)
    return Tell(Notice.FLAWED)


def _find(reply: Reply, scene: Scene) -> Route:
    if reply.reaction and not is_yes_or_no(reply.text):
        return Ignore()
    if not (reply.text.strip() or reply.vote or reply.flaw):
        return Ignore()
    if reply.about is None and word(reply.text) in COMMANDS:
        return Command(word(reply.text)) if scene.now - reply.written <= FRESH else Ignore()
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
    quotes_another = quoted is not None and _heir(quoted, scene).id != _heir(prompt, scene).id
    if quotes_stray or quotes_another or not text:
        return _hint(scene)
    return _deliver(_heir(prompt, scene), Move(text), reply, scene)


def _by_name(reply: Reply, scene: Scene) -> Route:
    post, prompt = scene.named, scene.named_prompt
    if post is None:
        # A send whose response was lost left a copy on the phone that the relay cannot name.
        in_doubt = any(prompt.unconfirmed for prompt in scene.waiting)
        return Tell(Notice.WHICH) if in_doubt else Ignore()
    is_tap = reply.reaction or reply.pressed or reply.vote is not None
    if prompt is None:
        is_for_another_relay = post.role is Role.STRAY and not scene.waiting
        return Ignore() if is_tap or is_for_another_relay else _hint(scene)
    if reply.reaction and post.role is Role.CAUTION and prompt.is_open:
        return _hint(scene)  # there a thumbs-up may only mean "understood"
    poll = post.position if post.role is Role.POLL else None
    if reply.vote is not None and poll is None:
        return Ignore()
    move = Move(reply.text.strip(), poll, reply.vote, reply.pressed)
    return _deliver(prompt if is_tap else _heir(prompt, scene), move, reply, scene)


def _by_elimination(reply: Reply, scene: Scene) -> Route:
    waiting = scene.waiting
    may_be_a_note = scene.chat.holds_notes and not is_yes_or_no(reply.text)
    if not waiting:
        return Ignore() if may_be_a_note else Tell(Notice.NOTHING_WAITING)
    is_stale = all(p.sent is not None and scene.now - p.sent >= FRESH for p in waiting)
    if scene.chat.holds_notes and (is_stale or reply.has_attachment):
        if not may_be_a_note:
            return Tell(Notice.WHICH)
        return Ignore() if all(prompt.hinted for prompt in waiting) else Tell(Notice.NOTE)
    prompt, *others = waiting
    if (
        others
        or prompt.sent is None
        or reply.written < prompt.sent + READING_TIME
        or not _had_the_last_word(prompt, reply.written, scene.latest)
        or any(_other_voice_lingers(post, reply.written) for post in scene.latest)
        or _may_have_queued(scene)
        or any(_lingers(other, prompt, reply.written) for other in scene.lately_ended)
    ):
        return Tell(Notice.WHICH)
    return Deliver(prompt, Move(reply.text.strip()))


def _deliver(prompt: Prompt, move: Move, reply: Reply, scene: Scene) -> Route:
    if not prompt.is_open:
        return Tell(Notice.TOO_LATE, prompt)
    if prompt.parts > 1 and not _saw_every_part(prompt, reply, scene.named):
        return Tell(Notice.TOO_EARLY, prompt)
    return Deliver(prompt, move) if prompt.state is State.SENT else Defer(prompt)


def _saw_every_part(prompt: Prompt, reply: Reply, named: Post | None) -> bool:
    is_its_own = named is not None and named.prompt == prompt.id
    if named and is_its_own and (named.role, named.position) == (Role.PART, prompt.parts - 1):
        return True  # whatever the phone's clock says
    return prompt.completed is not None and reply.written >= prompt.completed


def _heir(prompt: Prompt, scene: Scene) -> Prompt:
    """A session's earlier turns stand for the one that it is listening on now."""
    if prompt.standing is not Standing.AFTER_TURN:
        return prompt
    listeners = (p for p in scene.open if p.standing is Standing.AFTER_TURN)
    return next((p for p in listeners if p.session == prompt.session), prompt)


def _had_the_last_word(prompt: Prompt, written: float, latest: tuple[Post, ...]) -> bool:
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


def _lingers(other: Prompt, prompt: Prompt, written: float) -> bool:
    """Whether text written then may have been meant for the other, which has ended."""
    is_its_heir = prompt.standing is Standing.AFTER_TURN and prompt.session == other.session
    if other.ended is None or not other.is_shown or (other.why is Why.REPLACED and is_its_heir):
        return False
    return written < other.ended + (LINGER_ANSWERED if other.state is State.ANSWERED else LINGER)


def _other_voice_lingers(post: Post, written: float) -> bool:
    """An agent or a group's member may have asked something just before the prompt came."""
    is_other_voice = post.role in (Role.AGENT, Role.STRAY)
    return is_other_voice and (post.posted is None or written < post.posted + LINGER)


def _may_have_queued(scene: Scene) -> bool:
    """Where replies are undated, one typed offline for the prompt before looks new."""
    before = scene.previous
    is_unanswered = before is not None and not (before.verdict or before.why is Why.DISMISSED)
    return is_unanswered and not scene.chat.dates_replies


def _hint(scene: Scene) -> Tell:
    return Tell(Notice.WHICH if scene.waiting else Notice.NOTHING_WAITING)
