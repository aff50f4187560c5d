"""A prompt's messages: its card, framed with its tag and what Claude last said."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

from relay_fsm.core.chat import Button, Chat, Message, Poll
from relay_fsm.core.display.markdown import in_full
from relay_fsm.core.display.masking import MASK
from relay_fsm.core.display.parts import paginate
from relay_fsm.core.display.safety import snippet
from relay_fsm.core.display.text import Text, bold, join, lines, paragraphs
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.prompt import Prompt


class Turn(TypedDict):
    speaker: str
    text: str


class Context(TypedDict):
    turns: list[Turn]  # oldest first
    preview: str  # the agent's latest words, if they lead up to this prompt
    preview_length: int


@dataclass(frozen=True)
class Composed:
    parts: list[Message]
    polls: list[Poll]


def compose(prompt: Prompt, request: Any, context: Context | None, chat: Chat) -> Composed:
    card = KINDS[prompt.kind].show(request)
    preview = ""
    if context and context["preview"] and context["preview_length"]:
        preview = f"Claude: “{snippet(context['preview'], context['preview_length'])}”"
    headline = join(f"[{prompt.tag}] ", bold(prompt.label), f" {card.wants}")
    text = paragraphs(_owning_up(paragraphs(headline, card.body, preview)), card.how)
    polls = [replace(poll, question=f"[{prompt.tag}] {poll.question}") for poll in card.polls]
    *parts, last = paginate(text, prompt.tag, chat)
    buttons = (*card.buttons, Button("Full context", "more"))
    return Composed([*parts, replace(last, buttons=buttons)], polls)


def compose_more(
    prompt: Prompt, request: Any, context: Context | None, chat: Chat
) -> list[Message]:
    turns = [
        lines(bold(f"{turn['speaker']}:"), in_full(turn["text"]))
        for turn in (context["turns"] if context else [])
    ]
    rest = KINDS[prompt.kind].more(request)
    if not (turns or rest):
        return [Message(Text(f"[{prompt.tag}] There is no more: nothing was left out."))]
    text = paragraphs(
        f"[{prompt.tag}] {'In full' if rest else 'What led up to it'}:",
        rest,
        "What led up to it:" if rest and turns else "",
        *turns,
    )
    return paginate(_owning_up(text), prompt.tag, chat)


def _owning_up(text: Text) -> Text:
    return paragraphs(text, f"{MASK} is a masked credential." if MASK in text.plain else "")
