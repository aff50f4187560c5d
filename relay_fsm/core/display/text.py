"""Text with styles kept beside it, so that nothing in it is ever read as markup."""

from dataclasses import dataclass
from enum import Enum, auto


class Style(Enum):
    BOLD = auto()
    CODE = auto()


@dataclass(frozen=True)
class Span:
    """A style on `plain[start:end]`."""

    style: Style
    start: int
    end: int


@dataclass(frozen=True)
class Text:
    plain: str = ""
    spans: tuple[Span, ...] = ()

    def __len__(self) -> int:
        return len(self.plain)

    def cut(self, start: int, end: int) -> "Text":
        spans = tuple(
            Span(span.style, max(span.start, start) - start, min(span.end, end) - start)
            for span in self.spans
            if max(span.start, start) < min(span.end, end)
        )
        return Text(self.plain[start:end], spans)


def styled(style: Style, plain: str) -> Text:
    return Text(plain, (Span(style, 0, len(plain)),) if plain else ())


def bold(plain: str) -> Text:
    return styled(Style.BOLD, plain)


def code(plain: str) -> Text:
    return styled(Style.CODE, plain)


def join(*pieces: Text | str, between: str = "") -> Text:
    """The pieces that are not empty, as one text."""
    texts = [Text(piece) if isinstance(piece, str) else piece for piece in pieces if piece]
    spans: list[Span] = []
    offset = 0
    for text in texts:
        spans += [Span(span.style, span.start + offset, span.end + offset) for span in text.spans]
        offset += len(text) + len(between)
    return Text(between.join(text.plain for text in texts), tuple(spans))


def lines(*pieces: Text | str) -> Text:
    return join(*pieces, between="\n")


def paragraphs(*pieces: Text | str) -> Text:
    return join(*pieces, between="\n\n")
