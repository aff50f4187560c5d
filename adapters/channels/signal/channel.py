"""The owner's Signal chat: a conversation with a bot number, Note to Self, or a group."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from relay_fsm.adapters import system
from relay_fsm.adapters.wire import at
from relay_fsm.core import last_line
from relay_fsm.core.chat import Chat, File, Message, Outgoing, Poll, Reply
from relay_fsm.core.display.text import Text, join
from relay_fsm.features.contacts import Allowlist
from relay_fsm.features.contacts.actions import Action, Finding, Type, permit
from relay_fsm.home import Home
from relay_fsm.ports import ChannelError, Link, News
from . import SEND_LOG_DAYS, SignalConfig, contacts, envelopes, failures, outgoing
from .account import folder_of
from .backend import Backend, Connection, Event, Recipient, Timeouts
from .downloads import Downloads
from .identities import Identities
from .revisions import Revision, Revisions
from .signal_cli import SignalCli

MESSAGE_BYTES = 2000  # past this a phone folds the message, and hides its end

INTRODUCTION = (
    "relay-fsm will send prompts to your group. Reply to this once, so that it knows which member "
    "you are."
)


def open_signal(
    home: Home,
    config: SignalConfig,
    identities: Identities | None = None,
    timeouts: Timeouts | None = None,
) -> "SignalChannel":
    """Nothing is written, started or reached until `listen`."""
    account, timeouts = config.bot or config.owner, timeouts or Timeouts()
    # Only a daemon on the socket is surely the relay's, and only a bot's hears no private chats.
    may_download = config.bot and system.HAS_UNIX_SOCKETS and not (config.api_url or config.port)
    downloads = Downloads(home, folder_of(account) if may_download else None)
    backend: Backend
    if config.api_url:
        # Late, since websockets loads slowly.
        from .rest_backend import RestBackend

        backend = RestBackend(config.api_url, account, timeouts)
    else:
        keeps_sent = config.keep_text_days >= SEND_LOG_DAYS
        backend = SignalCli(
            home, account, config.signal_cli, config.port, timeouts, keeps_sent, downloads
        )
    identities = identities or Identities(home, config.owner, config.allowed_contacts)
    return SignalChannel(backend, account, config.allowlist, identities, downloads)


class SignalChannel:
    def __init__(
        self,
        backend: Backend,
        account: str,
        allowlist: Allowlist,
        identities: Identities,
        downloads: Downloads,
    ) -> None:
        owner, group = allowlist.owner, allowlist.relay_group
        self.directory = self
        self.allowlist = allowlist
        self.identities = identities
        self._mark = envelopes.RELAY_MARK if group and account == owner else ""
        self.chat = Chat(
            limit=MESSAGE_BYTES - len(self._mark.encode()),
            holds_notes=account == owner and not group,
            encrypted=True,
            can_amend=account != owner,  # Android takes no edit of a note to self that rang
            takes_files=downloads.is_wanted,
        )
        self._downloads = downloads
        self._backend = backend
        self._account = account
        self._is_introduced = False
        self._revisions = Revisions()
        self._originals: dict[str | None, str] = {}  # by the refs of edits that `retire` made
        self._server_time = 0  # shows how long a reply was kept back inside signal-cli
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
        owner, connection = self._owner, self._connection()
        # A member who hides their number shows it only to those who have written to that number.
        if owner.group and not (self.identities.owner or self._is_introduced):
            connection.send(Message(Text(INTRODUCTION)), replace(owner, group=None))
            self._is_introduced = True
        timestamp, now = connection.send(item, owner), time.time()
        if self.chat.can_amend and isinstance(item, Message):
            self._revisions.keep(str(timestamp), Revision(timestamp, now), now)
        return str(timestamp)

    def amend(self, ref: str, message: Message) -> str:
        connection, now = self._connection(), time.time()
        if (latest := self._revisions.take(ref, now)) is None:
            raise failures.final("NotEditable")
        try:
            timestamp = connection.edit(latest.timestamp, message, self._owner)
        except ChannelError as error:
            if not error.unsure:  # otherwise the phone may know it by a timestamp that we do not
                self._revisions.keep(ref, latest, now)
            raise
        self._revisions.keep(ref, latest.followed_by(timestamp), now)
        return str(timestamp)

    def fetch(self, file: File) -> bytes:
        return self._downloads.read(file)

    def retire(self, ref: str, item: Outgoing, outcome: str) -> None:
        if isinstance(item, Poll):
            # The end of a bot's poll rings.
            if self._account == self.allowlist.owner and (timestamp := outgoing.timestamp_of(ref)):
                self._connection().close_poll(timestamp, self._owner)
        elif self.chat.can_amend:
            # With no room for the outcome, an earlier one must go all the same.
            ended = last_line.added(item, outcome, self.chat) or item
            self._originals[self.amend(ref, ended)] = ref

    def perform(self, action: Action) -> Finding:
        permit(action, self.allowlist)
        if isinstance(action, Type) and self.allowlist.is_relay_chat(action.to):
            if self.chat.holds_notes:
                return None  # nobody types in Note to Self
            action = replace(action, to=self._owner.group or self._owner.number)
        uuids = self.identities.uuids
        found = self._connection().perform(contacts.by_uuid(action, uuids))
        return contacts.by_number(found, uuids)

    def has_met_owner(self) -> bool:
        """Whether signal-cli knows their account. Until then it can only invite them to a group."""
        with suppress(ChannelError):
            return bool(self._connection().find_uuid(self.allowlist.owner))
        return False

    def create_group(self, name: str) -> str:
        return self._connection().create_group(name, self._owner.address)

    def is_owner_in(self, group: str) -> bool:
        return self._connection().is_member(replace(self._owner, group=group))

    def hang_up(self) -> None:
        with self._lock:
            connection, self._listening = self._listening, None
        if connection:
            connection.close()

    def close(self) -> None:
        self._closed = True
        self.hang_up()
        self._backend.close()

    @property
    def _owner(self) -> Recipient:
        """By UUID, so that no prompt goes to whoever gets the number next."""
        allowlist = self.allowlist
        uuid = "" if allowlist.owner == self._account else self.identities.owner
        return Recipient(allowlist.owner, allowlist.relay_group, uuid)

    def _news(self, connection: Connection) -> Iterator[News]:
        self._backend.check()
        self.identities.load()
        yield Link.CONNECTING
        connection.open()
        self._look_up_owner(connection)
        connection.subscribe()
        self._connected = connection
        yield Link.CONNECTED
        threading.Thread(target=self._look_up_contacts, args=(connection,), daemon=True).start()
        for event in connection.events():
            yield from self._read(event)

    def _read(self, event: Event) -> Iterator[News]:
        if event.body is None:
            yield envelopes.UNREADABLE
        if at(event.body, "account") != self._account:
            return
        self.identities.hear(event.body)
        allowlist, uuids = self.allowlist, self.identities.uuids
        parties = envelopes.Parties(
            self._account, allowlist.owner, self.identities.owner, allowlist.relay_group
        )
        news = envelopes.read(event.body, parties, event.arrived, self._server_time)
        files = envelopes.files_of(event.body) if self._takes_files_of(news) else ()
        self._downloads.sort(envelopes.ids_in(event.body), files)
        if doubt := envelopes.doubt(event.body, parties):
            yield doubt
        self._server_time = max(self._server_time, envelopes.delivered_at(event.body))
        if isinstance(news, Reply):
            self._revisions.timer = envelopes.timer_of(event.body) or self._revisions.timer
            yield replace(news, about=self._originals.get(news.about, news.about), files=files)
        elif news:
            yield news
        elif message := contacts.read(event.body, parties, allowlist, uuids, event.arrived):
            yield message

    def _takes_files_of(self, news: News | None) -> bool:
        is_sound = isinstance(news, Reply) and news.has_attachment and news.flaw is None
        return is_sound and self.chat.takes_files

    def _look_up_owner(self, connection: Connection) -> None:
        """A bot that has never heard from them learns who they are from their first message."""
        number = self.allowlist.owner
        if number == self._account or self.identities.looks_up_owner:
            self.identities.meet(number, uuid := connection.find_uuid(number))
            if uuid not in ("", self.identities.owner):
                raise failures.final("OtherAccount")

    def _look_up_contacts(self, connection: Connection) -> None:
        """Beside the listening, since no prompt should wait for a hundred lookups."""
        for number in self.allowlist.contacts:
            with suppress(ChannelError):
                if number not in self.identities.uuids:
                    self.identities.meet(number, connection.find_uuid(number))

    def _connection(self) -> Connection:
        if self._connected is None:
            raise failures.not_connected()
        return self._connected
