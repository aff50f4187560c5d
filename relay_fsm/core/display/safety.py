"""The one way by which other people's text gets into a message."""

from string import ascii_letters, digits

import regex

from relay_fsm.core.display.masking import Dialect, Masks

MASKING_MARGIN = 4000  # characters
_IN_A_CREDENTIAL = ascii_letters + digits + "+/=._~-"

# Controls, format and direction marks, odd spaces, and letters that draw nothing.
_UNSEEN = regex.compile(r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]", regex.V1)
# The joiners and selectors inside an emoji draw something, and prose is full of them.
_EMOJI = regex.compile(
    r"((?:\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?\u200d(?=\p{Extended_Pictographic}))++"
    r"|\p{Extended_Pictographic}\ufe0f|[0-9#*]\ufe0f\u20e3)"
)
_FORGED_MARK = regex.compile(r"‹(?=hidden|U\+)")
_BLANKS = str.maketrans(" \t", "␣⇥")


def exact(text: str, masks: Masks | None = None, dialect: Dialect = Dialect.SHELL) -> str:
    """For what will run: secrets masked, and every invisible character spelled out."""
    return spelled_out((masks or Masks()).cover(_unforged(text), dialect))


def exact_argument(name: str, value: str, masks: Masks) -> str:
    return spelled_out(masks.cover_argument(name, _unforged(value)))


def exact_name(text: str) -> str:
    """For a path, or the name of a tool or an argument: on one line, and never masked."""
    return with_ends_marked(spelled_out(_unforged(text)).replace("\n", "‹U+000A›"))


def prose(text: str, masks: Masks | None = None, dialect: Dialect = Dialect.PROSE) -> str:
    """For what is only read, where emoji and line endings may stay as they are."""
    masked = (masks or Masks()).cover(text.replace("\r\n", "\n"), dialect)
    pieces = _EMOJI.split(masked)
    return "".join(piece if index % 2 else spelled_out(piece) for index, piece in enumerate(pieces))


def snippet(
    text: str, length: int, masks: Masks | None = None, dialect: Dialect = Dialect.PROSE
) -> str:
    """The start of the text, on one line."""
    line = " ".join(prose(start_to_mask(text, length), masks, dialect).split())
    is_whole = len(line) <= length and len(text) <= length + MASKING_MARGIN
    return line if is_whole else line[: length - 1].rstrip() + "…"


def start_to_mask(text: str, length: int) -> str:
    """Enough to show that much. Half a credential would not be recognised, so none is left."""
    start = text[: length + MASKING_MARGIN]
    return start if start == text else start.rstrip(_IN_A_CREDENTIAL)


def spelled_out(text: str) -> str:
    """With nothing invisible left in it, and nothing masked."""
    unseen = _UNSEEN.findall("".join(set(text)))
    return text.translate({ord(c): f"‹U+{ord(c):04X}›" for c in unseen}) if unseen else text


def marked(text: str) -> str:
    """With a sign for every space and tab."""
    return text.translate(_BLANKS)


def with_start_marked(line: str) -> str:
    rest = line.lstrip(" \t")
    return marked(line[: len(line) - len(rest)]) + rest


def with_end_marked(line: str) -> str:
    rest = line.rstrip(" \t")
    return rest + marked(line[len(rest) :])


def with_ends_marked(line: str) -> str:
    return with_start_marked(with_end_marked(line))


def _unforged(text: str) -> str:
    """Or text that spells a mask could pass for the secret that it replaces."""
    return _FORGED_MARK.sub("‹U+2039›", text)
