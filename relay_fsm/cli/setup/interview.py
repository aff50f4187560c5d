"""Talking to the person at the terminal. A question is answered first by the flag of its name."""

import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import segno
from click.core import ParameterSource

with suppress(ImportError):
    import readline  # noqa: F401 - without it, macOS cuts a pasted captcha at 1024 bytes


class Unanswerable(click.ClickException):
    exit_code = 2

    def __init__(self, flags: str, question: str) -> None:
        super().__init__(f"There is no terminal to ask at, so add {flags}: {question}")


class Interview:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self.has_terminal = sys.stdin is not None and sys.stdin.isatty()
        self._flags = {name: value for name, value in flags.items() if value is not None}

    def given(self, name: str) -> Any:
        """The flag's value, or None."""
        return self._flags.get(name)

    def ask(
        self,
        name: str,
        question: str,
        read: Callable[[str], str] = str.strip,
        *,
        default: str | None = None,
        secret: bool = False,
    ) -> str:
        """A flag answers once, so that a refused answer is never tried twice."""
        if name in self._flags:
            try:
                return read(self._flags.pop(name))
            except ValueError as error:
                raise click.ClickException(f"{flag(name)} must be {error}") from None
        if not self.has_terminal:
            if default is None:
                raise Unanswerable(flag(name), question)
            return default
        while True:
            text = click.prompt(question, default, hide_input=secret, show_default=bool(default))
            try:
                return text if text == default else read(text)
            except ValueError as error:
                click.echo(f"It must be {error}.")

    def confirm(self, name: str, question: str, *, default: bool) -> bool:
        self.expect(name, question)
        return bool(self._flags[name]) if name in self._flags else click.confirm(question, default)

    def expect(self, name: str, question: str) -> None:
        """Fail now if a later yes-or-no question could not be asked."""
        if name not in self._flags and not self.has_terminal:
            raise Unanswerable(f"{flag(name)} or {flag(f'no_{name}')}", question)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def command_again(**changes: object) -> str:
    """The running command, for advice to quote, with these flags changed. None leaves one out."""
    context, words = click.get_current_context(), ["relay-fsm", "setup"]
    for option in context.command.params:
        name = str(option.name)
        is_typed = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        value = changes.get(name, context.params[name] if is_typed else None)
        if isinstance(value, bool):
            words += option.opts[:1] if value else option.secondary_opts[:1]
        elif value is not None:
            words += [option.opts[0], str(value)]
    return f"`{shlex.join(words)}`"


def show_qr(address: str, file: Path | None) -> None:
    code = segno.make_qr(address, error="l")
    _draw(code)
    if file:
        code.save(str(file), kind="png", scale=8)
        click.echo(f"It is in {file} too.")


def _draw(code: segno.QRCode) -> None:
    """Two rows to a line, in fixed colours: a light theme would otherwise invert it."""
    rows = [list(row) for row in code.matrix_iter(border=2)]
    rows.append([0] * len(rows))
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        line = "".join("█▀▄ "[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True))
        click.secho(line, fg=231, bg=16)
