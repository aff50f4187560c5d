"""`connect` and `disconnect`, for the agents that need an entry in their settings."""

import click

from relay_fsm.cli import configured_home
from relay_fsm.cli.setup.connection import connections
from relay_fsm.home import Home

_CONNECTIONS = {connection.name: connection for connection in connections()}

_agent = click.argument("agent", type=click.Choice(list(_CONNECTIONS), case_sensitive=False))


@click.command()
@_agent
def connect(agent: str) -> None:
    """Answer another coding agent from the same chat. Safe to run again."""
    connection = _CONNECTIONS[agent]
    connection.require()
    click.echo(connection.connect(configured_home()))
    if not connection.is_found():
        click.echo(f"`{agent}` is not on PATH. This takes effect once it is installed.")


@click.command()
@_agent
def disconnect(agent: str) -> None:
    """Undo `connect`, and leave the agent's other settings as they are."""
    connection, home = _CONNECTIONS[agent], Home.find()
    if connection.is_connected(home):
        click.echo(connection.disconnect(home))
    else:
        click.echo(f"{connection.title} is not connected.")
