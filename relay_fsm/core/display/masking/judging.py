"""Finding the secrets in a text: by their shape anywhere, or as the literal part of a value."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from . import powershell, syntax, values
from .assignments import assigned
from .positions import Position, in_requests, stated
from .programs import on_command_lines
from .syntax import Dialect
from .values import Hint, hint_of, is_generated, is_name, is_place

Span = tuple[int, int]

_FLAGS = re.VERBOSE | re.ASCII

_TOKEN = re.compile(
    r"""(?:(?<=\\n)|(?<![\w.+-]))
        (?:(?<=://)|(?<!/)) (?<!--access-key-id[ =])  # there it names a file, or a key to delete
    (?:
        (?:sk-(?:ant|proj|svcacct|or-v1)-|[rs]k_(?:live|test)_|whsec_|gh[opsur]_|github_pat_
          |glpat-|xox[a-z]-|xapp-|pypi-AgE|GOCSPX-|dop_v1_|shpat_|hvs\.|ya29\.|dckr_pat_
          |AGE-SECRET-KEY-)(?P<tail>[\w-]{16,}+)
      | (?:sk-|npm_|hf_|gsk_)(?P<letters>[A-Za-z0-9]{20,}+)
      | (?:AKIA|ASIA)[0-9A-Z]{16}
      | AIza[\w-]{35}
      | SG\.[\w-]{22}\.[\w-]{43}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+
    )(?![\w/(-]|\.\w)""",
    _FLAGS,
)
_IN_A_URL = re.compile(
    r"""(?:\d{6}:(?=AA[\w-]{33}(?![\w-]))
      | hooks\.slack\.com/services/\w{1,20}/\w{1,20}/
      | discord(?:app)?\.com/api/webhooks/\d{1,25}/
    )([\w-]{16,}+)""",
    _FLAGS,
)
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(.*?)(?=-----END |\Z)", re.DOTALL
)
# A line of its own, be it in a file or in a string.
_KEY_LINE = re.compile(
    r"""(?:\n|\\n|\A|\ (?=[\w+/]{64}|[\w+/=]{4,64}+\ ?\Z))[ \t]{0,40}+["']?
        ([A-Za-z0-9+/]{2,}+={0,2}+)(?=[\r\n"']|\\[rn]|\ ?\Z|(?<=[\w+/]{64})\ )""",
    _FLAGS,
)


def secrets_in(text: str, dialect: Dialect) -> Iterator[Span]:
    """They come in any order, and may overlap."""
    yield from shaped_secrets(text)
    judge = _PowerShellJudge(text) if dialect is Dialect.POWERSHELL else _Judge(text, dialect)
    yield from judge.secrets()
    if dialect is Dialect.SHELL:
        for offset, body, kind in syntax.here_files(text):
            yield from ((offset + a, offset + b) for a, b in _Judge(body, kind).secrets())


def secrets_in_argument(name: str, value: str) -> Iterator[Span]:
    # Any argument may be a command. It is read with its name, which may be a header's.
    head = f"{name[-80:]}: " if re.search(r"(?i)(?:cookie|authorization)\Z", name) else ""
    for start, end in secrets_in(head + value, Dialect.SHELL):
        if start >= len(head):
            yield start - len(head), end - len(head)
    line = value.strip()
    if "\n" not in line and _is_secret(syntax.before_code(line), hint_of(name), Dialect.SHELL):
        start = value.index(line)
        yield start, start + len(syntax.before_code(line))


class _Judge:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text, self._dialect = text, dialect
        sentences = stated(text) if dialect is Dialect.PROSE else ()
        found = chain(assigned(text, dialect), on_command_lines(text), in_requests(text), sentences)
        self._positions = [p for p in found if p.hint and p.start < p.end]

    def secrets(self) -> Iterator[Span]:
        for position in self._positions:
            value = self._literal(position)
            if _is_secret(value, self._hint(position, value), self._dialect):
                yield position.start, position.start + len(value)

    def _literal(self, position: Position) -> str:
        after = "" if position.quote else self._text[position.end : position.end + 200]
        value = self._text[position.start : position.end]
        value = syntax.before_code(value, after.partition("\n")[0])
        if position.quote == "`" and not self._is_only_quoted(position, value):
            return ""
        if self._dialect is not Dialect.SHELL:
            return value
        quote = self._quotes.around(position.start, position.end)
        is_bare = not position.quote and position.name != "://"
        # A bare word inside quotes is most likely on its way to another shell.
        return syntax.before_shell_syntax(value, "" if is_bare else quote)

    def _is_only_quoted(self, position: Position, value: str) -> bool:
        """Whether its backticks are Markdown's or JavaScript's, and do not run a command."""
        if self._dialect is Dialect.PROSE:
            return self._text[position.start - 2].isspace()
        return self._dialect is Dialect.CODE and values.is_generated(value)

    def _hint(self, position: Position, value: str) -> Hint:
        if position.hint is Hint.WEAK and values.is_uuid(value):
            return Hint.WEAK if position.name == "://" or position.name.isupper() else Hint.NONE
        if self._dialect is Dialect.CODE and position.name.startswith("-") and not position.quote:
            return min(position.hint, Hint.FAIR)  # most often in a sentence about the flag
        if self._dialect is Dialect.SETTINGS and position.hint is Hint.FAIR:
            return Hint.STRONG if re.fullmatch(r"[A-Za-z][a-z]{5,}", value) else Hint.FAIR
        is_a_variable = position.name.isidentifier() and value.isidentifier() and not position.quote
        if is_a_variable and position.start > self._inline_code:
            return Hint.WEAK
        # `--secret` mostly takes a secret's name.
        names_a_target = position.name == "--secret" and re.fullmatch(r"[a-z0-9_-]+", value)
        if names_a_target or position.name in self._put_to_other_use:
            return Hint.WEAK
        return position.hint

    @cached_property
    def _quotes(self) -> syntax.Quotes:
        return syntax.Quotes(self._text)

    @cached_property
    def _inline_code(self) -> int:
        """Where the command goes over to another language, as with `python -c`."""
        found = self._dialect is Dialect.SHELL and syntax.INLINE_CODE.search(self._text)
        return found.end() if found else len(self._text)

    @cached_property
    def _put_to_other_use(self) -> set[str]:
        """Variables whose value matters, as in `SECRET=backups; rm -rf $SECRET`."""
        if self._dialect is not Dialect.SHELL:
            return set()
        as_secrets = {position.start for position in self._positions}
        uses = syntax.USE.finditer(self._text)
        return {use[1] for use in uses if use.start() not in as_secrets}


class _PowerShellJudge(_Judge):
    """The same programs run there, so it finds what a shell's judge does, and more."""

    def __init__(self, text: str) -> None:
        super().__init__(text, Dialect.SHELL)
        own = [p for p in powershell.positions(text) if p.start < p.end]
        starts = {position.start for position in own}
        shared = (p for p in self._positions if p.start not in starts and p.quote != "`")
        self._positions = [*own, *(p for p in shared if not powershell.is_a_command(text, p))]
        self._literals = powershell.Literals(text)

    def _literal(self, position: Position) -> str:
        value = syntax.before_code(self._text[position.start : position.end])
        return self._literals.at(position.start, value)

    def _hint(self, position: Position, value: str) -> Hint:
        is_used = position.name.lower() in self._put_to_other_use
        return min(position.hint, Hint.WEAK) if is_used else super()._hint(position, value)

    @cached_property
    def _put_to_other_use(self) -> set[str]:
        as_secrets = {position.start for position in self._positions}
        uses = powershell.uses(self._text)
        return {use["name"].lower() for use in uses if use.start() not in as_secrets}


def _is_secret(value: str, hint: Hint, dialect: Dialect) -> bool:
    if not (hint and value) or values.stands_in(value) or values.is_place(value):
        return False
    if re.search(r"\s", value):
        is_a_label = dialect not in (Dialect.SHELL, Dialect.SETTINGS) and values.is_talk(value)
        return hint is Hint.STRONG and syntax.is_phrase(value) and not is_a_label
    if hint is Hint.WEAK:
        return values.is_generated(value)
    if dialect is Dialect.CODE:
        return _is_secret_in_code(value, hint)
    if dialect is Dialect.PROSE and values.is_talk(value):
        return False
    return hint is Hint.STRONG or not values.is_name(value)


def _is_secret_in_code(value: str, hint: Hint) -> bool:
    """Code is full of strings that name a secret, and of tokens that are a parser's."""
    if values.is_talk(value):
        return False
    if values.is_name(value):
        return hint is Hint.STRONG and bool(re.fullmatch(r"[A-Za-z][a-z0-9-]{5,}", value))
    return hint is Hint.STRONG or (len(value) >= 6 and not values.is_notation(value))


def shaped_secrets(text: str) -> Iterator[tuple[int, int]]:
    for token in _TOKEN.finditer(text):
        if not is_name(token["tail"] or token["letters"] or ""):
            yield token.span()
    yield from (found.span(1) for found in _IN_A_URL.finditer(text))
    for block in _KEY_BLOCK.finditer(text):
        yield from _key_lines(block[1], block.start(1))


def _key_lines(body: str, offset: int) -> Iterator[tuple[int, int]]:
    """Anyone can write the BEGIN line, so what follows is hidden only if it looks like a key."""
    follows_a_full_line = False
    for found in _KEY_LINE.finditer(body):
        line = found[1]
        is_last = follows_a_full_line and len(line) % 4 == 0 and not is_name(line)
        if is_last or (is_generated(line) and not is_place(line)):
            yield offset + found.start(1), offset + found.end(1)
        follows_a_full_line = len(line) >= 64
