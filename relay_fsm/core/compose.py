"""A prompt's messages: its card, framed with its tag, its label and the agent's last words."""

import re
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict

from relay_fsm.core import last_line
from relay_fsm.core.chat import Button, Chat, Message, Poll
from relay_fsm.core.display.markdown import in_full
from relay_fsm.core.display.masking import MASK, Masks, has_mask
from relay_fsm.core.display.parts import is_too_large, paginate
from relay_fsm.core.display.safety import prose, snippet
from relay_fsm.core.display.text import Text, bold, join, lines, paragraphs
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import Card, Unsupported
from relay_fsm.core.labels import Title, with_name
from relay_fsm.core.prompt import Prompt

_UNBARRED = re.compile(r"\A(\[agent\] \(\d/\d\)\n(?:⚠ [\d,]+ characters.*\n)?+)(?=[^\n])")

# What turns "Run tests" into "Now I'll run the tests", and adds nothing to it.
_FILLER = "I'll I'm will am going to let me let's now next first OK here's is my a an the this"

NOT_REVEALED = (
    "Not revealed: this chat is not end-to-end encrypted, so its servers could read the secret. "
    "You can see it at the computer."
)


class Turn(TypedDict):
    speaker: str
    text: str


class Context(TypedDict):
    turns: list[Turn]  # oldest first
    preview: str  # the agent's words just before this very call
    preview_length: int
    speaker: NotRequired[str]  # whose words those are
    title: NotRequired[Title | None]
    name: NotRequired[str]  # what the desk chose to call the session


@dataclass(frozen=True)
class Composed:
    parts: list[Message]  # with room for a `last_line`
    polls: list[Poll]
    how: str
    is_routine: bool


def compose(prompt: Prompt, request: Any, context: Context | None, chat: Chat) -> Composed:
    masks = Masks()
    card = _card(prompt, request, masks)
    preview = _preview(context, card, masks)
    label = with_name(prompt.label, prompt.session, context.get("name", "") if context else "")
    headline = join(f"[{prompt.tag}] ", bold(label), f" {card.wants}")

    def framed(body: Text) -> Text:
        return _owning_up(paragraphs(headline, body, preview), chat)

    *parts, last = paginate(framed(card.body), prompt.tag, last_line.leaving_room(chat))
    last = replace(
        last,
        attachment=framed(card.whole).plain if card.whole else last.attachment,
        buttons=(*card.buttons, Button("Full context", "more")),
    )
    polls = [replace(poll, question=f"[{prompt.tag}] {poll.question}") for poll in card.polls]
    return Composed([*parts, last], polls, card.how, card.is_routine)


def compose_more(
    prompt: Prompt, request: Any, context: Context | None, chat: Chat
) -> list[Message]:
    masks = Masks()
    _preview(context, _card(prompt, request, masks), masks)  # so that each value keeps its mask
    rest = KINDS[prompt.kind].more(request, masks)
    turns = [
        lines(bold(f"{turn['speaker']}:"), in_full(turn["text"], masks))
        for turn in (context["turns"] if context else [])
    ]
    if not (turns or rest):
        return [Message(Text(f"[{prompt.tag}] There is no more: nothing was left out."))]
    text = paragraphs(
        f"[{prompt.tag}] {'In full' if rest else 'What led up to it'}:",
        rest,
        "What led up to it:" if rest and turns else "",
        *turns,
    )
    # `reveal` shows the prompt, and not what led up to it.
    return paginate(_owning_up(text, replace(chat, encrypted=False)), prompt.tag, chat)


def compose_revealed(
    prompt: Prompt, request: Any, context: Context | None, chat: Chat
) -> list[Message]:
    """The prompt with no masks, where nobody on the way can read it."""
    if not chat.encrypted:
        return [Message(Text(f"[{prompt.tag}] {NOT_REVEALED}"))]
    masked, text = (_at_length(prompt, request, context, Masks(lifted)) for lifted in (False, True))
    if text == masked:
        return [Message(Text(f"[{prompt.tag}] Nothing in it is masked."))]
    return paginate(paragraphs(f"[{prompt.tag}] Unmasked:", text), prompt.tag, chat)


def from_agent(text: str, chat: Chat, who: str = "") -> list[Message]:
    """An agent's words for the relay's chat, set off so that no line can pass for the relay's."""
    quoted = "".join(f"\n│ {line}" for line in prose(text).strip().split("\n"))
    heading = f"[agent] 🤖 {who or 'An agent'} writes (this is not a prompt):"
    parts = paginate(Text(heading + quoted), "agent", chat)
    # A part can start in the middle of a line.
    return [replace(part, text=Text(_UNBARRED.sub(r"\1│ ", part.text.plain))) for part in parts]


def _at_length(prompt: Prompt, request: Any, context: Context | None, masks: Masks) -> Text:
    card = _card(prompt, request, masks)
    rest = "" if card.whole else KINDS[prompt.kind].more(request, masks)
    return paragraphs(card.whole or card.body, rest, _preview(context, card, masks))


def _card(prompt: Prompt, request: Any, masks: Masks) -> Card:
    if is_too_large(request):
        raise Unsupported
    return KINDS[prompt.kind].show(request, masks)


def _preview(context: Context | None, card: Card, masks: Masks) -> str:
    if not (context and context["preview"] and context["preview_length"]):
        return ""
    words = snippet(context["preview"], context["preview_length"], masks)
    if _only_repeats(words, card.body.plain):
        return ""
    return f"{context.get('speaker', 'The agent')}: “{words}”"


def _only_repeats(preview: str, body: str) -> bool:
    whole_words = re.sub(r"(?<= )\w+…\Z", "", preview)
    return _words(whole_words) <= _words(f"{body} {_FILLER}")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _owning_up(text: Text, chat: Chat) -> Text:
    if not has_mask(text.plain):
        return text
    notes = (
        f"{MASK} is a masked credential.",
        "Each number is a different one." if f"{MASK[:-1]} " in text.plain else "",
        "“reveal” shows it." if chat.encrypted else "",
    )
    return paragraphs(text, join(*notes, between=" "))
