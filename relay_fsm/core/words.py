"""How the owner's words are read. A message is a yes or a no only if all of it says so."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from relay_fsm.core.vocabulary import PHRASES, UNMISTAKABLE, Sense

SHORT = 120  # characters. Anything longer is the owner's own words, and is not searched.

_ACKNOWLEDGING = {Sense.OKAY, Sense.FINE, Sense.CLEAR}
_AGREEING = {Sense.YES, Sense.PERMIT, Sense.CONFIRM, *_ACKNOWLEDGING}
_REFUSING = {Sense.NO, Sense.REFUSE, Sense.FORBID}
_DIRECTING = {Sense.PERMIT, Sense.CLEAR, Sense.CONFIRM, Sense.REFUSE, Sense.FORBID}
_LINKING = {Sense.FILLER, Sense.AND}
_NEUTRAL = {Sense.COURTESY, Sense.PRAISE, *_LINKING}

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


class _Phrase(NamedTuple):
    tokens: tuple[str, ...]
    sense: Sense | None  # None for a word or a sign that is not known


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
    return is_yes(text) and _senses(text) <= _ACKNOWLEDGING


def is_unmistakable(text: str) -> bool:
    """Whether it is a yes, a no or an always that nobody would write as a note to themselves."""
    return (is_yes_or_no(text) or is_always(text)) and all(
        phrase.sense in _NEUTRAL or phrase.tokens in _unmistakable() for phrase in _read(text)
    )


def polarity(text: str) -> bool | None:
    """Yes or no, whatever the question. "Stop" is neither: it is a yes to "Shall I stop?"."""
    if _senses(text) & _DIRECTING or not is_yes_or_no(text):
        return None
    return is_yes(text)


def is_a_reason(text: str) -> bool:
    """Whether it has something to tell the agent, unlike one word or a doubtful yes."""
    return not (is_one_word(text) or is_at_most_a_yes(text))


def is_at_most_a_yes(text: str) -> bool:
    """Whether it holds nothing but signs and known words, none of which is a no."""
    return len(word(text)) <= SHORT and all(
        phrase.sense not in _REFUSING if phrase.sense else is_wordless(phrase.tokens[0])
        for phrase in _read(text)
    )


def is_noise(text: str) -> bool:
    """Whether it is no answer to anything: signs, a courtesy, a greeting, or one asking word."""
    senses = {phrase.sense for phrase in _read(text)}
    is_small_talk = bool(senses) and senses <= {Sense.COURTESY, Sense.CHATTER}
    return is_wordless(text) or is_small_talk or (is_one_word(text) and word(text).endswith("?"))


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
    """What its phrases mean, neutral ones aside. Empty if any part is in doubt."""
    clauses = [[phrase.sense or Sense.DOUBT for phrase in clause] for clause in _clauses(text)]
    senses = [sense for clause in clauses for sense in clause]
    meant = set(senses) - _NEUTRAL
    is_doubtful = (
        any(map(_is_doubtful, clauses))
        or _brushes_off(text)
        or senses[:1] == [Sense.AND]
        or (Sense.CONFIRM in senses and len(senses) > 1)  # "please confirm"
        or (meant == {Sense.FINE} and Sense.COURTESY in senses)  # "fine, thanks"
    )
    return set() if is_doubtful else meant


def _is_doubtful(clause: list[Sense]) -> bool:
    # As in "ok...", "ok, now" or "yes and".
    is_unfinished = set(clause) <= _LINKING or clause[-1] is Sense.AND
    is_a_double_negative = any(  # "don't stop"
        {*pair} <= _REFUSING and pair.count(Sense.REFUSE) == 1 for pair in pairwise(clause)
    )
    return Sense.DOUBT in clause or is_unfinished or is_a_double_negative


def _brushes_off(text: str) -> bool:
    """Whether it says an okay twice, as in "yeah, yeah"."""
    okays = [
        phrase
        for phrase in _read(text)
        if phrase.sense in _ACKNOWLEDGING and not is_wordless(phrase.tokens[0])
    ]
    return len(set(okays)) < len(okays)


def _read(text: str) -> list[_Phrase]:
    return [phrase for clause in _clauses(text) for phrase in clause]


def _clauses(text: str) -> list[list[_Phrase]]:
    """The longest phrases that fit, from one pause to the next. A long text has none.

    It reads from the end, so that "please do not" is not taken for "please do".
    """
    said = word(text).rstrip("~")
    if len(said) > SHORT:
        return []
    known, tokens = _known(), _tokens(said)
    clauses: list[list[_Phrase]] = [[]]
    while tokens:
        length = next((n for n in range(len(tokens), 0, -1) if tokens[-n:] in known), 1)
        phrase, tokens = tokens[-length:], tokens[:-length]
        if phrase == (",",):
            clauses.insert(0, [])
        else:
            clauses[0].insert(0, _Phrase(phrase, known.get(phrase)))
    return clauses


def _tokens(said: str) -> tuple[str, ...]:
    """Words, single signs, and a comma for each pause."""
    return tuple(_TOKEN.findall(_PAUSE.sub(",", _unaccented(said))))


def _unaccented(said: str) -> str:
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFD", said)))


def _listed(phrases: str) -> Iterator[str]:
    return filter(None, map(plain, regex.split(r"[|\n]", phrases)))


def _spellings(phrases: str) -> Iterator[tuple[str, ...]]:
    """Each phrase's tokens, with its pauses and without."""
    for tokens in map(_tokens, _listed(phrases)):
        yield tokens
        yield tuple(token for token in tokens if token != ",")


@cache
def _known() -> dict[tuple[str, ...], Sense]:
    return {tokens: sense for sense in Sense for tokens in _spellings(PHRASES[sense])}


@cache
def _unmistakable() -> set[tuple[str, ...]]:
    return set(_spellings(UNMISTAKABLE))


@cache
def _courtesies() -> regex.Pattern[str]:
    phrases = sorted(map(_unaccented, _listed(PHRASES[Sense.COURTESY])), key=len, reverse=True)
    edge = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    one = rf"{edge}(?>{'|'.join(map(regex.escape, phrases))}){edge}"
    return regex.compile(rf"(?V1)^(?:{one}[\s,.!]*)++|(?:(?:[,!]|(?<!\.)\.)?\s*{one})++(?=\??$)")
