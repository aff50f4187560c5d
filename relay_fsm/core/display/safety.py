"""The one way by which other people's text gets into a message."""

import regex

from relay_fsm.core.display.masking import mask

# Controls, format and direction marks, odd spaces, and letters that draw nothing.
_UNSEEN = regex.compile(r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]", regex.V1)
# The joiners and selectors inside an emoji draw something, and prose is full of them.
_EMOJI = regex.compile(
    r"((?:\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?\u200d(?=\p{Extended_Pictographic}))++"
    r"|\p{Extended_Pictographic}\ufe0f|[0-9#*]\ufe0f\u20e3)"
)


def exact(text: str) -> str:
    """For what will run: credentials masked, and every invisible character spelled out."""
    return spelled_out(mask(text))


def prose(text: str) -> str:
    """The same for what is only read, where emoji and line endings may stay as they are."""
    pieces = _EMOJI.split(mask(text.replace("\r\n", "\n")))
    return "".join(piece if index % 2 else spelled_out(piece) for index, piece in enumerate(pieces))


def snippet(text: str, length: int) -> str:
    """The start of the text, on one line."""
    # Masked before it is cut, since half a credential would not be recognised.
    line = " ".join(prose(text[: length + 4000]).split())
    is_whole = len(line) <= length and len(text) <= length + 4000
    return line if is_whole else line[: length - 1].rstrip() + "…"


def spelled_out(text: str) -> str:
    """With nothing invisible left in it, and nothing masked."""
    unseen = _UNSEEN.findall("".join(set(text)))
    return text.translate({ord(c): f"‹U+{ord(c):04X}›" for c in unseen}) if unseen else text
