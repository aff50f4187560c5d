"""Which of a bot's updates are the owner's, and what they say. No I/O and no clock.

Anyone can write to a bot, and every member of a group can press its buttons. So nothing counts
unless both its sender and its chat are the configured ones.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeGuard

from relay_fsm.adapters.wire import at, list_at, number_at, text_at, units
from relay_fsm.core.chat import File, Flaw, Reply
from .outgoing import Key, keys_under

SPLIT_UNITS = 2000  # an app splits a long message at some break past this...
SPLIT_TIME = 2  # ...and the pieces follow one another within this

_COMMAND = re.compile(r"/(?P<name>\w+)(?:@(?P<bot>\w+))?(?P<rest>\s.*)?", re.ASCII | re.DOTALL)
_SPOKEN = ("voice", "audio", "video_note")
_FILES = ("photo", "document", "video", "animation", "sticker", "contact", "location", *_SPOKEN)


@dataclass(frozen=True)
class Parties:
    bot: int
    chat: int
    owner: int
    bot_name: str = ""

    def ref(self, message_id: int | None) -> str:
        """A message's id is unique only to its bot and chat."""
        return f"{self.key()}:{message_id}"

    def message_id(self, ref: str) -> int | None:
        """None for a ref from before a change of configuration, or to another chat's message."""
        scope, _, number = ref.partition(":")
        return int(number) if scope == self.key() and number.isdecimal() else None

    def key(self, *parts: object) -> str:
        return "t" + hashlib.sha256(repr((self.bot, self.chat, *parts)).encode()).hexdigest()[:20]

    def match(self, sender: object, message: object) -> bool:
        return at(sender, "id") == self.owner and at(message, "chat", "id") == self.chat


@dataclass(frozen=True)
class Press:
    query: str
    message_id: int
    key: Key | None
    shown: list[Key]  # empty if the message has lost them, or Telegram has lost the message


def read(update: object, parties: Parties, now: float) -> Reply | Press | None:
    """What the owner did, in an update that arrived at `now`. Any JSON at all may be given."""
    if query := at(update, "callback_query"):
        return _press(query, parties)
    if reaction := at(update, "message_reaction"):
        return _reaction(reaction, number_at(update, "update_id"), parties, now)
    if message := at(update, "edited_message"):
        reply = _message(message, parties, now)
        key = parties.key("edit", number_at(update, "update_id"), number_at(message, "edit_date"))
        return reply and replace(reply, key=key, files=(), flaw=Flaw.EDITED, edits=reply.key)
    return _message(at(update, "message"), parties, now)


def may_go_on(item: Reply | Press | None) -> bool:
    """Whether it may be a piece of a message that the app split, and not the last."""
    return isinstance(item, Reply) and item.flaw is None and units(item.text) >= SPLIT_UNITS


def joined(
    items: list[tuple[int, Reply | Press]], albums: Mapping[int, str]
) -> list[tuple[int, Reply | Press]]:
    """With each album made one, and each split message, whose breaks the app has dropped."""
    whole: list[tuple[int, Reply | Press]] = []
    before: Reply | Press | None = None
    for update_id, item in items:
        last_id, first = whole[-1] if whole else (update_id, None)
        shares_album = albums[update_id] and albums[update_id] == albums[last_id]
        if shares_album and isinstance(first, Reply) and isinstance(item, Reply):
            whole[-1] = update_id, _as_album(first, item)
        elif _continues(item, before) and isinstance(first, Reply):
            whole[-1] = update_id, replace(first, text=f"{first.text}\n{item.text}")
        else:
            whole.append((update_id, item))
        before = item
    return whole


def album_of(update: object) -> str:
    """Each of an album's files comes in a message of its own."""
    return text_at(update, "message", "media_group_id")


def date_of(update: object) -> int | None:
    """When the owner acted, by Telegram's clock. A press has no date."""
    return (
        number_at(update, "message", "date")
        or number_at(update, "edited_message", "edit_date")
        or number_at(update, "message_reaction", "date")
    )


def topic_of(update: object) -> int | None:
    is_in_one = at(update, "message", "is_topic_message")
    return number_at(update, "message", "message_thread_id") if is_in_one else None


