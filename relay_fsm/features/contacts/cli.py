"""`mcp`."""

import click


@click.command()
def mcp() -> None:
    """Let an agent message your allowed Signal contacts, as an MCP server."""
    from .tools import server  # too slow for `--help`

    server.run()
