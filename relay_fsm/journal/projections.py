"""The tables that follow from the events. Live appends and replay share this one path."""

import json
import time
from collections.abc import Sequence
from functools import cache
from sqlite3 import Connection
from typing import ClassVar

from relay_fsm import registry
from relay_fsm.core import events as e
from relay_fsm.core.events import Entry, Role, Why
from relay_fsm.core.machine import apply, begin
from relay_fsm.core.prompt import Prompt
from relay_fsm.journal.codec import NAMES, Formats, changed_columns


class Projection:
    """A feature's part of the journal. Its events belong to no prompt."""

    events: ClassVar[Formats]
    tables: Sequence[str] = ()  # which a migration creates, and a rebuild empties

    def accepts(self, db: Connection, event: e.Event, now: float) -> bool:
        """Decide whether the event may be recorded."""
        return True

    def project(self, db: Connection, entry: Entry) -> None:
        """Fold a recorded event into the tables, judging nothing."""

    def bell(self, event: e.Event) -> str | None:
        """The doorbell to ring once the event is committed."""
        return None


def tables() -> list[str]:
    of_features = [table for owner in registry.projections() for table in owner.tables]
    return ["prompts", "posts", "heard", "flags", "log", *of_features]


@cache
def owner_of(kind: type) -> Projection | None:
    """The projection that has this type of event, unless it is one of the relay's own."""
    return None if kind in NAMES else registry.projection_of(kind)


def project(db: Connection, entry: Entry, before: Prompt | None) -> Prompt | None:
    """Apply a recorded event, and return the prompt that it is about as it now stands."""
    if owner := owner_of(type(entry.event)):
        owner.project(db, entry)
        return None
    _project_chat(db, entry)
    match entry.event:
        case e.Opened() if entry.prompt:
            prompt = begin(entry.prompt, entry.event, entry.time)
            row = changed_columns(None, prompt)
            places = ", ".join("?" * len(row))
            db.execute(
                f"INSERT INTO prompts ({', '.join(row)}) VALUES ({places})", (*row.values(),)
            )
            return prompt
        case e.Flagged(flag, True):
            db.execute("INSERT OR IGNORE INTO flags VALUES (?)", (flag,))
        case e.Flagged(flag, False):
            db.execute("DELETE FROM flags WHERE flag = ?", (flag,))
        case e.Faulted(handler, error):
            _log(db, entry.time, handler=handler, outcome="error", error=error)
    if before is None:
        return None
    after = apply(before, entry.event, entry.time)
    if changes := changed_columns(before, after):
        columns = ", ".join(f"{name} = ?" for name in changes)
        db.execute(f"UPDATE prompts SET {columns} WHERE id = ?", (*changes.values(), after.id))
    if isinstance(entry.event, e.Ending):
        _log_ending(db, after, entry.event, entry.time)
    return after


def _project_chat(db: Connection, entry: Entry) -> None:
    seq, now, prompt, event = entry
    match event:
        case e.Submitted(role, position):
            row = (seq, prompt, role, position, now)
            db.execute("INSERT INTO posts VALUES (?, ?, ?, ?, ?, NULL, NULL)", row)
        case e.Posted(attempt, _, ref):
            db.execute("UPDATE posts SET posted = ?, ref = ? WHERE id = ?", (now, ref, attempt))
        case e.Unanswered(attempt):
            db.execute("UPDATE posts SET posted = ? WHERE id = ?", (now, attempt))
        case e.Refused(attempt):
            db.execute("DELETE FROM posts WHERE id = ?", (attempt,))
        case e.Overheard(ref):
            stray = (seq, Role.STRAY, now, now, ref)
            db.execute("INSERT INTO posts VALUES (?, NULL, ?, 0, ?, ?, ?)", stray)
        case e.Heard(key):
            db.execute("INSERT OR IGNORE INTO heard VALUES (?)", (key,))


def _log_ending(db: Connection, prompt: Prompt, ending: e.Ending, now: float) -> None:
    if prompt.dispatched is not None:
        keys = ("kind", "tag", "session", "outcome", "waited")
        _log(db, now, **{key: getattr(prompt, key) for key in keys})
    if isinstance(ending, e.Failed) and ending.why is not Why.STREAM_ENDED:
        _log(db, now, handler=prompt.kind, outcome="error", error=ending.error)


def _log(db: Connection, now: float, **fields: object) -> None:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now))
    db.execute("INSERT INTO log (line) VALUES (?)", (json.dumps({"time": stamp, **fields}),))
