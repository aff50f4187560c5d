"""`ui`."""

import os
import secrets
import shlex
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec

import click

from relay_fsm.cli import configured_home
from relay_fsm.journal.store import open_journal

WITHOUT_EXTRA = """the dashboard needs Datasette, which comes with the `ui` extra.
Install relay-fsm again with it, or add it to this copy with one of:

  uv pip install --python {python} 'datasette>=0.65.2,<1'
  {python} -m pip install 'datasette>=0.65.2,<1'"""


@click.command()
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="[default: any free one]")
@click.option("--open", "opens", is_flag=True, help="Open the link in your browser.")
def ui(port: int, opens: bool) -> None:
    """Serve the dashboard to this computer only, until Ctrl-C."""
    if find_spec("datasette") is None:
        raise click.ClickException(WITHOUT_EXTRA.format(python=shlex.quote(sys.executable)))
    home = configured_home()
    with open_journal(home):
        pass  # created or migrated here, since the dashboard's own connections only read
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise click.ClickException(
            f"port {port}: {reason}; leave out --port for a free one"
        ) from None

    with listener, suppress(KeyboardInterrupt):
        # The socket is listening, so a browser can be on its way while Datasette loads.
        token = secrets.token_urlsafe(32)
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
        click.echo(link)
        click.echo("This link signs in one browser, once. Ctrl-C ends the dashboard.", err=True)
        if opens:
            click.launch(link)

        from relay_fsm.ui.server import serve

        serve(home, listener, token)
