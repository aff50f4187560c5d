"""What the library's calls share: finding the relay, naming the caller, and use from asyncio."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from relay_fsm.adapters import system
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from relay_fsm.library.requests import check_name

T = TypeVar("T")

Folder = str | os.PathLike[str]

REPORTING_TIME = 2.0


def home_at(folder: Folder | None) -> Home:
    return Home.find() if folder is None else Home(Path(folder).expanduser().absolute())


def project_named(project: str | None) -> str:
    if project is None:
        return os.fsencode(Path.cwd().name).decode(errors="replace") or "A program"
    check_name("project", project)
    return project


def watching(cancel: threading.Event | None) -> Callable[[], bool]:
    if not isinstance(cancel, threading.Event | None):
        raise TypeError("cancel must be a threading.Event")
    return (cancel or threading.Event()).is_set


def trouble_at(home: Home) -> str:
    """The desk records a failure a moment before it reports why."""
    desk = DeskProcess(home)
    return system.wait_for(desk.trouble, REPORTING_TIME) or "Run `relay-fsm doctor`."


async def in_thread(call: Callable[..., T]) -> T:
    """Await a blocking call, whose `cancel` is set if the task is cancelled."""
    # Slow, and a program that gets here has them already.
    import asyncio
    from concurrent.futures import Future

    cancel = threading.Event()
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call(cancel=cancel))
        except BaseException as error:
            outcome.set_exception(error)

    # Not the loop's executor, whose few workers would be held for minutes, and joined at exit.
    threading.Thread(target=work, name="relay-fsm", daemon=True).start()
    ended = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(ended)
    except asyncio.CancelledError:
        cancel.set()
        # So that nothing can be approved once the caller moves on.
        await asyncio.gather(asyncio.shield(ended), return_exceptions=True)
        raise
