"""How the owner's words are read. A message is a yes or a no only if all of it says so."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from relay_fsm.core.vocabulary import PHRASES, Sense

SHORT = 120  # characters. Anything longer is the owner's own words, and is not searched.

_AGREEING = {Sense.YES, Sense.OKAY, Sense.PERMIT}
_REFUSING = {Sense.NO, Sense.REFUSE}

# Skin tones, the other parts of an emoji, and the direction marks that some keyboards add.
_UNSEEN = [*range(0x1F3FB, 0x1F400), 0xFE0E, 0xFE0F, 0x200D, 0x2640, 0x2642, 0x200E, 0x200F]
_AS_TYPED = str.maketrans(
    dict.fromkeys(map(chr, _UNSEEN), "")
    | {chr(full_width): chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)}
    | {"’": "'", "。": ".", "।": ".", "、": ",", "،": ",", "؟": "?", "¡": "", "🔟": "10 "}
    | {"\N{COMBINING ENCLOSING KEYCAP}": " ", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)
# Accents, Arabic's vowel marks and inner apostrophes, but not a mark that strikes a word out.
_OPTIONAL = regex.compile(r"[\u0300-\u030c\u0327\u0328\u064b-\u0655]|(?<=\pL)'(?=\pL)")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\pL\pM\pN]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1){_LETTER}+|\S")
_PAUSE = regex.compile(r"(?:!+|[-–—,;.~])\s*|\n\s*")

_BRACKETED = regex.compile(r"\[([0-9a-f]{4})\][:,]?", regex.IGNORECASE)
_BARE = regex.compile(r"([0-9a-f]{4})[:,]?(?!\S)", regex.IGNORECASE)
_NUMBER = regex.compile(r"#?(\d{1,3})|\((\d{1,3})\)")


class Tagged(NamedTuple):
    tag: str
    rest: str
    bracketed: bool


def is_yes(text: str) -> bool:
    senses = _senses(text)
    return bool(senses) and senses <= _AGREEING


def is_no(text: str) -> bool:
    senses = _senses(text)
    return bool(senses) and senses <= _REFUSING


def is_yes_or_no(text: str) -> bool:
    return is_yes(text) or is_no(text)


def is_always(text: str) -> bool:
    return _senses(text) - _AGREEING == {Sense.ALWAYS}


def may_acknowledge(text: str) -> bool:
    """Whether it is a yes that, said to a notice, may only mean "understood"."""
    return _senses(text) == {Sense.OKAY}


def polarity(text: str) -> bool | None:
    """Yes or no, whatever the question. "Stop" is neither: it is a yes to "Shall I stop?"."""
    if _senses(text) in ({Sense.PERMIT}, {Sense.REFUSE}) or not is_yes_or_no(text):
        return None
    return is_yes(text)


def is_one_word(text: str) -> bool:
    """Whether it is too slight to be a reason: a word or a number at most, and any signs."""
    words = [piece for piece in text.split() if any(map(str.isalnum, piece))]
    # Where a script has no spaces, a word is about two ideographs or six letters.
    length = len(regex.findall(f"[{_UNSPACED}]", text)) + 2 * len(regex.findall(r"\p{Han}", text))
    return len(words) <= 1 and length <= 6


def is_wordless(text: str) -> bool:
    return not any(map(str.isalnum, text))


def plain(text: str) -> str:
    """The text as any keyboard would type it, in lower case."""
    return text.translate(_AS_TYPED).strip().lower()


def word(text: str) -> str:
    """The text without what makes no difference: case, outer space, skin tone, a final stop."""
    bare = plain(text)
    # One full stop only, since "ok..." is a hesitation.
    return (bare.rstrip("!") if bare.endswith("!") else bare.removesuffix(".")).rstrip()


def gist(text: str) -> str:
    """Its `word`, without accents, or a please or a thanks at either end. A question mark stays."""
    said = word(text)
    if len(said) > SHORT:
        return said
    said = _unaccented(said)
    return _courtesies().sub("", said) or said


def split_tag(text: str) -> Tagged | None:
    """What the text starts with, if that has the shape of a tag."""
    text = text.strip()
    bracketed = _BRACKETED.match(text)
    match = bracketed or _BARE.match(text)
    if match is None:
        return None
    return Tagged(match[1].lower(), text[match.end() :].strip(), bracketed is not None)


def numbers(text: str) -> list[int] | None:
    """The numbers in `2`, `2) please`, `1,3`, `1 and 3` or `#1 #3`, or None for anything else."""
    said = regex.sub(r"^(\d+)\)$", r"\1", gist(text))
    pieces = regex.sub(r"[,;&]|(?<=[\s,])and(?=\s)", " ", said).split()
    found = [match for piece in pieces if (match := _NUMBER.fullmatch(piece))]
    if not pieces or len(found) < len(pieces):
        return None
    return [int(match[1] or match[2]) for match in found]


def _senses(text: str) -> set[Sense]:
    """What its phrases mean, courtesies and praise aside. Empty if any part is in doubt."""
    said = word(text).rstrip("~")
    if len(said) > SHORT:
        return set()
    clauses = _clauses(_tokens(said))
    # A pause with nothing on one side is a hesitation, as in "ok..." or "yes,".
    if not all(clauses) or any(map(_is_doubtful, clauses)):
        return set()
    return {sense for clause in clauses for sense in clause} - {Sense.COURTESY, Sense.PRAISE}


def _is_doubtful(clause: list[Sense]) -> bool:
    is_a_double_negative = any({*pair} == _REFUSING for pair in pairwise(clause))  # "don't stop"
    return Sense.DOUBT in clause or is_a_double_negative


def _clauses(tokens: tuple[str, ...]) -> list[list[Sense]]:
    """The senses between one pause and the next, by the longest phrases that fit.

    It reads from the end, so that "please do not" is not taken for "please do".
    """
    known, seen = _known(), set()
    clauses: list[list[Sense]] = [[]]
    while tokens:
        length = next((n for n in range(len(tokens), 0, -1) if tokens[-n:] in known), 1)
        phrase, tokens = tokens[-length:], tokens[:-length]
        sense = known.get(phrase, Sense.DOUBT)
        if phrase == (",",):
            clauses.append([])
        elif sense is Sense.OKAY and phrase in seen and not is_wordless(phrase[0]):
            clauses[-1].append(Sense.DOUBT)  # "yeah, yeah" brushes off, in any language
        else:
            clauses[-1].append(sense)
        seen.add(phrase)
    return clauses


def _tokens(said: str) -> tuple[str, ...]:
    """Words, single signs, and a comma for each pause."""
    return tuple(_TOKEN.findall(_PAUSE.sub(",", _unaccented(said))))


def _unaccented(said: str) -> str:
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFD", said)))


def _phrases(sense: Sense) -> Iterator[str]:
    return filter(None, map(plain, regex.split(r"[|\n]", PHRASES[sense])))


@cache
def _known() -> dict[tuple[str, ...], Sense]:
    known = {_tokens(phrase): sense for sense in Sense for phrase in _phrases(sense)}
    return {tuple(t for t in tokens if t != ","): sense for tokens, sense in known.items()} | known


@cache
def _courtesies() -> regex.Pattern[str]:
    phrases = sorted(map(_unaccented, _phrases(Sense.COURTESY)), key=len, reverse=True)
    edge = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    one = rf"{edge}(?>{'|'.join(map(regex.escape, phrases))}){edge}"
    return regex.compile(rf"(?V1)^(?:{one}[\s,.!]*)++|(?:(?:[,!]|(?<!\.)\.)?\s*{one})++(?=\??$)")
