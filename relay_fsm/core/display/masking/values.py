"""What a name says about its value, and what a value looks like.

Of a name the last word counts: `TOKEN_HOST` is a host. Of a value the first 200 characters tell,
so that each test takes a fixed time.
"""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """How strongly a position suggests a secret, and so which values are masked there."""

    NONE = 0
    WEAK = 1  # those that look generated
    FAIR = 2  # all that do not read as a name
    STRONG = 3  # any literal


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_QUALIFIERS = re.compile(
    r"(?: (?:prod|production|dev|staging|test|live|old|new|value|b|base|hex|plain|confirmation))+\Z"
)
# Tried in order, on the name's words in lower case with a space before each.
_HINTS = [
    (Hint.NONE, r"\A (?:is|has|use|no|allow|requires?|enable|skip|ask|prompt|show|max|min|num) "),
    (Hint.NONE, r"(?:pub|public|publishable) ?key\Z"),
    (
        Hint.NONE,
        r" (?:object|cache|idempotency|partition|primary|foreign|sort|row|tenant|s|ssh|host|kms|gpg"
        r"|project|issue|routing|dedup|site|recipient|source|destination|target|item) key\Z",
    ),
    (Hint.NONE, r" (?:page|next|continuation|idempotency|request|from|to) token\Z"),
    (Hint.WEAK, r"\A (?:reset|change|delete|revoke|rotate|generate) "),
    (Hint.STRONG, r"(?:password|passwd|pass ?phrase|passcode|(?:store|key|require|ssh|db)pass)\Z"),
    (Hint.STRONG, r"\w (?:pass|pwd|pw)\Z| (?:psk|masterauth|rediscli auth)\Z"),
    (
        Hint.STRONG,
        r"(?:api|secret|access|private|auth|signing|encryption|master|licen[sc]e|account|app"
        r"|subscription|shared) ?key\Z",
    ),
    (Hint.STRONG, r"(?:api|auth|access|refresh|bearer|bot|private|session|github|npm) ?token\Z"),
    (
        Hint.STRONG,
        r"(?:client|jwt|session|app|api|webhook|signing|cookie|consumer|shared|auth) ?secret\Z",
    ),
    (Hint.FAIR, r"(?:token|secret)\Z|\A (?:pass|pwd|pw|pin|otp)\Z"),
    (
        Hint.WEAK,
        r"\w key\Z| (?:auth|credentials?|creds|salt|pepper|sig|key data|(?:gh|git\w+) pat)\Z",
    ),
]
_PATTERNS = [(hint, re.compile(pattern)) for hint, pattern in _HINTS]
_PUBLIC = re.compile(
    r"(?:id|arn|host|url|uri|name|path|file|dir|bucket|sha|hash|digest|commit|rev|revision|ref|tag"
    r"|version|image|address|account|user|checksum|fingerprint|region|project|database|key|token)\Z"
)


@lru_cache(maxsize=1024)
def hint_of(name: str) -> Hint:
    words = _QUALIFIERS.sub("", _words(name))
    return next((hint for hint, pattern in _PATTERNS if pattern.search(words)), Hint.NONE)


def hint_of_setting(name: str) -> Hint:
    """In an env file, a generated value is a secret unless its name says what else it is."""
    is_public = name.upper() != "KEY" and _PUBLIC.search(_words(name))
    return hint_of(name) or (Hint.NONE if is_public else Hint.WEAK)


def words_of(text: str) -> list[str]:
    """Those of `snake_case`, `camelCase` or a sentence, in lower case."""
    return [word.lower() for word in _WORD.findall(text[:200])]


def _words(name: str) -> str:
    return "".join(f" {word}" for word in words_of(name))


_SAMPLE = 200

