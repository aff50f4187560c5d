"""Hiding credentials without hiding what a command does.

A mask covers one run of token characters, so never shell syntax or a space, and a run that could
be a path is left alone. Every pattern is anchored or bounded, which keeps masking linear.
"""

import re

MASK = "‹hidden›"

_TOKEN_SHAPES = re.compile(
    r"""(?<![\w.+-])(?:
        (?:sk|[rs]k_(?:live|test)|whsec|gh[opsur]|github_pat|glpat|xox[a-z]|xapp|npm|pypi|hf)
            [-_](?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}+
      | (?:AKIA|ASIA)[0-9A-Z]{16}
      | AIza[\w-]{35}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+
    )(?![\w/-]|\.\w)""",
    re.VERBOSE | re.ASCII,
)
_BOT_TOKEN = re.compile(r"(?<=\d{6}:)AA[\w-]{33}(?![\w-])", re.ASCII)
_URL_PASSWORD = re.compile(r"(://[\w.%+~-]{0,200}+:)([\w.%+~=,:-]{1,500}+)(?=@)", re.ASCII)
_NAMED_VALUE = re.compile(
    r"""(?P<name>
            (?:secret|token|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth)-?key|_key(?![a-z]))
            (?P<suffix>[\w-]{0,40}+)
        )
        # `NAME= word` runs the word, so a space after `=` needs one before it or a quote.
        (?P<link>\\?["']?(?:=|\ {1,8}:?=\ {1,8}|:[\ \t]{0,8}|=\ (?=["'])|\ )\\?["']?)
        (?P<value>[\w+/=.~-]{16,}+)""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_AUTHORIZATION = re.compile(r"\b((?:Bearer|Basic) )([\w+/=.~-]{16,}+)", re.ASCII)
_KEY_BLOCK = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)(.*?)(?=-----END |\Z)", re.DOTALL
)
_KEY_LINE = re.compile(r"(?:(?<=\\n)|(?<![\w+/.\\~$-]))[A-Za-z0-9+/]{4,}+={0,2}(?![\w.-])")
_NAMES_A_PLACE = re.compile(r"file|path|dir|url|uri|name|cmd|command|helper", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,5}\Z")


def mask(text: str) -> str:
    """The text with MASK for each credential. Its line breaks stay as they are."""
    text = _KEY_BLOCK.sub(lambda block: block[1] + _KEY_LINE.sub(_mask_key_line, block[2]), text)
    text = _TOKEN_SHAPES.sub(_mask_token, text)
    text = _BOT_TOKEN.sub(MASK, text)
    text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    text = _AUTHORIZATION.sub(_mask_authorization, text)
    return _NAMED_VALUE.sub(_mask_named_value, text)


def _mask_key_line(line: re.Match[str]) -> str:
    # Anyone can write the BEGIN line, so what follows it is hidden only if it looks like a key.
    is_last_line = line[0].endswith("=") and len(line[0]) % 4 == 0 and not line[0].isupper()
    return MASK if _is_base64_noise(line[0]) or (is_last_line and "/" not in line[0]) else line[0]


def _mask_token(token: re.Match[str]) -> str:
    before = token.string[max(0, token.start() - 3) : token.start()]
    follows_a_folder = before.endswith("/") and before != "://"
    return token[0] if follows_a_folder else MASK


def _mask_authorization(header: re.Match[str]) -> str:
    is_secret = _is_noise(header[2]) and not _could_be_a_path(header[2])
    return header[1] + MASK if is_secret else header[0]


def _mask_named_value(pair: re.Match[str]) -> str:
    value = pair["value"]
    if _NAMES_A_PLACE.search(pair["suffix"]) or _could_be_a_path(value) or value.startswith("--"):
        return pair[0]
    # After a bare space it may be any argument, as in `rm token old-database-backups`.
    is_spaced = pair["link"].strip("\\\"'") == " "
    if is_spaced and not (_is_an_option(pair) and _is_noise(value)):
        return pair[0]
    return pair["name"] + pair["link"] + MASK


def _is_an_option(pair: re.Match[str]) -> bool:
    before = pair.string[max(0, pair.start() - 30) : pair.start()]
    return re.search(r"(?:^|\s)--?[\w-]*\Z", before) is not None


def _could_be_a_path(value: str) -> bool:
    if value.startswith(("/", "~", ".")) or _FILE_NAME.search(value):
        return True
    return "/" in value and not _is_base64_noise(value)


def _is_noise(value: str) -> bool:
    return any(c.isdigit() for c in value) or not (value.islower() or value.isupper())


def _is_base64_noise(value: str) -> bool:
    """Random base64 has about as many capitals as small letters, and few slashes. Paths do not."""
    if len(value) < 16 or not re.fullmatch(r"[A-Za-z0-9+/]+=*", value):
        return False
    capitals = sum(c.isupper() for c in value)
    if "/" not in value:
        return 0 < capitals < len(value)
    return capitals >= len(value) / 6 and value.count("/") <= len(value) / 7
