"""`ask` and `notify`, for scripts, which act on the exit status."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from relay_fsm.cli import json_option
from relay_fsm.config import all_keys

if TYPE_CHECKING:
    from relay_fsm.library.asking import Result

YES, NO, FAILED = 0, 1, 3  # and click's 2, for bad usage

LARGEST_INPUT = 1 << 20  # bytes; more than any text that could be sent

_SILENCES = {"timed out": "It timed out.", "quieted": "It was dismissed."}


class Ending(NamedTuple):
    """How `ask` ended, in the fields of its JSON."""

    outcome: str
    approved: bool = False
    choice: str | None = None
    reason: str = ""
    trouble: str = ""
    tag: str | None = None

    @property
    def status(self) -> int:
        if self.outcome != "answered":
            return FAILED
        return YES if self.approved or self.choice is not None else NO


def _read_text(ctx: click.Context, param: click.Parameter, text: str) -> str:
    # A program's colours would be spelled out.
    return click.unstyle(_standard_input() if text == "-" else text).strip()


def _standard_input() -> str:
    try:
        with _ending_on_signals():
            data = sys.stdin.buffer.read(LARGEST_INPUT + 1) if sys.stdin else b""
    except OSError as error:
        raise click.BadParameter(f"standard input cannot be read: {error.strerror}") from None
    if len(data) > LARGEST_INPUT:
        raise click.BadParameter("standard input is over 1 MB; pipe it through `tail`")
    if b"\0" in data:
        raise click.BadParameter("standard input is not UTF-8 text")
    return data.decode("utf-8-sig", "replace")


def _read_wait(text: str) -> Any:
    try:
        return all_keys()["wait"].reader(text)
    except ValueError as error:
        raise ValueError(f"it must be seconds, as {error}") from None


_text_argument = click.argument("text", callback=_read_text)
_project_option = click.option(
    "--project", metavar="NAME", help="Who it is from. The default is this folder's name."
)


@click.command()
@_text_argument
@click.option("--option", "options", multiple=True, metavar="LABEL", help="Repeat for each choice.")
@click.option("--wait", type=_read_wait, metavar="SECONDS", help="How long to wait once sent.")
@_project_option
@json_option
def ask(
    text: str, options: tuple[str, ...], wait: float | None, project: str | None, as_json: bool
) -> None:
    """Ask a question on the phone, and exit with the answer.

    Exits 0 for yes, 1 for no, printing any reason, and 3 for no answer. With --option, 0 prints
    the choice, and 1 means that all were turned down. If TEXT is -, standard input is read.
    """
    if len(options) == 1:
        raise click.UsageError("give --option twice or more, or leave it out for a yes or no")
    with _ending_on_signals():
        try:
            ending = _ending_of(_ask(text, options, wait, project))
        except click.UsageError:
            raise
        except Exception as error:  # which would exit with 1, and pass for a no
            ending = Ending("error", trouble=_cause(error))
        try:
            _print(ending, as_json, has_options=bool(options))
        except (OSError, UnicodeError) as error:
            with suppress(OSError):
                sys.stdout.close()  # or Python would try again as it exits, and change the status
            _fail(f"The answer could not be printed: {error}")
    sys.exit(ending.status)


@click.command()
@_text_argument
@_project_option
def notify(text: str, project: str | None) -> None:
    """Send the phone a message that takes no answer.

    Exits 0 once the channel has accepted it, and otherwise 3. If TEXT is -, standard input is read.
    """
    from relay_fsm.library import notifying

    with _ending_on_signals():
        try:
            notifying.notify(text, project=project)
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        except Exception as error:
            _fail(_cause(error))


def _ask(text: str, options: tuple[str, ...], wait: float | None, project: str | None) -> "Result":
    from relay_fsm.library import asking, requests

    try:
        requests.check_text("text", text, requests.LONGEST_QUESTION)
        request = requests.Question(text, options) if options else text
        return asking.ask(request, wait=wait, project=project)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _ending_of(result: "Result") -> Ending:
    ending = Ending(
        result.outcome, result.approved, None, result.reason, result.trouble, result.tag
    )
    match result.answers:
        case [[label]]:
            return ending._replace(choice=label)
        case [str(own_words)]:
            return ending._replace(reason=own_words)
    return ending


def _print(ending: Ending, as_json: bool, has_options: bool) -> None:
    if ending.status == FAILED:
        cause = ending.trouble or _SILENCES.get(ending.outcome, ending.outcome)
        click.echo(f"No answer: {cause}", err=True)
    if as_json:
        click.echo(json.dumps(ending._asdict()))
    elif ending.choice is not None:
        click.echo(ending.choice, color=True)  # or click would take styles out of it
    elif ending.reason:
        from relay_fsm.core.display.masking import Masks
        from relay_fsm.core.display.safety import prose

        # Beside options, a script takes whatever is on standard output for the choice.
        click.echo(prose(ending.reason, Masks(lifted=True)), err=has_options)


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _fail(cause: str) -> NoReturn:
    with suppress(OSError):
        click.echo(cause, err=True)
    sys.exit(FAILED)


@contextmanager
def _ending_on_signals() -> Iterator[None]:
    """Unwind, which ends the prompt. Then die of Ctrl-C, or a calling shell would carry on."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        sys.exit(128 + signal.SIGINT)  # a container's first process outlives that
