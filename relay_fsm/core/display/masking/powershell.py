"""PowerShell's ways to set a secret, and what it would run.

Its quoting is not a Unix shell's. A backslash is plain, a backtick escapes, curly quotes count as
quotes, and a bare word after `$name =` is a command.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from .positions import Position
from .syntax import line_before
from .values import Hint, hint_of

_CURLY = "\u2018-\u201e"
_VALUE = re.compile(
    r"""'((?:[^'\r\n]|'')*+)' | "((?:[^"`\r\n]|`[^\r\n]|"")*+)" | ([^\s'"`;&|<>(){},]*+)""", re.X
)
_NAME = r"(?P<name>[\w.-]{1,80}+)"
_VARIABLE = r"\$\{?(?:(?:env|global|script|local):)?(?P<name>\w{1,80}+)\}?"
_GAP = r"[ \t]{0,40}+"
_SECURE = r"ConvertTo-SecureString\b"
# What stands before a value. Without a name, the value is always a secret.
_HEADS = [
    re.compile(head, re.VERBOSE | re.IGNORECASE)
    for head in (
        rf"""{_VARIABLE}{_GAP}={_GAP}(?=["'])""",
        rf"""SetEnvironmentVariable\({_GAP}["']{_NAME}["']{_GAP},{_GAP}(?=["'])""",
        rf"""\b(?:(?:Set|New)-(?:Item|Content)|si|ni)\ (?:-(?:Literal)?Path\ )?["']?Env:[\\/]?
            (?:["']?\ -Name\ ["']?)?{_NAME}["']?\ (?:-Value\ )?(?!-)""",
        rf"""\b(?:(?:Set|New)-Variable\ (?:-Name\ )?|setx(?:\.exe)?\ (?:/m\ )?)["']?{_NAME}["']?
            \ (?:-Value\ )?(?!-)""",
        rf"""(?<!\S)-{_NAME}:(?!\$)""",
        rf"""\b{_SECURE}(?:\ -AsPlainText|\ -Force){{0,2}}+(?:\ -String)?\ (?!-)""",
        rf"""(?<![\w'"])(?=(?:'[^'\n]{{1,500}}+'|"[^"\n]{{1,500}}+"){_GAP}\|{_GAP}{_SECURE})""",
        r"""\bSet-Secret\ (?:-Name\ )?[\w.'"-]{1,100}+\ (?:-Secret\ )?(?!-)""",
        rf"""NetworkCredential(?:\]::new)?\(["'][^"'\n]{{0,100}}+["'],{_GAP}(?=["'])""",
        r"""\bnet\ user\ [\w.'"-]{1,100}+\ (?![/*])""",
        r"""\bcmdkey\ [^\n;|&]{0,300}?/pass:""",
    )
]
# What may stand between the start of a statement and a head.
_OPENING = re.compile(
    rf"""(?:\A|(?<![`,\r])\r?\n|[;|({{]|&&|{_VARIABLE}{_GAP}=){_GAP}
        (?:\[[\w.]*+(?:\](?:::)?)?|New-Object\ [\w.\ -]*+|(?:echo|Write-Output)\ )?\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_ASSIGNED = re.compile(rf"(?:\$[\w:{{}}.'\"\[\]]++{_GAP}|[{{;]{_GAP}[\w'\"-]++{_GAP})={_GAP}\Z")
_USE = re.compile(rf"{_VARIABLE}(?!{_GAP}=|\}})", re.IGNORECASE)

# From what is `lost` on, quotes cannot be paired without being PowerShell.
_QUOTING = re.compile(
    rf"""`[\s\S] | (?<!\S)\#[^\r\n]* | (?P<quoted>'(?:[^'{_CURLY}]|'')*+'
      | "(?:`[\s\S]|""|\$(?![({{])|[^"`${_CURLY}])*+")
      | (?P<lost>["'\#{_CURLY}]|@["']|--%|\$\{{(?![\w:]++\}}))""",
    re.VERBOSE,
)
_RUNS_A_STRING = re.compile(
    r"\b(?:iex|Invoke-Expression|ScriptBlock|(?:powershell|pwsh|cmd|wsl|bash|sh|ssh)(?:\.exe)? )",
    re.IGNORECASE,
)
_ENDS_A_LITERAL = {
    "'": re.compile(r"\Z"),
    '"': re.compile(r"\$[\w({$?^:]|`|\Z"),
    "": re.compile(rf"""[\s;&|<>(){{}},`'"${_CURLY}]|\Z"""),
}


def positions(text: str) -> Iterator[Position]:
    for head in _HEADS:
        index = 0
        while index < len(text) and (found := head.search(text, index)):
            name = found.groupdict().get("name") or ""
            index = found.end() + 1
            if hint := min(hint_of(name) if name else Hint.STRONG, _trust_in(found)):
                value = _VALUE.match(text, found.end())
                assert value
                group = value.lastindex or 0
                yield Position(*value.span(group), hint, ("'", '"', "")[group - 1], name)
                index = max(index, value.end())


def _trust_in(head: re.Match[str]) -> Hint:
    """In `rm Set-Secret a backups` the head is an operand, and in `& 'a' | ...` the string runs."""
    start = head.start()
    if head[0].startswith("-") or _OPENING.search(head.string, max(0, start - 100), start):
        return Hint.STRONG
    return Hint.FAIR if head[0] else Hint.NONE


def is_a_command(text: str, position: Position) -> bool:
    """So is a line's first word, since a backslash before it continues nothing."""
    before = line_before(text, position.start)
    return not position.quote and bool(not before.strip() or _ASSIGNED.search(before))


def uses(text: str) -> Iterator[re.Match[str]]:
    """Wherever a variable is read."""
    return _USE.finditer(text)


class Literals:
    def __init__(self, command: str) -> None:
        self._command = command
        self._spans: list[tuple[int, int]] = []
        for found in [] if _RUNS_A_STRING.search(command) else _QUOTING.finditer(command):
            if found["lost"]:
                break
            if found["quoted"]:
                self._spans.append(found.span())

    def at(self, start: int, value: str) -> str:
        """As much of the value that starts there as is surely only text."""
        index, quote = bisect_right(self._spans, (start,)) - 1, ""
        if index >= 0 and start + len(value) < self._spans[index][1]:
            quote = self._command[self._spans[index][0]]
        end = _ENDS_A_LITERAL[quote].search(value)
        return value[: end.start()] if end else value
