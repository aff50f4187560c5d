"""A connection to the broker that is kept up on a thread of its own, with a lane for each peer."""

import asyncio
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from logging import Logger
from typing import Any
from urllib.parse import unquote, urlsplit

from nats.aio.client import Client
from nats.js import JetStreamContext

from relay_fsm.features.machines.config import without_login
from . import subjects
from .keys import Keys
from .lane import FAILURES, Lane
from .troubles import is_refusal

ROUND = 0.5  # between looks at the lanes, unless something stirs
LONGEST_PAUSE = 0.75  # between tries to connect
PING_EVERY = 2.0
ANSWERING_TIME = 4  # after which the broker is taken to be cut off
GRACE = 2.0  # a break that is mended sooner is no trouble
PARTING_TIME = 0.5  # for the last messages to be stored


class Connection:
    """A `Wire`, once a subclass says who its peers are and where the broker is."""

    def __init__(self, wake: Callable[[], None], log: Logger) -> None:
        self.trouble = ""
        self._wake, self._log = wake, log
        self._failing_since: float | None = None
        self._has_worked = False
        self._pause = 0.0
        self._stirred = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(self._note_fault)
        self._is_closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="wire", daemon=True)
        self._thread.start()

    def lanes(self) -> Mapping[str, Lane]:
        """Those that should be open now. Either thread may ask."""
        raise NotImplementedError

    def route(self) -> tuple[Sequence[str], Keys]:
        """Where to connect, and as whom. An `Obstacle` says why there is no use in trying."""
        raise NotImplementedError

    def explain(self, failure: Exception, is_connected: bool) -> str:
        raise NotImplementedError

    async def retire(self, js: JetStreamContext, lane: Lane) -> None:
        """Clear up after a peer that is no longer let in."""

    def recover(self, failure: Exception) -> None:
        """The connection has failed, or could not be made."""

    def release(self) -> None:
        """End whatever `route` has started."""

    @property
    def peers(self) -> Collection[str]:
        return self.lanes().keys()

    def is_free(self, peer: str) -> bool:
        lane = self.lanes().get(peer)
        return lane is not None and lane.is_free()

    def send(self, peer: str, message: bytes) -> None:
        if lane := self.lanes().get(peer):
            lane.put(message)
            self._set(lane.stirred)

    def receive(self) -> list[tuple[str, bytes]]:
        received = []
        for peer, lane in self.lanes().items():
            if messages := lane.take():
                received += [(peer, message) for message in messages]
                self._set(lane.emptied)
        return received

    def close(self) -> None:
        self._set(self._is_closing)
        self._thread.join()

    def stir(self) -> None:
        self._set(self._stirred)

    def _set(self, event: asyncio.Event) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(event.set)

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self._serve())
        finally:
            self._loop.close()
            self.release()

    async def _serve(self) -> None:
        connecting = asyncio.create_task(self._stay_connected())
        await self._is_closing.wait()
        deadline = time.monotonic() + PARTING_TIME
        while any(x.is_sending for x in self.lanes().values()) and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        await _end([connecting], patience=2 * PARTING_TIME)  # it has a connection to close
        await _end(asyncio.all_tasks() - {asyncio.current_task()})

    async def _stay_connected(self) -> None:
        """The library can reconnect too, but gives up on a refusal and sends what is stale."""
        while True:
            try:
                await self._connect_and_work()
            except Obstacle as obstacle:
                self._failing_since = None  # so that the failures it causes do not hide it
                self._report(str(obstacle))
            except Exception as failure:
                if not isinstance(failure, FAILURES):
                    self._log.exception("the wire failed")
                self._note(failure, is_connected=False)
                self.recover(failure)
            self._pause = min(1.5 * self._pause + 0.02, LONGEST_PAUSE)
            await asyncio.sleep(self._pause)

    async def _connect_and_work(self) -> None:
        urls, keys = route = self.route()
        client = Client()
        tasks: dict[Lane, list[asyncio.Task[None]]] = {}
        watch = None
        try:
            await log_in(client, urls, keys, on_close=self._stirred.set)
            js = client.jetstream(timeout=ANSWERING_TIME)
            watch = asyncio.create_task(_watch(client))
            watch.add_done_callback(lambda _: self._stirred.set())
            while client.is_connected and not watch.done() and self.route() == route:
                await self._tend(js, tasks)
                with suppress(TimeoutError):
                    async with asyncio.timeout(ROUND):
                        await self._stirred.wait()
                self._stirred.clear()
            if watch.done() or not client.is_connected:
                raise client.last_error or TimeoutError()
        finally:
            await _end([watch, *(task for pair in tasks.values() for task in pair)])
            with suppress(*FAILURES):
                await asyncio.wait_for(client.close(), PARTING_TIME)

    async def _tend(
        self, js: JetStreamContext, tasks: dict[Lane, list[asyncio.Task[None]]]
    ) -> None:
        """Run the lanes that should be running, and judge how they are doing."""
        lanes = set(self.lanes().values())
        for lane in tasks.keys() - lanes:
            await _end(tasks.pop(lane))
            await self.retire(js, lane)
        for task in (task for pair in tasks.values() for task in pair if task.done()):
            task.result()  # a lane never ends, unless it has failed
        for lane in lanes - tasks.keys():
            jobs = lane.keep_sending(js), lane.keep_receiving(js)
            tasks[lane] = [asyncio.create_task(job) for job in jobs]
        if any(lane.is_open for lane in lanes):
            self._failing_since, self._has_worked, self._pause = None, True, 0.0
            self._report("")
        elif failure := next((lane.failure for lane in lanes if lane.failure), None):
            self._note(failure, is_connected=True)

    def _note(self, failure: Exception, is_connected: bool) -> None:
        self._failing_since = self._failing_since or time.monotonic()
        is_turned_out = self._has_worked and is_refusal(failure)  # as against not let in yet
        if is_turned_out or time.monotonic() - self._failing_since >= GRACE:
            self._report(self.explain(failure, is_connected))

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._log.warning("machines: %s", trouble or "connected again")
            self._wake()

    def _note_fault(self, _: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if not isinstance(error := context.get("exception"), FAILURES):
            self._log.error("the wire failed", exc_info=error)


class Obstacle(Exception):
    """Its message says what it is, and what to do."""


async def log_in(
    client: Client, urls: Sequence[str], keys: Keys, on_close: Callable[[], None] = lambda: None
) -> None:
    failures: list[Exception] = []

    async def note(error: Exception) -> None:
        failures[:] = [error]

    async def closed() -> None:
        on_close()

    client._public_nkey = keys.login_key  # its own way to set this needs the `nkeys` package
    try:
        await client.connect(
            list(map(without_login, urls)),
            inbox_prefix=subjects.inbox(keys.id),
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            error_cb=note,
            closed_cb=closed,
            **_login(urls, keys),
        )
    except FAILURES as error:
        raise (failures or [error])[0] from None  # which says more than "no servers"


def _login(urls: Sequence[str], keys: Keys) -> dict[str, Any]:
    """By the keys, unless an address has a login. The library would not decode a %40 in that."""
    for url in map(urlsplit, urls):
        if url.username and url.password:
            return {"user": unquote(url.username), "password": unquote(url.password)}
        if url.username:
            return {"token": unquote(url.username)}
    return {"signature_cb": keys.sign}


async def _watch(client: Client) -> None:
    """Return once the broker has stopped answering."""
    with suppress(*FAILURES):
        while True:
            await asyncio.sleep(PING_EVERY)
            await client.flush(ANSWERING_TIME)


async def _end(tasks: Iterable[asyncio.Task[Any] | None], patience: float = 0.02) -> None:
    """The library swallows a cancellation that comes at the wrong moment, so they are repeated."""
    running = {task for task in tasks if task}
    while running:
        for task in running:
            task.cancel()
        _, running = await asyncio.wait(running, timeout=patience)
