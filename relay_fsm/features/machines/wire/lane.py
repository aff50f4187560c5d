"""The way to one peer and back, through the stream that the two share."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from logging import Logger

import nats.errors
from nacl.public import Box
from nats.js import JetStreamContext, api
from nats.js.errors import APIError

from . import subjects
from .pieces import PIECE, Assembly, Direction, Unreadable, seal

FAILURES = (nats.errors.Error, OSError)  # a timeout is one too

KEEPING_TIME = 15.0  # for which the broker keeps a piece
MOST_STORED = 16  # pieces in each direction, after which the sender has to wait
STORING_TIME = 5.0  # and for this long
PULLING_TIME = 10.0
MOST_WAITING = 8  # messages for the desk to take, and from the desk to be stored

# What the hub takes from one machine. A machine that has been quiet may get BURST seconds ahead.
PIECES_A_SECOND = 50
BYTES_A_SECOND = 8 * 1024 * 1024
BURST = 4.0


class Lane:
    """`put`, `take` and `is_free` are for the desk's thread, and the rest for the wire's."""

    def __init__(
        self,
        peer: str,
        machine_id: str,
        box: Box,
        outward: Direction,
        wake: Callable[[], None],
        log: Logger,
    ) -> None:
        self.peer, self.machine_id = peer, machine_id
        self.is_open = False
        self.failure: Exception | None = None  # why it does not open
        self.stirred = asyncio.Event()  # to be set after `put`
        self.emptied = asyncio.Event()  # and after `take`
        self._box, self._outward, self._inward = box, outward, outward.opposite
        self._is_hubs = outward is Direction.DOWN
        self._stream = subjects.stream(machine_id)
        self._wake, self._log = wake, log
        self._assembly = Assembly(box, self._inward)
        self._outbox: deque[bytes] = deque()
        self._inbox: deque[bytes] = deque()
        self._is_awaited = False
        self._paid_until = 0.0
        self._said: set[str] = set()

    @property
    def is_sending(self) -> bool:
        return self.is_open and bool(self._outbox)

    def is_free(self) -> bool:
        self._is_awaited = True  # first, or it could come free unannounced
        if is_free := self.is_open and not self._outbox:
            self._is_awaited = False
        return is_free

    def put(self, message: bytes) -> None:
        if len(message) > self._outward.largest:
            self._say_once(f"a message to {self.peer} was dropped: it is too large")
        elif self.is_open and len(self._outbox) < MOST_WAITING:
            self._outbox.append(message)

    def take(self) -> list[bytes]:
        return [self._inbox.popleft() for _ in range(len(self._inbox))]

    async def keep_sending(self, js: JetStreamContext) -> None:
        self._outbox.clear()
        while True:
            await self.stirred.wait()
            self.stirred.clear()
            while self._outbox:
                with suppress(*FAILURES):
                    for piece in seal(self._box, self._outward, self._outbox[0]):
                        await self._store(js, piece)
                self._outbox.popleft()
            if self._is_awaited:
                self._is_awaited = False
                self._wake()

    async def keep_receiving(self, js: JetStreamContext) -> None:
        consumer = await js.pull_subscribe_bind(self._inward, self._stream)
        try:
            while True:
                try:
                    await self._open(js)
                    await self._pull(consumer)
                except FAILURES as error:
                    self.is_open, self.failure = False, error
                    await asyncio.sleep(0.25)
        finally:
            self.is_open, self.failure = False, None

    async def _open(self, js: JetStreamContext) -> None:
        if self._is_hubs:
            await self._create(js)
        else:
            await js.consumer_info(self._stream, self._inward)
        self.failure = None
        if not self.is_open:
            self.is_open = True
            self._wake()

    async def _create(self, js: JetStreamContext) -> None:
        """Unless it is there. It is in memory, since nothing in it is worth a restart."""
        try:
            await js.add_stream(
                name=self._stream,
                subjects=[subjects.subject(self.machine_id, way) for way in Direction],
                retention=api.RetentionPolicy.WORK_QUEUE,
                storage=api.StorageType.MEMORY,
                max_age=KEEPING_TIME,
                duplicate_window=KEEPING_TIME,
                max_msg_size=PIECE + 1024,
                max_msgs_per_subject=MOST_STORED,
                discard=api.DiscardPolicy.NEW,
                discard_new_per_subject=True,
            )
        except APIError as error:
            if error.err_code != 10058:  # it is there, and an admin has changed it
                raise
        for way in Direction:
            await js.add_consumer(
                self._stream,
                durable_name=way,
                filter_subject=subjects.subject(self.machine_id, way),
                max_ack_pending=1,  # so that one that is delivered again keeps its place
                ack_wait=2,
            )

    async def _pull(self, consumer: JetStreamContext.PullSubscription) -> None:
        """Until nothing comes for a while, which may be because the stream has gone."""
        while True:
            await self._wait_for_room()
            try:
                [delivery] = await consumer.fetch(1, PULLING_TIME)
            except TimeoutError:
                return
            await delivery.ack()
            try:
                if (message := self._assembly.add(delivery.data)) is not None:
                    self._inbox.append(message)
                    self._wake()
            except Unreadable as why:
                self._say_once(f"a message from {self.peer} was dropped: {why}")
            if self._is_hubs:
                await self._charge(len(delivery.data))

    async def _wait_for_room(self) -> None:
        while len(waiting := self._inbox.copy()) >= MOST_WAITING or sum(map(len, waiting)) > PIECE:
            await self.emptied.wait()
            self.emptied.clear()

    async def _charge(self, size: int) -> None:
        now = time.monotonic()
        cost = max(1 / PIECES_A_SECOND, size / BYTES_A_SECOND)
        self._paid_until = max(self._paid_until, now - BURST) + cost
        if self._paid_until > now:
            self._say_once(f"{self.peer} sends too much, and is being slowed down")
            await asyncio.sleep(self._paid_until - now)

    async def _store(self, js: JetStreamContext, piece: bytes) -> None:
        subject = subjects.subject(self.machine_id, self._outward)
        headers = {"Nats-Msg-Id": os.urandom(12).hex()}
        deadline, pause = time.monotonic() + STORING_TIME, 0.005
        while True:
            try:
                await js.publish(subject, piece, headers=headers)
            except FAILURES:
                if time.monotonic() + pause > deadline:
                    raise
                await asyncio.sleep(pause)
                pause = min(2 * pause, 1)
            else:
                return

    def _say_once(self, words: str) -> None:
        if words not in self._said:
            self._said.add(words)
            self._log.warning("%s", words)
