"""Which prompt a reply belongs to."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from relay_fsm.core import commands
from relay_fsm.core.chat import Reply
from relay_fsm.core.choices import option_numbers
from relay_fsm.core.commands import ABOUT_A_PROMPT, SWITCHES, Command
from relay_fsm.core.events import Role, Standing
from relay_fsm.core.kinds.base import Move, Pending
from relay_fsm.core.prompt import REFUSALS, Answer, Prompt, State, Verdict
from relay_fsm.core.words import (
    gist,
    is_always,
    is_unmistakable,
    is_yes,
    is_yes_or_no,
    numbers,
    split_tag,
)
from .doubts import FRESH, Doubt, about_plain_text, acknowledges, goes_on_from, picks
from .scene import Scene

FOLLOW_UP = 30.0  # how long after an answer more text may be meant to go with it

_DRAFTED = ("question", "form")  # the kinds that take `done` or `submit`


class Notice(Enum):
    NOTHING_WAITING = auto()
    TOO_EARLY = auto()
    TOO_LATE = auto()
    FOLLOW_UP = auto()
    ODD_REACTION = auto()
    STALE_COMMAND = auto()
    NEAR_COMMAND = auto()
    FLAWED = auto()


@dataclass(frozen=True)
class Ignore:
    """Leave no trace of it."""


@dataclass(frozen=True)
class Deliver:
    prompt: Prompt
    move: Move


@dataclass(frozen=True)
class Defer:
    """Route it again once a send has finished."""

    prompt: Prompt | None = None


@dataclass(frozen=True)
class Hint:
    """Say why it was not used, and list what waits."""

    doubt: Doubt


@dataclass(frozen=True)
class Tell:
    notice: Notice
    prompt: Prompt | None = None


@dataclass(frozen=True)
class Remark:
    """A reply as features are offered it, before any prompt gets it."""

    reply: Reply
    text: str  # less any tag
    prompt: Prompt | None  # the one that it is for, even if that has ended
    named: Prompt | None  # the one that it quotes or tags
    is_an_option: bool = False  # of the one that it names


Route = Ignore | Command | Deliver | Defer | Hint | Tell


def route(reply: Reply, scene: Scene) -> Route:
    """Decide what a reply is. When in doubt it answers nothing.

    1. A word such as `status` or `away` is a command, unless it is said to a prompt that offers
       it. A stale one switches nothing, and a misspelt one does nothing.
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
    if found in (Ignore(), Hint(Doubt.NOTE), Tell(Notice.NOTHING_WAITING)):
        found = _as_follow_up(reply, scene) or found
    if reply.flaw is None and not reply.has_attachment:
        return found
    match found:
        case Ignore() if not scene.edits_a_reply:
            return found
        case Hint(Doubt.NOTE):
            return found
        case Defer(None) if reply.files:  # they may yet be for the session that it quotes
            return found
        case Deliver(prompt):
            return Tell(Notice.FLAWED, prompt)
    return Tell(Notice.FLAWED)


def remark_in(reply: Reply, scene: Scene) -> Remark | None:
    if reply.flaw or reply.pressed or reply.vote:
        return None
    text, named = said_in(reply, scene.tagged).strip(), scene.tagged or scene.named_prompt
    found = _find(reply, scene)
    if found == Tell(Notice.NOTHING_WAITING) and reply.about is None:
        follow_up = _as_follow_up(reply, scene)
        if follow_up and follow_up.prompt and goes_on_from(follow_up.prompt, reply, scene):
            found = follow_up
    match found:
        case _ if scene.named and acknowledges(reply, scene.named):
            prompt = None
        case Tell(Notice.TOO_LATE, Prompt() as ended) if _may_be_a_note(ended, reply, scene):
            prompt = None
        case Deliver(prompt) | Defer(prompt):
            pass
        case Tell(Notice.TOO_EARLY | Notice.TOO_LATE | Notice.FOLLOW_UP, prompt):
            pass
        case _:
            prompt = None
    return Remark(reply, text, prompt, named)


def is_too_old(reply: Reply, reading: Answer | Pending) -> bool:
    """Whether it says yes to something, or may, after so long a wait that the owner is asked again.

    A no is as good as ever, and so is an instruction for a session that has been idle since.
    """
    if reply.queued <= FRESH:
        return False
    if isinstance(reading, Pending):
        return reading.was_used
    is_an_instruction = reading.verdict is Verdict.REPLY and not picks(reading.detail)
    return not (reading.verdict in REFUSALS or is_an_instruction)


