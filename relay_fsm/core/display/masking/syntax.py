"""What may run, and so must stay in sight: substitutions, second commands, calls and templates.

That depends on the dialect: `token = word` sets a secret in one, and names a variable in another.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum, auto

from relay_fsm.core.display.paths import file_name

_COMMANDS = (
    "sh|bash|zsh|ksh|rm|dd|mv|cp|ln|nc|su|ssh|scp|git|npm|npx|sudo|curl|wget|eval|exec|python3?"
    "|node|perl|chmod|kill|reboot|shutdown|docker|kubectl|terraform|psql|mysql|dropdb|aws|gcloud"
    "|halt|poweroff|systemctl|pkill|killall|make|pip|uv|yarn|pnpm|gh|helm|rsync|shred|truncate"
)
# Quotes are no proof that text is inert, since `ssh`, `eval` and `source` take them off.
_CODE = re.compile(
    rf"""\A\$\( | ,[a-z][a-z_.]{{2,60}}+=
      | \$\((?=[^)]{{0,200}}+\)|\S{{0,200}}+\s|\S{{200}}) | `(?=[^`]{{0,200}}+`|[^`]{{200}})
      | [$\#]\{{ | \{{\{{ | <%= | \$IFS | \$[A-Z_]{{3,}}+(?![a-z]) | \$[a-z_]{{4,}}+(?!\w)
      | \{{[a-z_][a-z_.]{{2,60}}+[}}(\[,]
      | [;&|<>]{{1,2}}+ [ ({{$\\'"]{{0,4}}+
        (?: (?i:{_COMMANDS})(?![\w@\#%^!+])
          | (?=[a-z_-]{{0,8}}[aeiou]|[A-Z][a-z]{{3}})[A-Za-z][a-z_.-]{{2,60}}+
            \d?(?![^\s;&|<>()$,/])
          | [a-z]{{1,20}}+(?:\\|''|"")[a-z]{{2}}
          | (?:~|\.\.?)/ | /[a-z?*]{{3}} | [A-Za-z][a-z_ ]{{3,30}}+=
          | [A-Z][a-z]{{2,20}}+\ [A-Z][A-Za-z]{{1,20}}+= )""",
    re.VERBOSE,
)
_CALL = re.compile(r"[A-Za-z_$][\w$.:>-]{0,200}+(?<=[a-z_]{3}|[._]\w\w|\w[A-Z][a-z])[(\[].*[)\]]")
_INNER_CALL = re.compile(r"""[a-z_]{4}\((?:[)'"]|[a-z_]{3,40}+[,)])""")
_OPERATOR = re.compile(r"(?<!\\)[;&|<>()`{\s]")
_EXPANSION = re.compile(r"(?<!\\)(?:\$[A-Za-z_{(\[]|`)")
_PHRASE = re.compile(
    rf"(?:(?!(?:{_COMMANDS})\b)[\w@#](?:[\w!@#%^*+,.?-]|'(?=[a-z]))*+(?: ++|\Z))++"
)

# From what is `lost` on, quotes cannot be paired without being a shell, or will be taken off.
_QUOTING = re.compile(
    r"""\\. | (?<!\S)\#.* | (?P<single>'[^']*+')
      | (?P<double>"(?:\\[\s\S]|\$\([\w /.-]*+\)|\$(?!\()|[^"\\`$])*+")
      | (?P<lost>["'`]|\$'|<<|(?<![\w.-])(?:ssh|eval|watch|su|(?:ba|z)?sh\ -\w?c)\ )""",
    re.VERBOSE,
)
_PIPED_TO_A_SHELL = re.compile(r"\| ?(?:sudo )?(?:(?:ba|z)?sh|xargs|ssh)\b")
_STRING = re.compile(
    r"""\\. | (?<=[A-Za-z]{2})'(?=[a-z]{1,2}\s) | "(?:\\.|[^"\\])*+" | '(?:\\.|[^'\\])*+'
      | (?P<open>["'])""",
    re.VERBOSE,
)
_HERE_FILE = re.compile(
    r"""^(?:[\w ./-]{1,200}+&&\ )?cat\ (?=[\w ./~<'"-]{0,200}+>>?\ ?(?P<path>[\w./~-]{1,200}+))
        [\w ./~>-]{0,200}+<<\ ?['"]?(?P<end>\w{1,40}+)['"]?[\w ./~>-]{0,200}+\n
        (?P<body>(?s:.*?))(?:^(?P=end)$|\Z)""",
    re.VERBOSE | re.MULTILINE,
)
INLINE_CODE = re.compile(
    r"\b(?:python|node|deno|bun|ruby|perl|php)[\d.]{0,5} (?:-[cer]? |<<|eval )"
)
USE = re.compile(r"""(?:\$\{?!?|printenv |env\.|(?:environ|getenv|ENV)[\[(.get]{1,5}["'])(\w+)""")


class Dialect(Enum):
    SHELL = auto()  # or anything that might be run by one
    POWERSHELL = auto()
    CODE = auto()  # only a string can be a secret
    DATA = auto()  # YAML, JSON and the like
    SETTINGS = auto()  # lines of `name=value`, as in an env file
    PROSE = auto()


_FILES = {
    Dialect.CODE: r""".*\.(?:py[iw]?|[cm]?[jt]sx?|vue|svelte|rb|go|rs|java|kts?|scala|groovy|gradle
        |swift|dart|c|cc|cpp|h|hpp|cs|m|php|p[lm]|lua|r|exs?|erl|hs|clj|zig|sql|tf|hcl|nix|html?)""",
    Dialect.SHELL: r".*\.(?:(?:ba|z|k|fi)?sh|bat|cmd)",
    Dialect.POWERSHELL: r".*\.ps[dm]?1",
    Dialect.DATA: r".*\.(?:ya?ml|json[c5l]?|ipynb|toml|xml|plist|config|tfvars)|kubeconfig",
    Dialect.SETTINGS: r"""\.?env(?:[._-].*)?|credentials|\.dev\.vars|[._](?:npm|pypi|net|yarn)rc
        |.*\.(?:env|ini|cfg|cnf|conf|properties|secrets?|pgpass)""",
    Dialect.PROSE: r".*\.(?:md|mdx|rst|txt|adoc)",
}


def dialect_of(path: str) -> Dialect:
    name = re.sub(r"\.(?:example|sample|template|dist|bak)\Z", "", file_name(path).lower())
    known = (dialect for dialect, files in _FILES.items() if re.fullmatch(files, name, re.VERBOSE))
    return next(known, Dialect.SHELL)


class Quotes:
    """The quoted stretches of a command, as its first shell will see them."""

    def __init__(self, command: str) -> None:
        self._spans: list[tuple[int, int, str]] = []
        for found in [] if _PIPED_TO_A_SHELL.search(command) else _QUOTING.finditer(command):
            if found["lost"]:
                break
            if found["single"] or found["double"]:
                self._spans.append((*found.span(), found[0][0]))

    def around(self, start: int, end: int) -> str:
        """The quote that is known to enclose all of this, if any."""
        index = bisect_right(self._spans, (start,)) - 1
        return self._spans[index][2] if index >= 0 and end < self._spans[index][1] else ""


def before_code(value: str, after: str = "") -> str:
    """The value as far as anything that reads as code, which may go on in the text `after` it."""
    call = _INNER_CALL.search(value + after)
    if _CALL.match(value[:400]) or (call and call.start() < len(value)):
        return ""
    return _before(_CODE, value + after)[: len(value)]


def before_shell_syntax(value: str, quote: str) -> str:
    """The value as far as the shell takes it literally, within this quote."""
    if quote != "'":
        value = _before(_EXPANSION, value)
    return value if quote else _before(_OPERATOR, value)


def is_phrase(value: str) -> bool:
    """Whether these words could be a passphrase, and hardly a command."""
    return bool(_PHRASE.fullmatch(value))


def line_before(text: str, index: int) -> str:
    return text[max(0, index - 300) : index].rpartition("\n")[2]


def open_quote(line: str) -> str:
    """The quote of the string in which this start of a line ends, if it does."""
    return next((found["open"] for found in _STRING.finditer(line) if found["open"]), "")


def here_files(command: str) -> Iterator[tuple[int, str, Dialect]]:
    """The files that `cat` writes from here-documents: where each starts, its text and its kind."""
    for found in _HERE_FILE.finditer(command):
        if (dialect := dialect_of(found["path"])) in (Dialect.SETTINGS, Dialect.DATA):
            yield found.start("body"), found["body"], dialect


def _before(pattern: re.Pattern[str], value: str) -> str:
    found = pattern.search(value)
    return value[: found.start()] if found else value
