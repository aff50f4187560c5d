"""Which of an account's events are news, and what they say. No I/O and no clock.

A bot's account hears from anyone who writes to it. The owner's own account hears every chat they
have, in both directions. So nothing is news unless it is shown to be the owner's, by UUID, in the
relay's chat.
"""

from dataclasses import dataclass, replace

from relay_fsm.adapters.wire import at, list_at, number_at, text_at
from relay_fsm.core.chat import File, Flaw, Reply, Vote
from relay_fsm.ports import ForeignMessage, Unreadable
from .backend import Recipient

UNTRUSTED = Unreadable(
    "Your safety number has changed, so your replies cannot be read. If you changed phones, "
    "run `relay-fsm stop` and verify the new one with `signal-cli trust`."
)
OUTDATED = Unreadable("signal-cli cannot read incoming messages, so replies are lost. Update it.")
UNREADABLE = Unreadable(
    "A Signal message could not be read. If it was your reply, send it again; "
    "if this keeps happening, update signal-cli."
)
OTHER_ACCOUNT = Unreadable(
    "A message came from your number, but not from the Signal account that was confirmed as yours, "
    "and was ignored. If you have a new account, run `relay-fsm setup --pair`."
)
HIDDEN_SENDER = Unreadable(
    "A message came from a hidden number before the relay knew your account, and was ignored. If "
    "it was yours, run `relay-fsm setup --pair`."
)
OTHER_DESTINATION = Unreadable(
    "A message to your own number did not name your account as its destination, and was ignored. "
    "Update Signal and signal-cli, or use a group: `relay-fsm setup --create-group Relay`."
)

# On the owner's number, what a relay writes in a group can reach a second relay exactly as the
# owner's own words do. So it ends in this invisible character.
RELAY_MARK = "\u2063"

_CONTENT = ("message", "pollCreate", "attachments", "sticker")
_LONG_TEXT = "text/x-signal-plain"
_LONGEST_TRANSIT = 5000  # milliseconds from a phone that is online to Signal's server


@dataclass(frozen=True)
class Parties:
    account: str  # the number that signal-cli holds: the bot's, or the owner's own
    owner: str
    owner_uuid: str  # empty until it is known
    group: str | None = None

    @property
    def own_number(self) -> bool:
        return self.account == self.owner


def read(
    event: object, parties: Parties, now: float, server_time: int = 0
) -> Reply | ForeignMessage | Unreadable | None:
    """The news in an event that arrived at `now`. Any JSON at all may be given.

    `server_time` is the latest `delivered_at` of the events before it.
    """
    if at(event, "account") != parties.account:
        return None
    envelope = at(event, "envelope")
    if at(event, "exception") is not None:
        return _unreadable(envelope, text_at(event, "exception", "type"), parties)
    data, sent, _ = _opened(envelope)
    if not _is_in_chat(data, sent, parties):
        return None
    if _is_owner(at(envelope, "sourceUuid"), parties):
        # On their own number the owner's messages arrive as transcripts. Only a program sends
        # its own account a real message.
        if (sent is not None) == parties.own_number and not _is_a_relays(data, parties):
            return _reply(envelope, parties, now, max(server_time, delivered_at(event)))
    elif not parties.group:
        return None
    if any(at(data, key) for key in _CONTENT) and (parties.group or parties.own_number):
        # Whatever else is said in the chat may be what the owner's next "ok" is meant for.
        return ForeignMessage(_ref(envelope, "source", "timestamp", parties))
    return None


def doubt(event: object, parties: Parties) -> Unreadable | None:
    """Why `read` passes over something that looks like the owner's answer."""
    envelope = at(event, "envelope")
    data, sent, _ = _opened(envelope)
    is_an_answer = any(at(data, key) for key in (*_CONTENT, "reaction", "pollVote"))
    is_elsewhere = at(data, "groupInfo", "groupId") != parties.group or (
        sent is not None and not parties.group and at(sent, "destinationNumber") != parties.owner
    )
    if at(event, "account") != parties.account or is_elsewhere or not is_an_answer:
        return None
    if _is_owner(at(envelope, "sourceUuid"), parties):
        return None if _is_in_chat(data, sent, parties) else OTHER_DESTINATION
    number = text_at(envelope, "sourceNumber")
    if number == parties.owner:
        return OTHER_ACCOUNT
    return None if number or parties.owner_uuid else HIDDEN_SENDER


def delivered_at(event: object) -> int:
    """By the clock of Signal's server, in milliseconds, or 0 if it does not say."""
    return number_at(event, "envelope", "serverDeliveredTimestamp") or 0


def timer_of(event: object) -> int:
    """The seconds after which the messages in its chat disappear, or 0 if it names none."""
    data, _, _ = _opened(at(event, "envelope"))
    return number_at(data, "expiresInSeconds") or 0


def files_of(event: object) -> tuple[File, ...]:
    """Its attachments, if signal-cli has a name for each. Long text is part of the message."""
    data, _, _ = _opened(at(event, "envelope"))
    files = tuple(
        File(text_at(file, "id"), text_at(file, "contentType"), number_at(file, "size") or 0)
        for file in list_at(data, "attachments")
        if at(file, "contentType") != _LONG_TEXT
    )
    return files if all(file.id for file in files) else ()


