"""Reading the journal. Every read finishes, since a half-read cursor makes the WAL grow."""

import json
from collections.abc import Iterator
from enum import StrEnum
from itertools import starmap
from sqlite3 import Connection
from typing import Any

from relay_fsm.core.events import ChatMessage, Entry, Event
from relay_fsm.core.prompt import Answer, Prompt, State
from relay_fsm.journal.codec import PROMPT_FIELDS, decode, encode, revive

_SELECT_PROMPTS = f"SELECT {PROMPT_FIELDS} FROM prompts"
_PAGE = 2000


class Slot(StrEnum):
    """The pieces of text that a prompt or an event can have."""

    REQUEST = "request"
    CONTEXT = "context"
    CALL = "call"
    DRAFT = "draft"
    ANSWER = "answer"
    MESSAGE = "letter"


def attachment_key(seq: int) -> str:
    """What stands in `texts.prompt` for text that belongs to an event. These sort by seq."""
    return f"#{seq:012}"


class Queries:
    def __init__(self, db: Connection) -> None:
        self.db = db

    def prompt(self, prompt_id: str | None) -> Prompt | None:
        return next(iter(self._prompts("WHERE id = ?", prompt_id)), None)

    def tagged(self, tag: str) -> Prompt | None:
        return next(iter(self._prompts("WHERE tag = ? ORDER BY number DESC LIMIT 1", tag)), None)

    def latest(self) -> Prompt | None:
        return next(iter(self._prompts("ORDER BY number DESC LIMIT 1")), None)

    def live(self) -> list[Prompt]:
        """Oldest first, the prompts about which anything is still owed or to be learned."""
        return self._prompts("WHERE live ORDER BY number")

    def open_prompts(self) -> list[Prompt]:
        return self._prompts("WHERE ended IS NULL ORDER BY number")

    def live_on(self, machine: str) -> list[Prompt]:
        return self._prompts("WHERE live AND machine = ? ORDER BY number", machine)

    def count_live_on(self, machine: str) -> int:
        return int(self._value("SELECT count(*) FROM prompts WHERE live AND machine = ?", machine))

    def error_of(self, prompt: Prompt) -> str:
        """The word for why it failed, if it did."""
        sql = (
            "SELECT json_extract(data, '$.error') FROM events WHERE prompt = ? AND type = 'failed'"
        )
        return str(self._value(sql, prompt.id) or "") if prompt.state is State.FAILED else ""

    def count_open(self, machine: str | None = None) -> int:
        """On every machine, unless one is given. This one has no name."""
        sql = "SELECT count(*) FROM prompts WHERE ended IS NULL AND machine = coalesce(?, machine)"
        return int(self._value(sql, machine))

    def touched(self, after: int, up_to: int) -> list[str]:
        """The ids of the prompts that those events are about, oldest first."""
        sql = "SELECT prompt FROM events WHERE seq > ? AND seq <= ? ORDER BY seq"
        rows = self.db.execute(sql, (after, up_to)).fetchall()
        return list(dict.fromkeys(prompt_id for (prompt_id,) in rows if prompt_id))

    def unsettled(self, session: str) -> list[Prompt]:
        return self._prompts("WHERE live AND session = ? AND NOT settled ORDER BY number", session)

    def ended_since(self, time: float) -> list[Prompt]:
        """The latest of those that were shown."""
        where = "WHERE ended >= ? AND parts_posted + unconfirmed > 0"
        return self._prompts(f"{where} ORDER BY ended DESC LIMIT 100", time)

    def last_answered(self) -> Prompt | None:
        """Turns apart, since a reply to one of them can reach a later one."""
        where = (
            "WHERE ended > 0 AND standing != 'after_turn' AND (verdict > '' OR why = 'dismissed')"
        )
        return next(iter(self._prompts(f"{where} ORDER BY ended DESC LIMIT 1")), None)

    def has_later_prompt(self, prompt: Prompt) -> bool:
        """In the same session."""
        sql = """SELECT 1 FROM prompts
            WHERE number > (SELECT number FROM prompts WHERE id = ?) AND session = ? LIMIT 1"""
        return bool(self._value(sql, prompt.id, prompt.session))

    def count_answered(self, kind: str, since: float, most: int) -> int:
        sql = """SELECT count(*) FROM (SELECT 1 FROM prompts INDEXED BY prompts_by_end
            WHERE ended >= ? AND kind = ? AND state = 'answered' ORDER BY ended DESC LIMIT ?)"""
        return int(self._value(sql, since, kind, most))

    def unsent(self, since: float) -> list[Prompt]:
        """Those that should have gone to the phone, and ended before any of them got there."""
        return self._prompts(
            """INDEXED BY prompts_by_end WHERE ended >= ? AND parts_posted + unconfirmed = 0 AND (
                state IN ('failed', 'timed_out') AND dispatched
                OR why IN ('session_closed', 'vanished') AND ended > dispatched + 5
                OR state = 'failed' AND EXISTS (
                    SELECT 1 FROM events WHERE prompt = prompts.id
                    AND json_extract(data, '$.error') = 'DeskUnavailable'
                )
            ) ORDER BY number""",
            since,
        )

    def sightings(self, prompt: Prompt, since: float) -> list[tuple[str, int, str]]:
        """The session, client and label of the project's recent prompts, and of its session's."""
        return self.db.execute(
            """SELECT DISTINCT session, client, label FROM prompts
            WHERE number > (SELECT max(number) FROM prompts) - 1000
            AND project = ? AND machine = ? AND (session = ? OR opened >= ?)""",
            (prompt.project, prompt.machine, prompt.session, since),
        ).fetchall()

    def is_recent_tag(self, tag: str, among: int) -> bool:
        sql = """SELECT 1 FROM prompts
            WHERE tag = ? AND (live OR number > (SELECT max(number) FROM prompts) - ?)"""
        return bool(self._value(sql, tag, among))

    def post(self, ref: str | None) -> ChatMessage | None:
        return next(iter(self._posts("WHERE ref = ? ORDER BY id DESC LIMIT 1", ref)), None)

    def posts_of(self, prompt_id: str) -> list[ChatMessage]:
        return self._posts("WHERE prompt = ? ORDER BY id", prompt_id)

    def last_part(self, prompt: Prompt) -> str | None:
        """The ref of the message that ends its text, once that has been posted."""
        sql = """SELECT ref FROM posts WHERE prompt = ? AND role = 'part' AND position = ?
            AND ref IS NOT NULL ORDER BY id DESC LIMIT 1"""
        ref: str | None = self._value(sql, prompt.id, prompt.parts - 1)
        return ref

    def latest_posts(self) -> list[ChatMessage]:
        return self._posts("ORDER BY id DESC LIMIT 40")

    def last_other_voice(self) -> ChatMessage | None:
        """The latest message of an agent, a second relay or a group's member."""
        where = "WHERE id > (SELECT max(id) FROM posts) - 10000 AND role IN ('agent', 'stray')"
        return next(iter(self._posts(f"{where} ORDER BY id DESC LIMIT 1")), None)

    def flags(self, prefix: str) -> list[str]:
        """Those that are on and start so."""
        rows = self.db.execute("SELECT flag FROM flags WHERE flag GLOB ?", (f"{prefix}*",))
        return [flag for (flag,) in rows.fetchall()]

    def has_heard(self, key: str | None) -> bool:
        return bool(self._value("SELECT 1 FROM heard WHERE key = ?", key))

    def has_since(self, event: Event, time: float) -> bool:
        """Whether that very event came after the time. It reads no further back."""
        sql = """SELECT 1 FROM events WHERE type = ? AND data = ? AND seq > coalesce(
            (SELECT seq FROM events WHERE time <= ? ORDER BY seq DESC LIMIT 1), 0)"""
        return bool(self._value(sql, *encode(event), time))

    def flag(self, flag: str) -> bool:
        return bool(self._value("SELECT 1 FROM flags WHERE flag = ?", flag))

    def text(self, prompt_id: str, slot: Slot) -> Any:
        """None if there never was any, or if it has been erased."""
        return json.loads(self.stored_text(prompt_id, slot))

    def stored_text(self, prompt_id: str, slot: Slot) -> str:
        """The same, still as JSON."""
        sql = "SELECT json FROM texts WHERE prompt = ? AND slot = ?"
        return str(self._value(sql, prompt_id, slot) or "null")

    def stored_length(self, prompt_id: str, slot: Slot) -> int:
        sql = "SELECT length(json) FROM texts WHERE prompt = ? AND slot = ?"
        return int(self._value(sql, prompt_id, slot) or 0)

    def attached(self, seq: int, slot: Slot) -> Any:
        return self.text(attachment_key(seq), slot)

    def pseudonym(self, name: str) -> str:
        """What stands in events for a name that they must not hold, such as a phone number."""
        import hmac

        salt = self._value("SELECT salt FROM bridge_salt")  # the table keeps its first name
        return hmac.digest(salt, name.encode(), "sha256").hex()[:16]

    def answer(self, prompt_id: str) -> Answer | None:
        stored = self.text(prompt_id, Slot.ANSWER)
        return None if stored is None else Answer(*stored)

    def last_seq(self) -> int:
        return int(self._value("SELECT max(seq) FROM events") or 0)

    def is_log_behind(self) -> bool:
        return bool(self._value("SELECT (SELECT max(id) FROM log) > line FROM log_cursor"))

    def entries(self, after: int = 0) -> Iterator[Entry]:
        sql = "SELECT seq, time, prompt, type, data FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        while rows := self.db.execute(sql, (after, _PAGE)).fetchall():
            yield from filter(None, starmap(decode, rows))
            after = rows[-1][0]

    def _prompts(self, where: str, *values: object) -> list[Prompt]:
        rows = self.db.execute(f"{_SELECT_PROMPTS} {where}", values).fetchall()
        return [revive(Prompt, row) for row in rows]

    def _posts(self, where: str, *values: object) -> list[ChatMessage]:
        rows = self.db.execute(f"SELECT * FROM posts {where}", values).fetchall()
        return [revive(ChatMessage, row) for row in rows]

    def _value(self, sql: str, *values: object) -> Any:
        rows = self.db.execute(sql, values).fetchall()
        return rows[0][0] if rows else None
