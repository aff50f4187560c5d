"""What the owner is still owed. It follows from the journal, so any desk can carry on."""

from collections.abc import Iterator
from dataclasses import dataclass

from relay_fsm.core import events as e
from relay_fsm.core import wording
from relay_fsm.core.chat import Message, Outgoing
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.text import Text
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.machine import State
from relay_fsm.core.prompt import Prompt
from relay_fsm.desk.papers import Papers
from relay_fsm.journal.queries import Queries, Slot

LOOSE = "loose"  # the lane for messages that belong to no prompt
ENDINGS_TOGETHER = 4  # as many as fit one message, whatever their script


@dataclass(frozen=True, eq=False)
class Errand:
    item: Outgoing
    role: Role
    lanes: tuple[str, ...] = (LOOSE,)  # a lane carries one errand at a time, which keeps order
    prompt: str | None = None
    position: int = 0
    parts: int = 0
    then: tuple[tuple[str | None, e.Event], ...] = ()  # recorded once it is posted
    retires: tuple[tuple[str, Outgoing], ...] = ()


def first_part(text: str, papers: Papers) -> Message:
    return paginate(Text(text), "", papers.chat)[0]


def next_piece(prompt: Prompt, papers: Papers) -> Errand | None:
    """A waiting prompt's next part, or once those are sent its next poll."""
    composed, lanes = papers.composed(prompt), (prompt.id,)
    if prompt.state is State.SENDING:
        count = len(composed.parts)
        position = min(prompt.parts_posted, count - 1)
        then = ((prompt.id, e.Sent()),) if position == count - 1 else ()
        return Errand(composed.parts[position], Role.PART, lanes, prompt.id, position, count, then)
    if (position := prompt.polls_tried) < len(composed.polls):
        return Errand(composed.polls[position], Role.POLL, lanes, prompt.id, position)
    return None


def endings(untold: list[Prompt], journal: Queries, papers: Papers) -> Iterator[Errand]:
    """A receipt gets a message of its own, which can be replied to. Other endings share."""
    receipts = [[prompt] for prompt in untold if prompt.state is State.ANSWERED]
    rest = [prompt for prompt in untold if prompt.state is not State.ANSWERED]
    shared = [rest[n : n + ENDINGS_TOGETHER] for n in range(0, len(rest), ENDINGS_TOGETHER)]
    for group in receipts + shared:
        text = "\n\n".join(wording.ending(papers.mention(prompt)) for prompt in group)
        yield Errand(
            first_part(text, papers),
            Role.ENDING,
            lanes=tuple(prompt.id for prompt in group),
            prompt=group[0].id if len(group) == 1 else None,
            then=tuple((prompt.id, e.Announced(prompt.story)) for prompt in group),
            retires=tuple(item for p in group for item in _posted(p, journal, papers)),
        )


def successor(prompt: Prompt, live: list[Prompt]) -> Prompt | None:
    """The newer turn that is a replaced turn's ending, provided that it reaches the phone."""
    if prompt.why is not Why.REPLACED:
        return None
    turns = (p for p in live if p.is_open and p.standing is Standing.AFTER_TURN)
    return next((turn for turn in turns if turn.session == prompt.session), None)


def alert(prompt: Prompt, papers: Papers) -> Errand:
    message = first_part(wording.alert(papers.mention(prompt)), papers)
    return Errand(message, Role.LOOSE, (prompt.id,), then=((prompt.id, e.Alerted()),))


def damage_notice() -> Errand:
    told = e.Flagged(e.DAMAGE_UNTOLD, False)
    return Errand(Message(Text(wording.DAMAGE)), Role.LOOSE, then=((None, told),))


def _posted(prompt: Prompt, journal: Queries, papers: Papers) -> Iterator[tuple[str, Outgoing]]:
    if prompt.told or journal.text(prompt.id, Slot.REQUEST) is None:
        return
    polls = papers.composed(prompt).polls
    for post in journal.posts_of(prompt.id):
        if post.ref is not None and post.role is Role.POLL:
            yield post.ref, polls[post.position]
