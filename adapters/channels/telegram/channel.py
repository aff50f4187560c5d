"""The owner's Telegram chat: with a bot, or in a group that has the bot in it."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from relay_fsm import registry
from relay_fsm.adapters import fetching
from relay_fsm.adapters.wire import at, number_at
from relay_fsm.core.chat import LARGEST_FILE, Chat, File, Message, Outgoing, Poll, Reply
from relay_fsm.home import Home
from relay_fsm.ports import Channel, ChannelError, ForeignMessage, Link, News, Unreadable
from . import TelegramConfig, outgoing, updates
from .api import CALL_TIME, CONFLICT, BotApi, unexpected
from .background import BackgroundCalls
from .buttons import Boards, Buttons
from .clock import Clock
from .updates import Parties, Press

LONG_POLL = 25  # seconds; with a call's own time, a dead connection shows within a minute
CONTESTED_TIME = 600  # how long after a conflict another relay is taken to share the bot

Batch = list[tuple[int, object]]


def open_telegram(home: Home, config: TelegramConfig, call_time: float = CALL_TIME) -> Channel:
    """Nothing is reached until `listen` or `send`."""
    token, chat = config.bot_token, config.chat_id
    parties = Parties(int(token.partition(":")[0]), chat, config.user_id or chat)
    boards = Boards(home.run / "telegram.json")
    return TelegramChannel(partial(BotApi, token, config.api_url, call_time), parties, boards)


class TelegramChannel:
    def __init__(
        self, connect: Callable[[Clock], BotApi], parties: Parties, boards: Boards
    ) -> None:
        self.chat = Chat(
            limit=2 * outgoing.MESSAGE_UNITS,
            encoding="utf-16-le",
            can_amend=True,
            hears_all=parties.chat > 0,  # in a group, a bot never hears what other bots say
            takes_files=True,
        )
        self._clock = Clock()
        self._connect = partial(connect, self._clock)
        self._parties = parties
        self._boards = boards
        self._api = self._connect()  # for all but listening, so that sends outlast a hang-up
        self._background = BackgroundCalls()
        self._buttons = Buttons(self._api, parties, boards, self._background)
        self._has_menu = False
        self._lock = threading.Lock()
        self._listening: BotApi | None = None  # until we hang up
        self._closed = False
        self._attached: Message | None = None  # its file has gone, and its text has not
        self._contested_until = 0.0
        self._topic: int | None = None  # in a forum, where the owner last wrote

    def listen(self) -> Iterator[News]:
        with self._lock:
            if self._closed:
                return
            api = self._listening = self._connect()
        try:
            yield from self._news(api)
        except ChannelError as error:
            if self._listening is not api:
                return  # our own hanging up caused it
            if error.name == CONFLICT:
                self._contested_until = time.monotonic() + CONTESTED_TIME
                yield Unreadable(str(error))  # which outlasts the next poll that works
            raise

    def send(self, item: Outgoing) -> str:
        chat = self._parties.chat
        params, keys = outgoing.content(item), outgoing.keys_for(item)
        if keys:
            params["reply_markup"] = outgoing.markup(keys)
        if isinstance(item, Poll) or item.quiet:
            params["disable_notification"] = True
        if isinstance(item, Message) and item.attachment and item != self._attached:
            # First, so that there is no answering without it.
            self._in_topic(partial(self._api.send_file, chat, "full.txt", item.attachment))
            self._attached = item
        send = partial(self._api.call, "sendMessage", chat_id=chat, **params)
        sent = self._quoting(item.quotes if isinstance(item, Message) else None, send)
        if (message_id := number_at(sent, "message_id")) is None:
            raise unexpected()
        if item == self._attached:
            self._attached = None
        ref = self._parties.ref(message_id)
        self._boards.open(ref, keys)
        return ref

    def amend(self, ref: str, message: Message) -> str:
        self._buttons.amend(ref, message)
        return ref

    def fetch(self, file: File) -> bytes:
        if file.size > LARGEST_FILE:
            raise fetching.too_large()
        return self._api.download(file.id)

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        self._buttons.retire(ref, item, outcome)

    def hang_up(self) -> None:
        with self._lock:
            api, self._listening = self._listening, None
        if api:
            api.close()

    def close(self) -> None:
        self._closed = True
        self.hang_up()
        self._background.close()
        self._api.close()

    def _quoting(self, ref: str | None, send: Callable[..., object]) -> object:
        """If Telegram refuses the quote, the message goes without it."""
        if ref and (message_id := self._parties.message_id(ref)):
            quote = {"message_id": message_id, "allow_sending_without_reply": True}
            where = {"message_thread_id": self._topic} if self._topic else {}
            try:
                return send(reply_parameters=quote, **where)
            except ChannelError as error:
                if not error.final:
                    raise
        return self._in_topic(send)

    def _in_topic(self, send: Callable[..., object]) -> object:
        if self._topic is not None:
            try:
                return send(message_thread_id=self._topic)
            except ChannelError as error:
                if not error.final:
                    raise
                self._topic = None  # it may have been closed or deleted
        return send()

    def _news(self, api: BotApi) -> Iterator[News]:
        yield Link.CONNECTING
        parties = replace(self._parties, bot_name=api.username())
        batch = api.updates(after=None, wait=0)
        if not self._has_menu:
            self._background.start(self._fill_menu)
        yield Link.CONNECTED
        while True:
            batch = _with_last_piece(batch, api, parties)
            arrived = time.time()
            dates = {update_id: updates.date_of(update) for update_id, update in batch}
            albums = {update_id: updates.album_of(update) for update_id, update in batch}
            for update_id, item in updates.joined(self._read(batch, parties, arrived), albums):
                queued = self._clock.since(dates[update_id] or api.polled_at)
                if isinstance(item, Reply):
                    yield from self._typed(replace(item, queued=queued))
                    continue
                if pressed := self._buttons.read(item, update_id, arrived):
                    yield replace(pressed, queued=queued)
                self._buttons.acknowledge(item)
            # The desk has committed them all, so Telegram may forget them. An old id is never
            # sent again: after a quiet week, ids start anywhere.
            batch = api.updates(after=batch[-1][0] if batch else None, wait=LONG_POLL)

    def _fill_menu(self) -> None:
        commands = registry.chat_commands(registry.features())
        self._api.set_menu(self._parties.chat, self._parties.owner, commands)
        self._has_menu = True

    def _read(self, batch: Batch, parties: Parties, now: float) -> list[tuple[int, Reply | Press]]:
        items = []
        for update_id, update in batch:
            if item := updates.read(update, parties, now):
                items.append((update_id, item))
                if at(update, "message"):
                    self._topic = updates.topic_of(update)
        return items

    def _typed(self, reply: Reply) -> Iterator[News]:
        is_shared = not self.chat.hears_all or time.monotonic() < self._contested_until
        if is_shared and reply.about is None:
            # Another bot, or another relay with this one, may have spoken last.
            yield ForeignMessage(reply.key)
        yield reply


def _with_last_piece(batch: Batch, api: BotApi, parties: Parties) -> Batch:
    """Wait for the rest of an album or of a split message, confirming nothing."""
    count = 0
    while len(batch) > count:
        read = ((update, updates.read(update, parties, time.time())) for _, update in batch)
        open_ended = [updates.album_of(x) or updates.may_go_on(item) for x, item in read if item]
        if not (open_ended and open_ended[-1]):
            break
        time.sleep(updates.SPLIT_TIME)
        count, batch = len(batch), api.updates(after=None, wait=0)
    return batch
