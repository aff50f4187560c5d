"""Markdown within a paragraph: bold and code become styles, and a link shows its address."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from relay_fsm.core.display.masking import MASK
from relay_fsm.core.display.text import Span, Style, Text, code, join

# The parser's own rule would rewrite an address after it was masked, and take `a[i](x)` for a link.
_LINK = re.compile(
    rf"""(?<![A-Za-z0-9_\])\\]) !? \[ (?P<words>[^\[\]]*+) \] \(
    (?: <(?P<spaced>[^<>\n]++)> | (?P<address>(?:{MASK[:-1]}\ |[^\s()]|\([^\s()]*+\))++) )
    (?P<title>\ "[^"\n]*+")? \)""",
    re.VERBOSE,
)
_REMOTE = re.compile(r"//|www\.|[A-Za-z][A-Za-z+-]+:(?!\d)")
_LIKE_AN_ADDRESS = re.compile(r"://|\w\.[^\W\d_]{2}")


def _read_link(state: StateInline, silent: bool) -> bool:
    if match := _LINK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("link", "", 0).meta = match.groupdict("")
        state.pos = match.end()
    return bool(match)


_PARSER = MarkdownIt("zero").enable(["backticks", "emphasis"])
_PARSER.inline.ruler.push("plain_link", _read_link)


def inline(source: str) -> Text:
    pieces: list[Text] = []
    starts: list[int | None] = []  # of each open `**`, or None if it is to stay as it is
    bolds: list[Span] = []
    length = 0
    for token in _PARSER.parseInline(source)[0].children or []:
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
        pieces.append(_piece(token))
        length += len(pieces[-1])
    text = join(*pieces)
    return Text(text.plain, (*text.spans, *bolds))


def _piece(token: Token) -> Text:
    if token.type == "link":
        link = token.meta
        return join(_link(inline(link["words"]), link["address"] or link["spaced"]), link["title"])
    is_code = token.type == "code_inline"
    return code(token.content) if is_code else Text(token.content or token.markup)


def _link(words: Text, address: str) -> Text:
    """The address is always shown, and the words too unless they only repeat it."""
    address = re.sub(r"\Afile://(?=/)", "", address)
    if not _REMOTE.match(address):
        is_repeated = not words or f"/{address}".endswith(f"/{words.plain}")
        return code(address) if is_repeated else join(words, " (", code(address), ")")
    if words.plain in ("", address, address.partition("://")[2].rstrip("/")):
        return Text(address)
    warning = "links to " if _LIKE_AN_ADDRESS.search(words.plain) else ""
    return join(words, f" ({warning}{address})")
