"""Why a reply may have been meant for something else. Plain text gives most cause for doubt."""

from dataclasses import replace
from enum import Enum, auto

from relay_fsm.core.chat import Reply
from relay_fsm.core.choices import option_numbers
from relay_fsm.core.events import ChatMessage, Role, Standing, Why
from relay_fsm.core.prompt import Prompt, State
from relay_fsm.core.words import is_yes_or_no, may_acknowledge, split_tag
from .scene import Scene

READING_TIME = 2.0  # text written sooner after a prompt was meant for something else
LINGER = 10.0  # how long an ended prompt may still be what the owner has in mind...
LINGER_ANSWERED = 5.0  # ...if they answered it themselves
FRESH = 300.0  # how long a command, a yes, a prompt among notes or another's question is current

_ASKING = (Role.PART, Role.POLL)  # a prompt's own messages, unlike the notices about it


class Doubt(Enum):
    # About what a reply names.
    UNKNOWN_TAG = auto()
    ONLY_A_TAG = auto()
    TWO_NAMED = auto()
    NO_PROMPT_NAMED = auto()
    UNKNOWN_MESSAGE = auto()
    ACKNOWLEDGES = auto()
    # About plain text.
    NOTE = auto()
    OLD_AMONG_NOTES = auto()
    SEVERAL = auto()
    OTHER_VOICE = auto()
    EARLIER_PROMPT = auto()
    DELAYED = auto()
    TOO_SOON = auto()
    NOT_LAST = auto()


def about_plain_text(reply: Reply, scene: Scene) -> Doubt | None:
    """None if it can only be for the first waiting prompt."""
    prompt = scene.waiting[0]
    if doubt := about_rivals(prompt, scene, reply.written, picks(reply.text)):
        return doubt
    if reply.was_delayed:
        return Doubt.DELAYED
    if prompt.sent is None or reply.written < prompt.sent + READING_TIME:
        return Doubt.TOO_SOON
    if not _had_the_last_word(prompt, reply.written, scene.latest):
        return Doubt.NOT_LAST
    last = max(scene.latest, key=lambda post: post.id)
    return Doubt.ACKNOWLEDGES if acknowledges(reply, last) else None


def about_rivals(prompt: Prompt, scene: Scene, written: float, is_a_pick: bool) -> Doubt | None:
    """What else plain text that is written then could be for. This much is known beforehand."""
    if any(other.id != prompt.id for other in scene.waiting):
        return Doubt.SEVERAL
    if not scene.chat.hears_all or _other_voice_lingers(scene, written):
        return Doubt.OTHER_VOICE
    rivals = (p for p in scene.lately_ended if is_a_pick or not _passes_on(p, prompt))
    return Doubt.EARLIER_PROMPT if any(_lingers(p, written, scene) for p in rivals) else None


def goes_on_from(answered: Prompt, reply: Reply, scene: Scene) -> bool:
    """Whether plain text, with nothing waiting, can only be more of the answer to that prompt."""
    if scene.chat.holds_notes or reply.was_delayed or split_tag(reply.text):
        return False
    others = tuple(prompt for prompt in scene.lately_ended if prompt.id != answered.id)
    rivals = about_rivals(answered, replace(scene, lately_ended=others), reply.written, False)
    # Its receipt may be an edit further up, which puts nothing at the end of the chat.
    receipt = (answered.id, Role.ENDING) if scene.chat.can_amend else None
    latest = tuple(post for post in scene.latest if (post.prompt, post.role) != receipt)
    return rivals is None and _had_the_last_word(answered, reply.written, latest)


def picks(text: str) -> bool:
    """Whether it means nothing without the very message that it answers."""
    return is_yes_or_no(text) or option_numbers(text) is not None


def acknowledges(reply: Reply, post: ChatMessage) -> bool:
    """Whether it may only mean "understood"."""
    return post.role not in _ASKING and (reply.reaction or may_acknowledge(reply.text))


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


def _passes_on(other: Prompt, prompt: Prompt) -> bool:
    """Whether the owner's own words to the other would go to this prompt anyway."""
    is_its_next_turn = prompt.standing is Standing.AFTER_TURN and prompt.session == other.session
    return other.why is Why.REPLACED and is_its_next_turn


def _lingers(other: Prompt, written: float, scene: Scene) -> bool:
    """Whether the text may have been meant for the other, which has ended."""
    if other.ended is None or not other.is_shown:
        return False
    if other.state is State.ANSWERED:
        return written < other.ended + LINGER_ANSWERED
    # A phone that is offline still shows it as waiting, and no clock can rule that out.
    may_look_open = other.why is not Why.DISMISSED and other.ended >= scene.caught_up
    return may_look_open or written < other.ended + LINGER


def _other_voice_lingers(scene: Scene, written: float) -> bool:
    """What someone else asked stays open to an "ok" until the owner has plainly moved on."""
    post = scene.other_voice
    if post is None:
        return False
    return post.posted is None or post.posted >= min(scene.caught_up, written - FRESH)
