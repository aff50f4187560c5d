"""OpenCode's part in `connect`, `setup` and `doctor`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from relay_fsm.adapters.clients.interpreter import lasting_python
from relay_fsm.cli.setup.connection import Connection
from relay_fsm.home import Home
from . import NAME, TITLE, plugin

TESTED = "1.19.5"

_AGAIN = f"Run `relay-fsm connect {NAME}`."
_ADVICE = """\
It takes effect when OpenCode next starts. Be online then: with any plugin, it installs a package.
OpenCode asks before a command or an edit only if "permission" in its opencode.json says "ask"."""


class PluginConnection(Connection):
    def __init__(self) -> None:
        super().__init__(NAME, TITLE, TESTED)

    def is_connected(self, home: Home) -> bool:
        with _explained("read"):
            return plugin.is_ours()

    def connect(self, home: Home) -> str:
        if os.path.lexists(plugin.path()) and not self.is_connected(home):
            raise click.ClickException(f"{plugin.path()} is not the relay's own. Rename it first.")
        with _explained("written"):
            plugin.write(plugin.Target(lasting_python(), str(home.root)))
        return f"Connected OpenCode, through {plugin.path()}.\n{_ADVICE}"

    def disconnect(self, home: Home) -> str:
        with _explained("removed"):
            plugin.path().unlink()
        return (
            f"Removed {plugin.path()}. An OpenCode that is running stays connected until it quits."
        )

    def fault(self, home: Home) -> str:
        if (target := plugin.target()) is None:
            return f"Its plugin is damaged. {_AGAIN}"
        if not os.access(target.python, os.X_OK):
            return f"Its plugin's Python is gone. {_AGAIN}"
        if target.home != str(home.root):
            return f"Its plugin is for the relay in {target.home}. {_AGAIN}"
        return ""


@contextmanager
def _explained(done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise click.ClickException(f"{plugin.path()} cannot be {done}: {error.strerror}.") from None