def only_one(listed: list[Prompt]) -> Prompt | None:
    """The prompt that owns a message which lists these, and so keeps the last word."""
    return listed[0] if [prompt.state for prompt in listed] == [State.SENT] else None


def said_in(reply: Reply, tagged: Prompt | None) -> str:
    """Its text, less the tag of a prompt."""
    tag = split_tag(reply.text)
    return tag.rest if tag and tagged else reply.text


def _find(reply: Reply, scene: Scene) -> Route:
    if _is_empty(reply):
        return Ignore()
    if found := _as_command(reply, scene):
        return found
    if reply.about is not None and scene.named is None and scene.awaiting_refs:
        return Defer()
    if tag := split_tag(reply.text):
        if scene.tagged is not None and scene.tagged.is_shown:
            return _by_tag(scene.tagged, tag.rest, reply, scene)
        if tag.bracketed or is_yes_or_no(tag.rest):
            # Beside notes, this is also what a second relay's own messages can look like.
            is_answer = is_yes_or_no(tag.rest) and scene.waiting
            is_for_the_relay = is_answer or not scene.chat.holds_notes
            return _hint(Doubt.UNKNOWN_TAG, scene) if is_for_the_relay else Ignore()
    return _by_elimination(reply, scene) if reply.about is None else _by_name(reply, scene)


def _as_command(reply: Reply, scene: Scene) -> Command | Tell | None:
    text, is_to_a_prompt = said_in(reply, scene.tagged), bool(scene.tagged or scene.named_prompt)
    if reply.is_tap or (scene.is_an_option and is_to_a_prompt):
        return None
    if command := commands.read(text, scene.commands):
        is_stale = command.name in SWITCHES and scene.now - reply.written > FRESH
        return Tell(Notice.STALE_COMMAND) if is_stale else command
    may_be_a_note = scene.chat.holds_notes and not is_to_a_prompt and not commands.has_slash(text)
    is_near = not (scene.is_an_option or may_be_a_note) and commands.is_near(
        text, scene.commands_for(text)
    )
    return Tell(Notice.NEAR_COMMAND, only_one(scene.waiting)) if is_near else None


def _by_tag(prompt: Prompt, text: str, reply: Reply, scene: Scene) -> Route:
    quoted = scene.named_prompt
    quotes_stray = scene.named is not None and scene.named.role is Role.STRAY
    quotes_another = quoted is not None and _current(quoted, scene).id != _current(prompt, scene).id
    if quotes_stray or quotes_another:
        return _hint(Doubt.TWO_NAMED, scene)
    if not text:
        return _hint(Doubt.ONLY_A_TAG, scene)
    return _deliver(prompt if picks(text) else _current(prompt, scene), Move(text), reply, scene)


def _by_name(reply: Reply, scene: Scene) -> Route:
    post, prompt = scene.named, scene.named_prompt
    if post is None:
        # A send whose response was lost left a copy on the phone that the relay cannot name.
        in_doubt = any(prompt.unconfirmed for prompt in scene.waiting)
        is_for_the_relay = not (reply.is_tap or scene.chat.holds_notes) and scene.waiting
        return Hint(Doubt.UNKNOWN_MESSAGE) if in_doubt or is_for_the_relay else Ignore()
    if prompt is None:
        is_for_another_relay = post.role is Role.STRAY and not scene.waiting
        is_idle = reply.is_tap or is_for_another_relay
        return Ignore() if is_idle else _hint(Doubt.NO_PROMPT_NAMED, scene)
    if reply.reaction and not is_yes_or_no(reply.text):
        return Tell(Notice.ODD_REACTION, prompt) if prompt.is_open else Ignore()
    if prompt.is_open and acknowledges(reply, post):
        return _hint(Doubt.ACKNOWLEDGES, scene)
    poll = post.position if post.role is Role.POLL else None
    if reply.vote is not None and poll is None:
        return Ignore()
    move = Move(reply.text.strip(), poll, reply.vote, reply.pressed)
    is_for_it_alone = reply.is_tap or picks(reply.text)
    return _deliver(prompt if is_for_it_alone else _current(prompt, scene), move, reply, scene)


