"""An agent's Markdown, made readable on a phone with none of its words lost."""

import re

from markdown_it import MarkdownIt

from relay_fsm.core.display.inline import inline
from relay_fsm.core.display.masking import Masks
from relay_fsm.core.display.parts import both_ends
from relay_fsm.core.display.safety import prose
from relay_fsm.core.display.tables import with_tables
from relay_fsm.core.display.text import Text, bold, code, lines, paragraphs

EXCERPT = 1500
LONGEST_STYLED = 10_000  # more than this goes into an attachment, which has no styles

_LIST_ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) ")
_PARSER = MarkdownIt("zero").enable(["fence", "heading"])


def excerpt(source: str, masks: Masks | None = None) -> Text:
    """A turn, or both ends of a long one with the count between."""
    whole = in_full(source, masks)
    if len(whole) <= EXCERPT:
        return whole
    front, back = both_ends(whole, EXCERPT)
    left_out = len(whole) - len(front) - len(back)
    return lines(front, f"⋯ {left_out:,} characters are left out here. “more” sends it all.", back)


def in_full(source: str, masks: Masks | None = None) -> Text:
    masks = masks or Masks()
    text = prose(source, masks).strip()
    return _render(text, masks) if len(text) <= LONGEST_STYLED else Text(text)


def remainder(source: str, masks: Masks) -> Text:
    """What `more` adds to an excerpt."""
    whole = in_full(source, masks)
    return whole if len(whole) > EXCERPT else Text()


def _render(source: str, masks: Masks) -> Text:
    blocks: list[Text] = []
    tokens, rows = _PARSER.parse(source), source.split("\n")
    is_in_list = False  # where indenting makes no code block
    for index, token in enumerate(tokens):
        if token.type == "fence":
            # Only a language's name is dropped from the first line, as a step could stand there.
            info = "" if re.fullmatch(r"[\w+#-]{0,12}", token.info.strip()) else token.info
            blocks.append(lines(info, code(token.content.rstrip("\n"))))
        elif token.type == "inline" and tokens[index - 1].type == "heading_open":
            blocks.append(bold(inline(token.content).plain))
        elif token.type == "inline" and token.map:
            written = rows[slice(*token.map)]
            is_indented = all(row.startswith(("    ", "\t")) for row in written)
            if not written[0][0].isspace():
                is_in_list = any(map(_LIST_ITEM.match, written))
            is_code = is_indented and not is_in_list
            blocks.append(
                code("\n".join(written)) if is_code else with_tables(token.content, masks)
            )
    return paragraphs(*blocks)