def _as_album(first: Reply, more: Reply) -> Reply:
    return replace(
        first,
        key=more.key if more.text and not first.text else first.key,  # as an edit will name it
        text="\n".join(filter(None, (first.text, more.text))),
        about=first.about or more.about,
        files=first.files + more.files if first.files and more.files else (),
        flaw=first.flaw or more.flaw,
    )


def _continues(item: Reply | Press, before: Reply | Press | None) -> TypeGuard[Reply]:
    return (
        isinstance(item, Reply)
        and isinstance(before, Reply)
        and may_go_on(before)
        and not (item.reaction or item.flaw or item.has_attachment)
        and item.about in (None, before.about)
        and item.written <= before.written + SPLIT_TIME
    )


def _press(query: object, parties: Parties) -> Press | None:
    message, message_id = at(query, "message"), number_at(query, "message", "message_id")
    if not parties.match(at(query, "from"), message) or message_id is None:
        return None
    key = Key.parse(text_at(query, "data"))
    return Press(text_at(query, "id"), message_id, key, keys_under(message))


def _reaction(change: object, update_id: int | None, parties: Parties, now: float) -> Reply | None:
    old, new = (
        {text_at(reaction, "emoji") for reaction in list_at(change, which)}
        for which in ("old_reaction", "new_reaction")
    )
    added = new - old - {""}
    if not parties.match(at(change, "user"), change) or len(added) != 1:
        return None
    key = parties.key("reaction", update_id, number_at(change, "date"))
    about = parties.ref(number_at(change, "message_id"))
    return Reply(key, _written(change, now), added.pop(), about, reaction=True)


def _message(message: object, parties: Parties, now: float) -> Reply | None:
    if not parties.match(at(message, "from"), message):
        return None
    key = parties.key("message", number_at(message, "message_id"))
    if at(message, "forward_origin") or at(message, "via_bot"):  # not the owner's own words
        return Reply(key, _written(message, now), has_attachment=True)
    text = text_at(message, "text") or text_at(message, "caption")
    flaw = Flaw.VOICE if any(at(message, kind) for kind in _SPOKEN) else None
    has_file = any(at(message, kind) for kind in _FILES)
    if not (text.strip() or has_file):
        return None
    about = _quoted(message, parties)
    reply = Reply(key, _written(message, now), text, about, has_attachment=has_file, flaw=flaw)
    return _as_addressed(replace(reply, files=_files(message)), parties)


def _files(message: object) -> tuple[File, ...]:
    if at(message, "animation"):  # a GIF, which is named as a document too
        return ()
    if sizes := list_at(message, "photo"):
        file, media_type = max(sizes, key=_area), "image/jpeg"
    else:
        file = at(message, "document") or at(message, "video")
        media_type = text_at(file, "mime_type") or "application/octet-stream"
    file_id = text_at(file, "file_id")
    return (File(file_id, media_type, number_at(file, "file_size") or 0),) if file_id else ()


def _area(size: object) -> int:
    return (number_at(size, "width") or 0) * (number_at(size, "height") or 0)


def _quoted(message: object, parties: Parties) -> str | None:
    # In a forum, a message that quotes nothing names the first message of its topic.
    quoted = at(message, "reply_to_message")
    if quoted and at(quoted, "forum_topic_created") is None:
        return parties.ref(number_at(quoted, "message_id"))
    quotes_elsewhere = at(message, "external_reply") or at(message, "reply_to_story")
    return parties.ref(None) if quotes_elsewhere else None


def _as_addressed(reply: Reply, parties: Parties) -> Reply | None:
    """A command may name the bot that it is for. The app's Start button sends `/start`."""
    command = _COMMAND.fullmatch(reply.text.strip())
    if command is None:
        return reply
    if command["bot"] and command["bot"].lower() != parties.bot_name.lower():
        return None
    if command["name"].lower() == "start":
        return replace(reply, text="/help")
    return replace(reply, text=f"/{command['name']}{command['rest'] or ''}")


def _written(message: object, now: float) -> float:
    """Telegram rounds down to a second, which errs on the safe side: a reply looks older."""
    return min(number_at(message, "date") or 0, now)
