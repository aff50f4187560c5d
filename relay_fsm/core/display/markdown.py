"""Claude's Markdown, with bold and code as styles and everything else as it was written."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from relay_fsm.core.display.safety import prose
from relay_fsm.core.display.text import Span, Style, Text, bold, code, join, lines, paragraphs

EXCERPT = 1500
LONGEST_STYLED = 10_000  # more than this goes into an attachment, which has no styles

_PARSER = MarkdownIt("zero").enable(["backticks", "emphasis", "fence", "heading"])


def excerpt(source: str) -> Text:
    """The start of a plan or a turn, with its length if that is not all."""
    text = prose(source[: EXCERPT + 4000]).strip()
    if len(source) <= EXCERPT:
        return _render(text)
    note = f"… That is {EXCERPT:,} of {len(source):,} characters. “more” sends them all."
    return lines(_render(text[:EXCERPT]), note)


def in_full(source: str) -> Text:
    text = prose(source).strip()
    return _render(text) if len(text) <= LONGEST_STYLED else Text(text)


def remainder(source: str) -> Text:
    """What `more` adds to an excerpt."""
    return in_full(source) if len(source) > EXCERPT else Text()


def _render(source: str) -> Text:
    blocks: list[Text] = []
    tokens = _PARSER.parse(source)
    for index, token in enumerate(tokens):
        if token.type == "fence":
            blocks.append(code(token.content.rstrip("\n")))
        elif token.type == "inline":
            line = _inline(token.children or [])
            blocks.append(bold(line.plain) if tokens[index - 1].type == "heading_open" else line)
    return paragraphs(*blocks)


def _inline(tokens: list[Token]) -> Text:
    pieces: list[Text] = []
    starts: list[int | None] = []  # of each open `**`, or None if it is to stay as it is
    bolds: list[Span] = []
    length = 0
    for token in tokens:
        # Other emphasis keeps its marks, as do `build/**/cache` and `2**10`.
        mark = (token.type, token.markup)
        if mark == ("strong_open", "**"):
            is_inside_a_word = pieces and re.search(r"[A-Za-z0-9/]\Z", pieces[-1].plain)
            starts.append(None if is_inside_a_word else length)
            if not is_inside_a_word:
                continue
        elif mark == ("strong_close", "**") and (start := starts.pop()) is not None:
            bolds.append(Span(Style.BOLD, start, length))
            continue
        is_code = token.type == "code_inline"
        pieces.append(code(token.content) if is_code else Text(token.content or token.markup))
        length += len(pieces[-1])
    text = join(*pieces)
    return Text(text.plain, (*text.spans, *bolds))
