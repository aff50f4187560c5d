"""`service install`, `service remove` and `service run`."""

import os
import signal
from pathlib import Path

import click

from relay_fsm.adapters import system
from relay_fsm.config import load
from relay_fsm.home import Home
from . import installation
from .keeper import Keeper
from .manager import ServiceError

STARTING_TIME = 20.0


@click.group()
def service() -> None:
    """Keep the background process running across logins.

    Without this, it does not run after a restart until a session starts it.
    """


@service.command()
def install() -> None:
    """Install and start the service, with this shell's PATH and proxy.

    Run it again to change those.
    """
    home = Home.find()
    if (manager := installation.manager_of(home)) is None:
        raise ServiceError("a service needs macOS, or Linux with systemd")
    manager.require()
    load(home, {})  # as its desk will, with none of this shell's overrides
    home.secure()
    installation.install(home, manager)
    if not system.wait_for(Keeper(home).is_running, STARTING_TIME):
        raise ServiceError(f"{manager.file} does not start; run `relay-fsm service run` to see why")
    click.echo(f"Installed and started {manager.file}.\n{manager.lifetime()}")


@service.command()
def remove() -> None:
    """Stop and remove the service. Sessions carry on."""
    home = Home.find()
    if (manager := installation.installed(home)) is None:
        click.echo(f"No service is installed for {home.root}.")
        return
    installation.remove(home, manager)
    if not system.wait_for(lambda: not Keeper(home).is_running(), 1):
        raise ServiceError(f"{manager.file} is removed, but the service still runs until a restart")
    click.echo(f"Removed {manager.file}. The next session or prompt starts the background process.")


@service.command()
@click.option("--home", "root", type=Path, hidden=True, help="In place of SIGNAL_CC_HOME.")
def run(root: Path | None) -> None:
    """Do the service's work in this terminal, or under a supervisor of your own."""
    home = Home(root) if root else Home.find()
    if root is None:
        load(home, {})  # so that a person is told what is wrong, where the service would wait
    elif record := installation.record_in(home):
        os.environ.update(record.variables)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Keeper(home).run()