def _by_elimination(reply: Reply, scene: Scene) -> Route:
    waiting = scene.waiting
    may_be_a_note = scene.chat.holds_notes and not is_unmistakable(reply.text)
    if not waiting:
        return Ignore() if may_be_a_note else Tell(Notice.NOTHING_WAITING)
    is_stale = all(_has_scrolled_away(prompt, scene) for prompt in waiting)
    if scene.chat.holds_notes and (is_stale or not _is_bare(reply, waiting)):
        if not may_be_a_note:
            return Hint(Doubt.OLD_AMONG_NOTES)
        return Ignore() if all(prompt.hinted for prompt in waiting) else Hint(Doubt.NOTE)
    # What the phone cannot have, such as a turn that mute holds back, is no rival.
    shown = [prompt for prompt in waiting if prompt.is_shown] or waiting
    doubt = about_plain_text(reply, replace(scene, open=tuple(shown)))
    return Hint(doubt) if doubt else Deliver(shown[0], Move(reply.text.strip()))


def _has_scrolled_away(prompt: Prompt, scene: Scene) -> bool:
    """Whether it is long since the relay sent it, or anything about it."""
    posted = (post.posted or 0 for post in scene.latest if post.prompt == prompt.id)
    return prompt.sent is not None and scene.now - max([prompt.sent, *posted]) >= FRESH


def _is_bare(reply: Reply, waiting: list[Prompt]) -> bool:
    """Whether it holds none of the owner's own words, and so can be no private note."""
    text = reply.text
    kinds, picked = {prompt.kind for prompt in waiting}, numbers(text) or []
    options = option_numbers(text) or []
    is_a_word = is_unmistakable(text) or bool(commands.read(text, ABOUT_A_PROMPT))
    ends_a_draft = gist(text) in ("done", "submit") and not kinds.isdisjoint(_DRAFTED)
    # Any other numbers may be a code, or a phone's number.
    is_number = len(picked) == 1 and picked[0] < 100
    are_options = "question" in kinds and bool(options) and max(options) <= 10
    return (is_a_word or ends_a_draft or is_number or are_options) and not reply.has_attachment


def _may_be_a_note(ended: Prompt, reply: Reply, scene: Scene) -> bool:
    """Of all the tags that a long session has had, one may be how a note begins."""
    tag = split_tag(reply.text)
    is_by_bare_tag = reply.about is None and tag is not None and not tag.bracketed
    return scene.chat.holds_notes and is_by_bare_tag and scene.now > (ended.ended or 0) + FRESH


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
    if not _saw_it_whole(prompt, move, reply, scene):
        return Tell(Notice.TOO_EARLY, prompt)
    return Deliver(prompt, move) if prompt.state is State.SENT else Defer(prompt)


def _saw_it_whole(prompt: Prompt, move: Move, reply: Reply, scene: Scene) -> bool:
    named = scene.named
    if named and named.prompt == prompt.id and named.role is Role.PART:
        if named.position == prompt.parts - 1:
            return True  # whatever the phone's clock says
        if is_yes(move.text) or is_always(move.text) or option_numbers(move.text):
            return False  # the phone may have gone offline before the rest came
    if prompt.parts > 1:
        is_in_time = prompt.completed is not None and reply.written >= prompt.completed
        if reply.was_delayed or not is_in_time:
            return False
    if move.poll is not None:
        return True  # a poll follows its prompt
    if prompt.standing is Standing.AFTER_TURN and not picks(move.text):
        return True  # they are words for the session, whichever turn it has got to
    # The computer shows a tag before the phone does. No wrong clock bears on this comparison.
    return scene.now - scene.waited - reply.queued >= (prompt.completed or 0)


def _current(prompt: Prompt, scene: Scene) -> Prompt:
    """A session's earlier turns stand for the one that it is listening on now."""
    if prompt.standing is not Standing.AFTER_TURN:
        return prompt
    listeners = (p for p in scene.open if p.standing is Standing.AFTER_TURN)
    return next((p for p in listeners if p.session == prompt.session), prompt)


def _hint(doubt: Doubt, scene: Scene) -> Hint | Tell:
    return Hint(doubt) if scene.waiting else Tell(Notice.NOTHING_WAITING)
