"""The `relay-fsm` command."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import click

from relay_fsm import __version__, registry
from relay_fsm.registry import Commands

INTERRUPTED = 130  # click would exit with 1, which from `ask` means no

EVERYDAY: Commands = {
    "setup": (".setup.command", "Connect your phone and try a prompt."),
    "connect": (".connect", "Answer another coding agent from the same chat."),
    "disconnect": (".connect", "Undo `connect`, and leave the agent's other settings as they are."),
    "doctor": (".doctor.command", "Check that everything works, and say what to do if not."),
    "status": (
        ".status",
        "Show the connection, whether away is on, each session, and what waits or was not sent.",
    ),
    "away": (".away", "Send every prompt to the phone, until `back` or a typed prompt."),
    "back": (".away", "Send prompts to the phone only while the computer is idle."),
    "log": (".history", "List how prompts ended, sent or not, and what failed."),
    "show": (".history", "Show a prompt, and why it did or did not reach the phone."),
    "ui": (".ui", "Serve the dashboard to this computer only, until Ctrl-C."),
}
FOR_SCRIPTS: Commands = {
    "ask": (".shell", "Ask a question on the phone, and exit with the answer."),
    "notify": (".shell", "Send the phone a message that takes no answer."),
}
MAINTENANCE: Commands = {
    "sql": (".sql", "Run a read-only SQL query on the history."),
    "erase": (".maintenance", "Erase the stored text of ended prompts, and of other messages."),
    "rebuild": (".maintenance", "Work out the history's tables again from its events."),
    "desk": (".maintenance", 'Run the background process (the "desk") in this terminal.'),
    "stop": (".maintenance", "Stop the background process, and any program that it runs."),
}


def _sections() -> dict[str, Commands]:
    built_in = _offered_by([*registry.channels().values(), *registry.clients()])
    return {
        "Everyday commands": {**EVERYDAY, **built_in},
        "For scripts": FOR_SCRIPTS,
        "Optional features": _offered_by(registry.features()),
        "Maintenance": MAINTENANCE,
    }


def _offered_by(specs: Iterable[registry.Spec]) -> Commands:
    return {name: listing for spec in specs for name, listing in spec.commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for commands in _sections().values() for name in commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for commands in _sections().values():
            if cmd_name in commands:
                module, _ = commands[cmd_name]
                command: click.Command = getattr(import_module(module, __package__), cmd_name)
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _sections().items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke(ctx)
        except KeyboardInterrupt:
            if ctx.invoked_subcommand in (None, *FOR_SCRIPTS):  # None while it loads
                ctx.exit(INTERRUPTED)
            raise

    def _invoke(self, ctx: click.Context) -> Any:
        # Here, since `--help` and `--version` never get this far.
        from relay_fsm.config import ConfigError
        from relay_fsm.home import HomeError
        from relay_fsm.journal.database import JournalError

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (ConfigError, HomeError, JournalError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="relay-fsm")
def main() -> None:
    """Answer your coding agent's prompts from your phone. Start with `setup`, or try `demo`."""
    from relay_fsm.adapters import system  # which `--help` and `--version` do without

    system.prepare_command()
