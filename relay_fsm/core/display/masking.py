"""Hiding credentials without hiding what a command does.

A mask covers one run of token characters, so never shell syntax or a space. What could be a path,
a branch or a script's name is left alone unless it looks random. Every pattern is anchored or
bounded, which keeps masking linear.
"""

import re
from itertools import pairwise

MASK = "‹hidden›"

_FLAGS = re.VERBOSE | re.ASCII

_TOKEN_SHAPES = re.compile(
    r"""(?<![\w.+-])(?:
        (?:sk-(?:ant|proj|svcacct|or-v1)-|[rs]k_(?:live|test)_|whsec_|gh[opsur]_|github_pat_
          |glpat-|xox[a-z]-|xapp-|pypi-AgE)[\w-]{16,}+
      | (?:sk-|npm_|hf_)[A-Za-z0-9]{20,}+
      | (?:AKIA|ASIA)[0-9A-Z]{16}
      | AIza[\w-]{35}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+
    )(?![\w/-]|\.\w)""",
    _FLAGS,
)
_IN_A_URL = re.compile(
    r"""(\d{6}:(?=AA[\w-]{33}(?![\w-]))
      | hooks\.slack\.com/services/\w{1,20}/\w{1,20}/
      | discord(?:app)?\.com/api/webhooks/\d{1,25}/
    )[\w-]{16,}+""",
    _FLAGS,
)
_URL_PASSWORD = re.compile(r"(://[\w.%+~-]{0,200}+:)([\w.%+~=,:!*^$-]{1,500}+)(?=@)", re.ASCII)
_AFTER_A_SCHEME = re.compile(
    r"""(\b(?i:bearer|basic)\ | (?<=\s)(?:-u|--user)\ ["']?[\w.@-]{1,100}+: | (?<=\s)-p)
    ([\w+/=.~-]{16,}+)""",
    _FLAGS,
)
_NAMED_VALUE = re.compile(
    r"""(?P<name>
            (?: (?P<clear>secret|token|passw(?:or)?d|passphrase|credential|_pass\b|_pwd\b
                         |(?:api|access|private|auth)[_-]?key)
              | key(?![a-z]) )
            (?P<suffix>[\w-]{0,40}+)
        )
        (?P<link>\\?["']?\]?(?:
            (?::\ str)?\ {1,8}(?::?=|=>|:)\ {1,8}
          | =\ (?=["'])  # without the quote, `NAME= word` runs the word
          | :[\ \t]{1,8} | [=:\ ]
        )\\?(?P<quote>["'])?(?:base64:)?)
        # In quotes a password may have symbols, though none that could start a command.
        (?P<value>(?(quote)[\w+/=.~-][\w+/=.~!@\#%^*$?,:-]{15,}+|[\w+/=.~-]{16,}+))""",
    _FLAGS | re.IGNORECASE,
)
_KEY_BLOCK = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(.*?)(?=-----END |\Z)", re.DOTALL
)
_KEY_LINE = re.compile(r"(?:(?<=\\n)|(?<![\w+/.\\~$-]))[A-Za-z0-9+/]{4,}+={0,2}(?![\w.-])")
_NAMES_NO_SECRET = re.compile(r"file|path|dir|url|uri|name|cmd|command|helper|id\Z|arn\Z", re.I)
_FILE_NAME = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,5}\Z")
_BETWEEN_SYNTAX = re.compile(r"[^!*?#$]+")


def mask(text: str) -> str:
    """The text with MASK for each credential. Its line breaks stay as they are."""
    text = _KEY_BLOCK.sub(lambda block: block[1] + _KEY_LINE.sub(_mask_key_line, block[2]), text)
    text = _TOKEN_SHAPES.sub(_mask_token, text)
    text = _IN_A_URL.sub(rf"\1{MASK}", text)
    text = _URL_PASSWORD.sub(_mask_url_password, text)
    text = _AFTER_A_SCHEME.sub(_mask_after_scheme, text)
    return _NAMED_VALUE.sub(_mask_named_value, text)


def _mask_key_line(line: re.Match[str]) -> str:
    # Anyone can write the BEGIN line, so what follows it is hidden only if it looks like a key.
    is_last_line = line[0].endswith("=") and len(line[0]) % 4 == 0 and not line[0].isupper()
    is_key = _is_random(line[0]) and not _could_be_a_path(line[0])
    return MASK if is_key or (is_last_line and "/" not in line[0]) else line[0]


def _mask_token(token: re.Match[str]) -> str:
    before = token.string[max(0, token.start() - 3) : token.start()]
    follows_a_folder = before.endswith("/") and before != "://"
    return token[0] if follows_a_folder else MASK


def _mask_url_password(url: re.Match[str]) -> str:
    return url[0] if url[2].startswith("$") else url[1] + _BETWEEN_SYNTAX.sub(MASK, url[2])


def _mask_after_scheme(found: re.Match[str]) -> str:
    is_secret = _is_random(found[2]) and not _could_be_a_path(found[2])
    return found[1] + MASK if is_secret else found[0]


def _mask_named_value(pair: re.Match[str]) -> str:
    value = pair["value"]
    # `npm run token:revoke-all`, `rm token old-backups` and `tenant_key=acme` hold no secret.
    is_assigned = pair["clear"] and pair["link"] not in (":", " ", " '", ' "')
    is_secret = (is_assigned or _is_random(value)) and not _NAMES_NO_SECRET.search(pair["suffix"])
    if not is_secret or _could_be_a_path(value) or value.startswith("--"):
        return pair[0]
    return pair["name"] + pair["link"] + _BETWEEN_SYNTAX.sub(MASK, value)


def _could_be_a_path(value: str) -> bool:
    if value.startswith(("~", ".")) or _FILE_NAME.search(value):
        return True
    is_base64 = re.fullmatch(r"[A-Za-z0-9+/]+=*", value) and _is_random(value, 0.35)
    return "/" in value and not is_base64


def _is_random(value: str, share: float = 0.25) -> bool:
    """Random text keeps switching between digits, capitals and small letters. Names seldom do."""
    kinds = [(c.isdigit(), c.isupper()) for c in value[:200] if c.isalnum()]
    switches = sum(one != other for one, other in pairwise(kinds))
    return len(value) >= 16 and switches >= share * len(kinds) > 0
