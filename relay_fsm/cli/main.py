"""The `relay-fsm` command."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import click

from relay_fsm import __version__, registry
from relay_fsm.config import ConfigError
from relay_fsm.home import HomeError
from relay_fsm.journal.database import JournalError

# Each command with its module, which is imported only when it runs.
EVERYDAY = {
    "setup": "setup.command",
    "doctor": "doctor.command",
    "status": "status",
    "away": "status",
    "back": "status",
    "log": "history",
    "show": "history",
    "ui": "ui",
}
MAINTENANCE = {"sql": "sql", **dict.fromkeys(("erase", "rebuild", "desk", "stop"), "maintenance")}


def _offered_by(specs: Iterable[registry.Spec]) -> dict[str, click.Command]:
    return {str(command.name): command for spec in specs for command in spec.commands()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*EVERYDAY, *_offered_by(registry.everything()), *MAINTENANCE]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if module := (EVERYDAY | MAINTENANCE).get(cmd_name):
            command: click.Command = getattr(import_module(f"relay_fsm.cli.{module}"), cmd_name)
            return command
        # Features first, since `mcp` should not wait for the demo's imports.
        offers = (_offered_by([spec]) for spec in (*registry.features(), *registry.everything()))
        return next((offered[cmd_name] for offered in offers if cmd_name in offered), None)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        optional = _offered_by(registry.features())
        everyday = [n for n in self.list_commands(ctx) if n not in {*optional, *MAINTENANCE}]
        sections = {
            "Everyday commands": everyday,
            "Optional features": list(optional),
            "Maintenance": list(MAINTENANCE),
        }
        for title, names in sections.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(str(c.name), c.get_short_help_str(200)) for c in commands])

    def invoke(self, ctx: click.Context) -> Any:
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
    os.umask(0o077)
