"""The journal as one process sees it."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os import urandom
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.core import events as e
from relay_fsm.core.machine import accepts
from relay_fsm.core.prompt import Answer, Prompt
from relay_fsm.home import Home
from relay_fsm.journal import relay_log
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.codec import encode
from relay_fsm.journal.database import Database, JournalError, JournalReplaced, is_damage
from relay_fsm.journal.projections import owner_of, project
from relay_fsm.journal.queries import Queries, Slot, attachment_key

TAGS_KEPT_APART = 10_000
TAG_DRAWS = 1_000  # all fail only if nearly every tag is taken; the lock is held meanwhile

TIMEOUT = 5.0  # seconds to wait for the write lock

Clock = Callable[[], float]

Appended = Sequence[tuple[e.Event, Prompt | None]]


class Writer:
    """What can be done inside one transaction."""

    def __init__(self, queries: Queries, now: float) -> None:
        self.now = now
        self.appended: list[tuple[e.Event, Prompt | None]] = []
        self._queries = queries

    def append(self, prompt_id: str | None, event: e.Event) -> int | None:
        """Record the event and return its seq, or None if the prompt refuses it.

        What has happened already is refused, so appending it again after a crash is harmless.
        """
        before = None if prompt_id is None else self._queries.prompt(prompt_id)
        if not self._accepts(prompt_id, before, event):
            return None
        db = self._queries.db
        sql = "INSERT INTO events (time, prompt, type, data) VALUES (?, ?, ?, ?)"
        seq = db.execute(sql, (self.now, prompt_id, *encode(event))).lastrowid or 0
        self.appended.append((event, project(db, e.Entry(seq, self.now, prompt_id, event), before)))
        return seq

    def open(self, prompt_id: str, opened: e.Opened, texts: dict[Slot, Any]) -> None:
        if self.append(prompt_id, opened._replace(tag=self._fresh_tag())):
            for slot, value in texts.items():
                self.keep(prompt_id, slot, value)

    def answer(self, prompt_id: str, answer: Answer) -> None:
        if self.append(prompt_id, e.Answered(answer.verdict)):
            self.keep(prompt_id, Slot.ANSWER, answer)

    def keep(self, prompt_id: str, slot: Slot, value: Any) -> None:
        row = (prompt_id, slot, json.dumps(value))
        self._queries.db.execute("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", row)

    def attach(self, seq: int, slot: Slot, value: Any) -> None:
        self.keep(attachment_key(seq), slot, value)

    def _accepts(self, prompt_id: str | None, prompt: Prompt | None, event: e.Event) -> bool:
        if isinstance(event, e.Opened):
            return prompt_id is not None and prompt is None
        if isinstance(event, e.Flagged):
            return self._queries.flag(event.flag) != event.on
        if owner := owner_of(type(event)):
            return prompt_id is None and owner.accepts(self._queries.db, event, self.now)
        if prompt_id is None:
            return not isinstance(event, e.Change | e.Fact)
        return prompt is not None and accepts(prompt, event, self.now)

    def _fresh_tag(self) -> str:
        for _ in range(TAG_DRAWS):
            tag = urandom(2).hex()
            # With both a letter and a digit, it is neither a word nor a number.
            is_mixed = not (tag.isalpha() or tag.isdigit())
            if is_mixed and not self._queries.is_recent_tag(tag, TAGS_KEPT_APART):
                return tag
        raise JournalError("too many prompts are unfinished, so no tag is free")


class Journal(Queries):
    def __init__(self, home: Home, database: Database, clock: Clock) -> None:
        super().__init__(database.connection)
        self.home = home
        self.database = database
        self.clock = clock
        self.rings_desk = True  # the desk has no need to ring itself

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Writer]:
        """One transaction. Reads made through the journal meanwhile are part of it.

        It need not be `durable` if a power cut would also end everything that knows of it.
        """
        with self.database.locked():
            with self.database.transaction(durable=durable):
                writer = Writer(self, self.clock())
                yield writer
                self._erase_unshown(writer)
                # Before the commit, since a marker too many costs less than one too few.
                _add_markers(self.home, writer.appended)
            self._spread(writer)

    def append(self, prompt_id: str | None, event: e.Event) -> int | None:
        with self.write() as writer:
            return writer.append(prompt_id, event)

    def catch_up(self) -> None:
        """Redo what a writer that was killed just after its commit may have left undone."""
        with self.database.locked():
            _restore_markers(self.home, self)
            relay_log.flush(self.database, self.home.relay_log)

    def _erase_unshown(self, writer: Writer) -> None:
        """What never left the computer is of no use once settled. The desk then scrubs the WAL."""
        latest = {prompt.id: prompt for _, prompt in writer.appended if prompt}
        for prompt in latest.values():
            if not (prompt.is_live or prompt.is_shown):
                self.db.execute("DELETE FROM texts WHERE prompt = ?", (prompt.id,))

    def _spread(self, writer: Writer) -> None:
        """Follow a commit. Nothing here may fail it: whatever is skipped, the desk catches up."""
        for event, prompt in writer.appended:
            if prompt is not None and isinstance(event, e.Ending):
                system.ring(self.home.bell(prompt.id))
            elif (owner := owner_of(type(event))) and (bell := owner.bell(event)):
                system.ring(self.home.bell(bell))
        if self.rings_desk and writer.appended:
            system.ring(self.home.desk_bell)
        with suppress(OSError, sqlite3.OperationalError):
            _remove_markers(self.home, self, writer.appended)
            if any(isinstance(event, e.Ending | e.Faulted) for event, _ in writer.appended):
                relay_log.flush(self.database, self.home.relay_log)


@contextmanager
def open_journal(
    home: Home, timeout: float = TIMEOUT, clock: Clock | None = None
) -> Iterator[Journal]:
    """Open the journal, creating it if need be. One found damaged is set aside for a new one."""
    home.secure()
    database = Database(home, timeout)
    try:
        database.connect()
        yield Journal(home, database, clock or SteadyClock(home))
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise JournalError(f"{home.journal} cannot be used: {error}") from error
        folder = database.set_aside()
        with open_journal(home, timeout, clock) as fresh, fresh.write() as writer:
            writer.append(None, e.Faulted("journal", "DamagedJournal"))
            writer.append(None, e.Flagged(e.DAMAGE_UNTOLD, True))
        raise JournalReplaced(f"the journal was damaged, and is set aside in {folder}") from error
    finally:
        database.close()


def _add_markers(home: Home, appended: Appended) -> None:
    """Empty files that tell the shell launcher whether an event is worth starting Python for.

    `run/session.ID` exists while that session has an unsettled prompt, and `run/away` while the
    switch is on. They change only under the journal's lock.
    """
    for event, _ in appended:
        match event:
            case e.Opened(session=session) if session:
                _of_session(home, session).touch(mode=0o600)
            case e.Flagged(e.AWAY, True):
                (home.run / e.AWAY).touch(mode=0o600)


def _remove_markers(home: Home, journal: Queries, appended: Appended) -> None:
    for event, prompt in appended:
        if isinstance(event, e.Flagged) and not journal.flag(e.AWAY):
            (home.run / e.AWAY).unlink(missing_ok=True)
        may_be_the_last = isinstance(event, e.Ending | e.Settled) and prompt and prompt.settled
        if prompt and may_be_the_last and not journal.unsettled(prompt.session):
            _of_session(home, prompt.session).unlink(missing_ok=True)


def _restore_markers(home: Home, journal: Queries) -> None:
    wanted = {_of_session(home, p.session) for p in journal.live() if p.session and not p.settled}
    if journal.flag(e.AWAY):
        wanted.add(home.run / e.AWAY)
    present = {*home.run.glob("session.*"), *home.run.glob(e.AWAY)}
    for path in wanted - present:
        path.touch(mode=0o600)
    for path in present - wanted:
        path.unlink(missing_ok=True)


def _of_session(home: Home, session: str) -> Path:
    return home.run / f"session.{session}"
