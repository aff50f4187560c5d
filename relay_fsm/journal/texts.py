"""A prompt's stored text for people: whole as the phone shows it, or in a few words."""

import json
import math
import sys
from contextlib import suppress
from dataclasses import dataclass

from relay_fsm.core.chat import Chat
from relay_fsm.core.compose import compose, compose_more
from relay_fsm.core.display.safety import prose
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import BRIEF, Unsupported
from relay_fsm.core.labels import Sighting, is_marked, label, with_name
from relay_fsm.core.prompt import Prompt
from relay_fsm.core.wording import Mention
from relay_fsm.journal.framing import naming_of
from relay_fsm.journal.queries import Queries, Slot

_SCREEN = Chat(limit=sys.maxsize)  # so everything is one part

SUBJECT = 160  # characters, since a screen has more room than a chat
UNSENT_LISTED = 86_400  # how long `status` lists what could not be sent


@dataclass(frozen=True)
class Texts:
    """Each is None once erased, or if there never was any."""

    request: str | None = None
    more: str | None = None
    answer: str | None = None


def texts_of(journal: Queries, prompt: Prompt, with_more: bool = False) -> Texts:
    request, context = (journal.text(prompt.id, slot) for slot in (Slot.REQUEST, Slot.CONTEXT))
    if request is None:
        return Texts()
    prompt = prompt._replace(label=prompt.label or label(prompt))
    try:
        [message] = compose(prompt, request, context, _SCREEN).parts
        more = compose_more(prompt, request, context, _SCREEN)[0].text.plain if with_more else None
    except Unsupported:
        return Texts("(A chat cannot show this request.)")
    except Exception as error:  # the desk failed on it too, which is what the reader wants to know
        return Texts(f"(This request cannot be shown: {type(error).__name__}.)")
    return Texts(message.text.plain, more, _answer(journal, prompt))


def _answer(journal: Queries, prompt: Prompt) -> str | None:
    answer = journal.answer(prompt.id)
    if answer is None:
        return None
    has_words = isinstance(answer.detail, str) and answer.detail not in answer.receipt
    return prose(f"{answer.receipt}: {answer.detail}" if has_words else answer.receipt)


def subject_of(journal: Queries, prompt: Prompt, length: int = SUBJECT) -> str:
    """What it asks for, masked and on one line. Empty once erased."""
    stored = journal.stored_text(prompt.id, Slot.REQUEST)
    with suppress(Exception):  # erased, or too odd to render: its tag and tool must do
        return KINDS[prompt.kind].brief(json.loads(stored), length)
    return ""


def mention(journal: Queries, prompt: Prompt) -> Mention:
    """Its few words, for lists and endings."""
    answer = journal.answer(prompt.id)
    receipt = "" if answer is None else answer.receipt
    brief = subject_of(journal, prompt, BRIEF)
    return Mention(prompt, _named_label(journal, prompt), brief, receipt)


def _named_label(journal: Queries, prompt: Prompt) -> str:
    """As it was sent or, if it has not been, as the owner last saw its session."""
    if not prompt.label:
        sightings = journal.sightings(prompt, since=math.inf)  # so only its own session's
        seen = [
            Sighting(session, its_label, program) for session, _, its_label, program in sightings
        ]
        naming = naming_of(journal, prompt.session)
        return with_name(label(prompt, seen), prompt.session, naming.name if naming else "")
    if not is_marked(prompt.label, prompt.session):
        return prompt.label
    context = journal.text(prompt.id, Slot.CONTEXT) or {}
    return with_name(prompt.label, prompt.session, context.get("name", ""))


def waiting(journal: Queries) -> list[Mention]:
    return [mention(journal, prompt) for prompt in journal.open_prompts() if prompt.is_waiting]


def unsent(journal: Queries, now: float) -> list[Mention]:
    """Newest first."""
    return [mention(journal, prompt) for prompt in reversed(journal.unsent(now - UNSENT_LISTED))]
