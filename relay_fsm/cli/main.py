"""The `relay-fsm` command."""

import os
from typing import Any

import click

from relay_fsm import __version__
from relay_fsm.cli import demo, desk, journal, status
from relay_fsm.config import ConfigError
from relay_fsm.home import HomeError
from relay_fsm.journal.database import JournalError


class _Commands(click.Group):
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
    """Answer Claude Code's prompts from your phone."""
    os.umask(0o077)


for command in (
    demo.demo,
    desk.desk,
    desk.stop,
    status.status,
    status.away,
    status.back,
    journal.erase,
    journal.rebuild,
):
    main.add_command(command)