_LONG_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{6}|[jqxz].*[jqxz]|q[^ul]|\A[^aeiouy]{4,}\Z|.{21}", re.I)
_JOINED = re.compile(r"[a-z0-9]+(?:[-_.:/]+[a-z0-9]+)+|[A-Z0-9]+(?:[-_][A-Z0-9]+)+")
_LETTERS = re.compile(r"[-_.:/]*[A-Za-z][-_.:/A-Za-z]*")
_KEY = re.compile(r"[\w+/=.~%-]{16,}")
_HEX = re.compile(r"[0-9a-f-]{12,}|[0-9A-F-]{12,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_STANDS_IN = re.compile(
    r"""(?i:true|false|yes|no|on|off|null|nil|none|undefined|required|optional|empty|x{3,})
      | [01] | \W+ | <[\w .:/-]+> | \[[A-Za-z_ ]+\] | %\w+% | %(?:\(\w+\))?[sdrv] | \{\w*\}
      | \$\w{1,2} | \$[A-Za-z_]+\d? | [!*&@][A-Z]?[a-z_.]+ | (?i:your)[-_ A-Za-z]+ | --[a-z-]+
      | .*‹.* | .*(?:\.\.\.|…)""",
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"""(?:[a-z][a-z0-9+]*://|arn:|(?:file|env|fd):|[A-Za-z]:\\|\\\\[\w.?-]+\\|\.\.?\\).*
      | (?:[a-z0-9._-]{3,}@)?(?:[a-z0-9_-]+\.)+[a-z_]{2,}(?::\d+)? | \d+(?:\.\d+){3,}(?::\d+)?
      | \d{2,5}:\d{2,5} | 0x[0-9a-fA-F]{40}""",
    re.VERBOSE,
)
_PATH_START = re.compile(r"@?(?:~|\.\.?)?/")
_PATH = re.compile(r"@?[\w.~*/-]+")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24,}=*")
_TALK = re.compile(
    r"""\w*(?:pass|password|passwd|passphrase|secret|token|key)s?|pwd|credentials|user(?:name)?
      |example|test|foo|bar|text|string|the|an?|is|of|to|for|not|with|your|my|or|and|in|must""",
    re.VERBOSE,
)
_SHORT_PARTS = re.compile(r"[a-z0-9]{1,12}(?:[-_./][a-z0-9]{1,12})+|[A-Z0-9]{1,12}(?:_[A-Z0-9]+)+")
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+\d{0,3}")
_NUMBER_OR_TERM = re.compile(
    r"""\d{1,5}(?:[smhdx]|st|nd|rd|th|bits?|bytes?|chars?|min|fa)?
      | (?:v|s|md|sha|aes|rsa|[hre]s|ed|x|base|utf|argon|pbkdf|pkcs|oauth|ipv|python)\d{1,5}(?:id)?
      | (?:db|pg|web|app|api|host|node|server|srv|vm|prod|dev|staging|worker|user)\d{1,2}""",
    re.VERBOSE | re.IGNORECASE,
)
_COLOUR_OR_PATTERN = re.compile(r"#[0-9a-fA-F]{3,8}\Z|.*(?:\\[wdsWDS][]*+]|\[\^?(?:a-z|A-Z|0-9))")


def is_name(value: str) -> bool:
    """Whether it reads as an identifier or a target, like `prod-db-2026` or `verifyToken`."""
    value = value[:_SAMPLE]
    if re.fullmatch(r"[a-z]{1,20}(?:[-_][a-z]{1,20})+", value):
        return True
    if _LETTERS.fullmatch(value):
        return _share_of_words(value) >= 0.7 or (len(value) <= 4 and value.isalpha())
    return bool(_JOINED.fullmatch(value)) and _share_of_words(value) >= 0.3 and not _is_hex(value)


def is_generated(value: str) -> bool:
    value = value[:_SAMPLE]
    if not _KEY.fullmatch(value) or is_name(value):
        return False
    return _is_hex(value) or _share_of_words(value) < 0.7


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def stands_in(value: str) -> bool:
    """Whether it is a switch, a placeholder or a reference, as are `true`, `<key>` and `$KEY`."""
    return len(value) <= _SAMPLE and bool(_STANDS_IN.fullmatch(value))


def is_place(value: str) -> bool:
    """Whether it is a host, an address, a path, or a dotted name."""
    climbs, value = "/.." in value or "\\.." in value, value[:_SAMPLE]
    if climbs or _ADDRESS.fullmatch(value):
        return True
    if _BASE64.fullmatch(value) and _share_of_words(value) < 0.8:
        return False
    if not _PATH.fullmatch(value):
        return False
    is_wordy = _share_of_words(value) >= 0.6
    return bool(_PATH_START.match(value)) or (is_wordy and "/" in value)


def is_talk(value: str) -> bool:
    """Whether it speaks of a secret, as do a label and an example: `Enter your password`."""
    value = value[:_SAMPLE].replace("%20", " ")
    is_plain = re.fullmatch(r"[A-Za-z_ .,:'?-]+", value) and _share_of_words(value) >= 0.5
    return bool(is_plain) and any(map(_TALK.fullmatch, words_of(value)))


def is_wording(value: str) -> bool:
    """Whether a sentence might go on with it: `wrong!`, `32-byte`, `argon2id`, `newValue2`."""
    value = value[:_SAMPLE]
    if _SHORT_PARTS.fullmatch(value) and not _is_hex(value):
        return True
    is_disguised = re.search(r"\w[!#$%^]\w|\A\w@", value)  # as is `P@ssword`
    return not is_disguised and all(map(_is_a_word, re.findall(r"[^\W_]+", value)))


def is_notation(value: str) -> bool:
    """Whether it is a colour or a regular expression, as a highlighter's tokens are."""
    return bool(_COLOUR_OR_PATTERN.match(value[:_SAMPLE]))


def _is_a_word(piece: str) -> bool:
    if _CAMEL_CASE.fullmatch(piece) or _NUMBER_OR_TERM.fullmatch(piece):
        return True
    is_in_one_case = piece in (piece.lower(), piece.title(), piece.upper())
    return piece.isalpha() and (is_in_one_case or is_name(piece))


def _is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def _share_of_words(value: str) -> float:
    words = (word for word in _LONG_WORD.findall(value) if not _UNSPEAKABLE.search(word))
    return sum(map(len, words)) / max(1, sum(map(str.isalnum, value)))
