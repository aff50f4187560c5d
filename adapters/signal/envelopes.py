"""Which of an account's events are news, and what they say. No I/O and no clock.

A bot's account hears from anyone who writes to it. The owner's own account hears every chat they
have, in both directions. So nothing is news unless it is shown to be the owner's, by UUID, in the
relay's chat.
"""

from dataclasses import dataclass, replace

from relay_fsm.adapters.shapes import at, list_at, number_at, text_at
from relay_fsm.core.chat import Flaw, Reply, Vote
from relay_fsm.ports import Garbled, Stray

UNTRUSTED = Garbled(
    "Your safety number has changed, so your replies cannot be read. If you changed phones, "
    "run `relay-fsm stop` and verify the new one with `signal-cli trust`."
)
OUTDATED = Garbled("signal-cli cannot read incoming messages, so replies are lost. Update it.")
UNREADABLE = Garbled(
    "A Signal message could not be read. If it was your reply, send it again; "
    "if this keeps happening, update signal-cli."
)
OTHER_ACCOUNT = Garbled(
    "A message came from your number, but not from the Signal account that the relay knows, and "
    "was ignored. If it was yours, run `relay-fsm stop` so that the relay looks you up again."
)

# On the owner's number, what a relay writes in a group can reach a second relay exactly as the
# owner's own words do. So it ends in this invisible character.
RELAY_MARK = "\u2063"

_CONTENT = ("message", "pollCreate", "attachments", "sticker")
_LONG_TEXT = "text/x-signal-plain"


@dataclass(frozen=True)
class Parties:
    account: str  # the number that signal-cli holds: the bot's, or the owner's own
    owner: str
    owner_uuid: str
    group: str | None = None

    @property
    def own_number(self) -> bool:
        return self.account == self.owner


def read(event: object, parties: Parties, now: float) -> Reply | Stray | Garbled | None:
    """The news in an event that arrived at `now`. Any JSON at all may be given."""
    if at(event, "account") != parties.account:
        return None
    envelope = at(event, "envelope")
    if at(event, "exception") is not None:
        return _garbled(envelope, text_at(event, "exception", "type"), parties)
    sent = at(envelope, "syncMessage", "sentMessage")
    holder = envelope if sent is None else sent
    edit = at(holder, "editMessage")
    data = at(edit, "dataMessage") or sent or at(envelope, "dataMessage")
    if not _is_in_chat(data, sent, parties):
        return None

    has_content = any(at(data, key) for key in _CONTENT)
    if at(envelope, "sourceUuid") == parties.owner_uuid:
        # On their own number the owner's messages arrive as transcripts. Only a program sends
        # its own account a real message.
        if (sent is not None) == parties.own_number and not _is_a_relays(data, parties):
            return _reply(envelope, data, edit, parties, now)
    elif at(envelope, "sourceNumber") == parties.owner:
        # A lookup can give the number's UUID in place of the account's. Saying nothing would
        # then leave the relay deaf, with no sign of it.
        return OTHER_ACCOUNT if has_content else None
    elif not parties.group:
        return None
    if has_content and (parties.group or parties.own_number):
        # Whatever else is said in the chat may be what the owner's next "ok" is meant for.
        return Stray(_ref(envelope, "source", "timestamp", parties))
    return None


def _garbled(envelope: object, cause: str, parties: Parties) -> Garbled | None:
    source = text_at(envelope, "sourceUuid") or text_at(envelope, "sourceNumber")
    if source not in ("", parties.owner_uuid, parties.owner):
        return None
    if cause == "UntrustedIdentityException":
        return UNTRUSTED
    return OUTDATED if cause == "NullPointerException" else UNREADABLE


def _is_in_chat(data: object, sent: object, parties: Parties) -> bool:
    if parties.group:
        return at(data, "groupInfo", "groupId") == parties.group
    is_to_owner = sent is None or at(sent, "destinationUuid") == parties.owner_uuid
    return is_to_owner and at(data, "groupInfo") is None


def _is_a_relays(data: object, parties: Parties) -> bool:
    is_marked = text_at(data, "message").endswith(RELAY_MARK)
    return parties.group is not None and (is_marked or at(data, "pollCreate") is not None)


def _reply(
    envelope: object, data: object, edit: object, parties: Parties, now: float
) -> Reply | Garbled | None:
    if (reply := _content(data, parties)) is None:
        return None
    device, timestamp = number_at(envelope, "sourceDevice"), number_at(envelope, "timestamp")
    if device is None or timestamp is None:
        return UNREADABLE
    reply = replace(
        reply, key=f"{device}:{timestamp}", written=written_at(envelope, timestamp, now)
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
    if at(data, "sticker") is not None or not (text.strip() or attachments):
        return None
    quote = at(data, "quote")
    return replace(
        blank,
        text=text,
        about=None if quote is None else _ref(quote, "author", "id", parties),
        has_attachment=any(at(file, "contentType") != _LONG_TEXT for file in attachments),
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
    by_owner = at(target, f"{author}Uuid") == parties.owner_uuid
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
