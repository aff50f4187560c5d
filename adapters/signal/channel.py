"""The owner's Signal chat: a conversation with a bot number, Note to Self, or a group."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from relay_fsm.adapters.signal import envelopes, failures, letters
from relay_fsm.adapters.signal.backend import Backend, Connection, Recipient
from relay_fsm.adapters.signal.patience import Patience
from relay_fsm.adapters.signal.signal_cli import SignalCli
from relay_fsm.core.agents.actions import Action, Type, permit
from relay_fsm.core.agents.findings import Finding
from relay_fsm.core.chat import Chat, Message, Outgoing, Poll
from relay_fsm.core.circle import Circle
from relay_fsm.core.display.text import join
from relay_fsm.home import Home
from relay_fsm.ports import Channel, ChannelError, Link, News

MESSAGE_BYTES = 2000  # past this a phone folds the message, and hides its end


def open_signal(
    home: Home,
    *,
    owner: str,
    bot: str | None,
    program: str,
    port: int | None,
    api_url: str | None = None,
    group: str | None = None,
    circle: Circle | None = None,
    patience: Patience | None = None,
) -> Channel:
    """Nothing is read, started or reached until `listen`."""
    account, patience = bot or owner, patience or Patience()
    backend: Backend
    if api_url:
        from relay_fsm.adapters.signal.rest.backend import RestBackend  # websockets loads slowly

        backend = RestBackend(api_url, account, patience)
    else:
        backend = SignalCli(home, account, program, port, patience)
    return SignalChannel(backend, account=account, owner=owner, group=group, circle=circle)


class SignalChannel:
    def __init__(
        self,
        backend: Backend,
        *,
        account: str,
        owner: str,
        group: str | None = None,
        circle: Circle | None = None,
    ) -> None:
        self.directory = self
        self.circle = circle or Circle(owner, relay_group=group)
        self._uuids: dict[str, str] = {}  # of the allowed contacts
        self._mark = envelopes.RELAY_MARK if group and account == owner else ""
        self.chat = Chat(
            limit=MESSAGE_BYTES - len(self._mark.encode()),
            holds_notes=account == owner and not group,
        )
        self._backend = backend
        self._account = account
        self._owner = Recipient(owner, group)
        self._parties: envelopes.Parties | None = None
        self._lock = threading.Lock()
        self._listening: Connection | None = None  # until it fails or we hang up
        self._connected: Connection | None = None  # the latest that got as far as CONNECTED
        self._closed = False

    def listen(self) -> Iterator[News]:
        with self._lock:
            if self._closed:
                return
            connection = self._listening = self._backend.connection()
        try:
            yield from self._news(connection)
        except ChannelError:
            if self._listening is connection:  # otherwise our own hanging up caused it
                raise
        finally:
            connection.close()

    def send(self, item: Outgoing) -> str:
        if isinstance(item, Message):
            item = replace(item, text=join(item.text, self._mark))
        return str(self._connection().send(item, self._owner))

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        if isinstance(item, Poll) and ref.isdigit():  # else another channel sent it
            self._connection().close_poll(int(ref), self._owner)

    def perform(self, action: Action) -> Finding:
        permit(action, self.circle)
        if isinstance(action, Type) and self.circle.is_relay_chat(action.to):
            if self.chat.holds_notes:
                return None  # nobody types in Note to Self
            action = replace(action, to=self._owner.group or self._owner.number)
        return self._connection().perform(action)

    def hang_up(self) -> None:
        with self._lock:
            connection, self._listening = self._listening, None
        if connection:
            connection.close()

    def close(self) -> None:
        self._closed = True
        self.hang_up()
        self._backend.close()

    def _news(self, connection: Connection) -> Iterator[News]:
        self._backend.check()
        yield Link.CONNECTING
        connection.open()
        # Looked up once: the server limits lookups, and a number can change hands.
        owner = self._owner
        parties = self._parties = self._parties or envelopes.Parties(
            self._account, owner.number, connection.find_uuid(owner.number), owner.group
        )
        connection.subscribe()
        self._connected = connection
        yield Link.CONNECTED
        threading.Thread(target=self._look_up_contacts, args=(connection,), daemon=True).start()
        for event in connection.events():
            if event.body is None:
                yield envelopes.UNREADABLE
            elif news := envelopes.read(event.body, parties, event.arrived):
                yield news
            elif letter := letters.read(
                event.body, parties, self.circle, self._uuids, event.arrived
            ):
                yield letter

    def _look_up_contacts(self, connection: Connection) -> None:
        """Beside the listening, since no prompt should wait for a hundred lookups."""
        for number in self.circle.contacts:
            with suppress(ChannelError):
                if number not in self._uuids:
                    self._uuids = {**self._uuids, number: connection.find_uuid(number)}

    def _connection(self) -> Connection:
        if self._connected is None:
            raise failures.not_connected()
        return self._connected
