"""What passes through the relay's chat, in terms that every channel shares."""

from dataclasses import dataclass
from enum import StrEnum

from relay_fsm.core.display.text import Text

LARGEST_FILE = 20 * 1024 * 1024  # bytes


@dataclass(frozen=True)
class Chat:
    """What the rules need to know about a channel."""

    limit: int = 2000  # the bytes in one message...
    encoding: str = "utf-8"  # ...in this encoding
    holds_notes: bool = False  # the owner keeps private notes here too, as in Note to Self
    encrypted: bool = False  # end to end, so that a secret may be shown in it
    can_amend: bool = False  # a prompt's outcome can be written on its message, without a ring
    hears_all: bool = True  # nobody can speak in it unheard by the relay
    takes_files: bool = False  # the owner's can be fetched without those of their other chats
    is_elsewhere: bool = False  # a hub holds it, and renders, sends and routes for this desk


@dataclass(frozen=True)
class Button:
    """A shortcut for a reply, on channels that have them."""

    label: str
    says: str  # a short ASCII word


@dataclass(frozen=True)
class Message:
    text: Text
    attachment: str | None = None  # sent as a text file
    buttons: tuple[Button, ...] = ()
    quiet: bool = False  # it asks nothing of the owner, so it should not ring
    quotes: str | None = None  # the ref of a message to point to, which may be gone


@dataclass(frozen=True)
class Poll:
    """Always quiet, since its prompt has just rung."""

    question: str
    options: tuple[str, ...]
    multiple: bool = False
    takes_text: bool = False  # a reply to it may be an answer that is not among the options
    buttons: tuple[Button, ...] = ()


Outgoing = Message | Poll


class Flaw(StrEnum):
    """Why a reply cannot be used, whatever it says."""

    EDITED = "edited"
    VOICE = "voice"
    CUT = "cut"


@dataclass(frozen=True)
class Vote:
    options: tuple[int, ...]  # the whole selection, from 0; empty withdraws it
    revision: int  # the highest wins, since votes can arrive out of order


@dataclass(frozen=True)
class File:
    """A picture or file of the owner's. The name that it came with is never used."""

    id: str  # the channel's own, by which a later desk can fetch it too
    media_type: str
    size: int  # 0 if it is not known yet


@dataclass(frozen=True)
class Reply:
    """Something the owner did in the relay's chat. Channels drop everything else."""

    key: str  # the same if it is delivered twice
    written: float  # the earliest time that any clock gives for it
    text: str = ""  # for a reaction, the emoji; for a button, what it says
    about: str | None = None  # the message it quotes, reacts to, votes on or presses
    reaction: bool = False
    pressed: bool = False
    vote: Vote | None = None
    has_attachment: bool = False  # a picture, a file or a sticker
    files: tuple[File, ...] = ()  # all of its attachments, if every one can be fetched
    was_delayed: bool = False  # it is known to have waited on a phone that was offline
    queued: float = 0  # the seconds that it waited at the channel, at least, by the channel's clock
    flaw: Flaw | None = None
    edits: str | None = None  # the key of the reply that it rewrites

    @property
    def is_tap(self) -> bool:
        return self.reaction or self.pressed or self.vote is not None
