"""Serving the dashboard."""

# mypy: disable-error-code="import-untyped"

import socket

import uvicorn
from datasette.plugins import DEFAULT_PLUGINS, pm

from relay_fsm.home import Home
from relay_fsm.ui import display
from relay_fsm.ui.explorer import explorer
from relay_fsm.ui.gate import Gate
from relay_fsm.ui.pages import Pages


def serve(home: Home, listener: socket.socket, token: str) -> None:
    """Serve on a socket that is listening already. The token signs in one browser."""
    # A Datasette plugin that happens to be installed could write, or load from the network.
    for name, plugin in pm.list_name_plugin():
        if name not in DEFAULT_PLUGINS:
            pm.unregister(plugin)
    # With rich, Datasette would print every local variable for each error, even a mistyped query.
    pm.get_plugin("datasette.handle_exception").rich = None
    datasette = explorer(home)
    datasette.jinja_env.filters |= display.FILTERS
    pm.register(display)
    pm.register(Pages(home, datasette))
    gate = Gate(datasette, listener.getsockname()[1], token)
    config = uvicorn.Config(
        gate,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_level="warning",  # an access log would hold the token
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])
