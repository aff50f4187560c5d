"""Contacts' messages, as the journal holds them."""

import json
from sqlite3 import Connection
from typing import Any, ClassVar, NamedTuple

from relay_fsm.core.chat import Flaw
from relay_fsm.core.events import Entry
from relay_fsm.journal.codec import Formats
from relay_fsm.journal.projections import Projection
from relay_fsm.journal.queries import Queries, Slot, attachment_key
from .actions import ContactMessage


class Received(NamedTuple):
    """A message came from an allowed contact or group. Its text is attached."""

    key: str


class Messages(Projection):
    events: ClassVar[Formats] = {"received": (Received, "key")}

    def project(self, db: Connection, entry: Entry) -> None:
        if isinstance(entry.event, Received):
            db.execute("INSERT OR IGNORE INTO heard VALUES (?)", (entry.event.key,))


def messages(journal: Queries, after: int, limit: int) -> list[tuple[int, ContactMessage]]:
    """Oldest first, each with its seq."""
    rows = journal.db.execute(
        "SELECT prompt, json FROM texts WHERE prompt > ? AND prompt < '$' AND slot = ?"
        " ORDER BY prompt LIMIT ?",
        (attachment_key(after), Slot.MESSAGE, limit),
    ).fetchall()
    return [(int(key[1:]), _message(json.loads(stored))) for key, stored in rows]


def _message(fields: dict[str, Any]) -> ContactMessage:
    flaw = fields.pop("flaw")
    return ContactMessage(**fields, flaw=flaw and Flaw(flaw))