def ids_in(event: object) -> set[str]:
    """Those of all its files, with the pictures of previews, quotes and contact cards."""
    ids, pending = set(), [event]
    while pending:
        match pending.pop():
            case dict() as fields:
                ids.add(text_at(fields, "id"))
                pending += fields.values()
            case list() as items:
                pending += items
    return ids - {""}


def _opened(envelope: object) -> tuple[object, object, object]:
    """Its content, with the transcript and the edit that it is wrapped in, if any."""
    sent = at(envelope, "syncMessage", "sentMessage")
    edit = at(envelope if sent is None else sent, "editMessage")
    return at(edit, "dataMessage") or sent or at(envelope, "dataMessage"), sent, edit


def _is_owner(uuid: object, parties: Parties) -> bool:
    return bool(uuid) and uuid == parties.owner_uuid


def _unreadable(envelope: object, cause: str, parties: Parties) -> Unreadable | None:
    number, uuid = text_at(envelope, "sourceNumber"), text_at(envelope, "sourceUuid")
    owner = Recipient(parties.owner, uuid=parties.owner_uuid)
    if (number or uuid) and not owner.may_be(number, uuid):
        return None
    if cause == "UntrustedIdentityException":
        return UNTRUSTED
    return OUTDATED if cause == "NullPointerException" else UNREADABLE


def _is_in_chat(data: object, sent: object, parties: Parties) -> bool:
    if parties.group:
        return at(data, "groupInfo", "groupId") == parties.group
    is_to_owner = sent is None or _is_owner(at(sent, "destinationUuid"), parties)
    return is_to_owner and at(data, "groupInfo") is None


def _is_a_relays(data: object, parties: Parties) -> bool:
    is_marked = text_at(data, "message").endswith(RELAY_MARK)
    return (parties.group is not None and is_marked) or at(data, "pollCreate") is not None


def _reply(
    envelope: object, parties: Parties, now: float, server_time: int
) -> Reply | Unreadable | None:
    data, _, edit = _opened(envelope)
    if (reply := _content(data, parties)) is None:
        return None
    device, timestamp = number_at(envelope, "sourceDevice"), number_at(envelope, "timestamp")
    if device is None or timestamp is None:
        return UNREADABLE
    received = number_at(envelope, "serverReceivedTimestamp") or 0
    reply = replace(
        reply,
        key=f"{device}:{timestamp}",
        written=written_at(envelope, timestamp, now),
        was_delayed=received - timestamp > _LONGEST_TRANSIT,
        queued=max(0, server_time - received) / 1000 if received else 0,
    )
    if edit is None:
        return reply
    original = number_at(edit, "targetSentTimestamp")
    return replace(reply, flaw=Flaw.EDITED, edits=f"{device}:{original}")


def _content(data: object, parties: Parties) -> Reply | None:
    """What the owner did. Its key and time are the envelope's to give."""
    blank = Reply(key="", written=0)
    if (reaction := at(data, "reaction")) is not None:
        emoji = text_at(reaction, "emoji")
        if not emoji or at(reaction, "isRemove") is not False:
            return None
        about = _ref(reaction, "targetAuthor", "targetSentTimestamp", parties)
        return replace(blank, text=emoji, about=about, reaction=True)

    if (poll_vote := at(data, "pollVote")) is not None:
        about = _ref(poll_vote, "author", "targetSentTimestamp", parties)
        vote = _vote(poll_vote)
        return replace(blank, about=about, vote=vote) if vote else None

    text, attachments = text_at(data, "message"), list_at(data, "attachments")
    is_a_card = bool(at(data, "sticker") or at(data, "contacts"))
    if not (text.strip() or attachments or is_a_card):
        return None
    quote = at(data, "quote")
    return replace(
        blank,
        text=text,
        about=None if quote is None else _ref(quote, "author", "id", parties),
        has_attachment=is_a_card
        or any(at(file, "contentType") != _LONG_TEXT for file in attachments),
        flaw=flaw_of(text, attachments),
    )


def _vote(poll_vote: object) -> Vote | None:
    indexes, revision = at(poll_vote, "optionIndexes"), number_at(poll_vote, "voteCount")
    if not isinstance(indexes, list) or revision is None:
        return None
    return Vote(tuple(indexes), revision) if None not in map(number_at, indexes) else None


def flaw_of(text: str, attachments: list[object]) -> Flaw | None:
    for file in attachments:
        kind = text_at(file, "contentType")
        if kind.startswith("audio/"):
            return Flaw.VOICE
        if kind == _LONG_TEXT:
            size = number_at(file, "size")
            if not size or size > len(text.encode()):
                return Flaw.CUT
    return None


def _ref(target: object, author: str, timestamp: str, parties: Parties) -> str:
    """A timestamp is unique only to its author, so anyone else's is kept apart from our refs."""
    by_owner = _is_owner(at(target, f"{author}Uuid"), parties)
    by_bot = not by_owner and at(target, f"{author}Number") == parties.account
    ours = by_owner if parties.own_number else by_bot
    return f"{'' if ours else 'other:'}{number_at(target, timestamp)}"


def written_at(envelope: object, timestamp: int, now: float) -> float:
    """The earliest of three clocks, so that no skew makes an old reply look fresh."""
    received = number_at(envelope, "serverReceivedTimestamp")
    if not received:
        return min(timestamp / 1000, now)
    queued = max(0, (number_at(envelope, "serverDeliveredTimestamp") or 0) - received)
    return min(timestamp / 1000, received / 1000, now - queued / 1000)
