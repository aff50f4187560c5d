"""The process that the plugin starts, with OpenCode's own arguments. It lasts as long as stdin."""

import os
import sys

from relay_fsm.home import Home

_SCRIPTED = {"run", "github"}  # these commands answer requests themselves


def main(arguments: list[str]) -> None:
    home = Home.find()
    if _SCRIPTED.intersection(arguments) or not home.config.exists():
        return
    from . import plugin
    from .link import Link
    from .sessions import Sessions

    link = Link(sys.stdin.buffer, sys.stdout.buffer)
    sessions = Sessions(home, link)
    with sessions.attendant as attendant:
        with attendant.guarded("plugin"):
            plugin.keep_current()
        for event in link.events():
            with attendant.guarded(event.type):
                sessions.follow(event)


main(sys.argv[1:])
os._exit(0)  # an orderly shutdown would wait for the thread that reads stdin
