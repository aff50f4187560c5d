"""Codex's attendant. It lives as long as the server does, and holds a lock from the hook."""

import os
import time
from contextlib import closing

from relay_fsm.adapters import system
from relay_fsm.home import Home
from .folder import CodexFolder
from .follower import Follower
from .server import Server, connect

RESTART_TIME = 3.0  # for a server that has gone to be replaced, as when it updates itself
START_TIME = 5.0  # the turn that ran the hook began no longer ago than this


def main() -> None:
    home, codex, installed = Home.find(), CodexFolder(), _installed()

    def is_wanted() -> bool:
        """After an upgrade, the next prompt starts the new version in its place."""
        return home.config.exists() and codex.has_our_hook() and _installed() == installed

    def reach() -> Server | None:
        return system.wait_for(lambda: connect(codex.socket), RESTART_TIME, every=0.1)

    since = time.time() - START_TIME
    while is_wanted() and (server := reach()):
        with closing(server):
            if not Follower(home, server, since).run(is_wanted):
                return
        since = int(time.time())  # the server dates a turn in whole seconds


def _installed() -> float:
    return os.path.getmtime(__file__)


main()
