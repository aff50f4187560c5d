"""Work on the journal as a whole: erasing text, and rebuilding the projections."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from relay_fsm.adapters.system import sync
from relay_fsm.core.prompt import Prompt
from relay_fsm.home import Home
from relay_fsm.journal import projections
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import Journal

_NEVER_LEFT = "NOT live AND parts_posted + unconfirmed = 0"
_BLOCK = 1 << 20


def erase(journal: Journal, ended_before: float) -> int:
    """Erase the text of closed prompts, and return how many had any.

    A prompt keeps its text until its ending is announced, and the fingerprint of its call until
    the session has moved past it. One that never left the computer goes whatever its age.
    """
    with journal.write():
        rows = journal.db.execute(
            f"""SELECT prompt, slot FROM texts CROSS JOIN prompts ON prompts.id = texts.prompt
            WHERE ended <= ? OR ({_NEVER_LEFT})""",
            (ended_before,),
        ).fetchall()
        live = {prompt.id: prompt for prompt in journal.live()}
        due = [
            (prompt_id, slot)
            for prompt_id, slot in rows
            if (prompt := live.get(prompt_id)) is None
            or (prompt.story and not prompt.is_untold and slot != Slot.CALL)
        ]
        journal.db.executemany("DELETE FROM texts WHERE prompt = ? AND slot = ?", due)
    return len({prompt_id for prompt_id, _ in due})


def erase_attached(journal: Journal, before: float) -> int:
    """Erase what features have attached to events, and return how many pieces there were."""
    with journal.write():
        count = journal.db.execute(
            """DELETE FROM texts WHERE prompt > '#' AND prompt < '$'
            AND (SELECT time FROM events WHERE seq = CAST(substr(texts.prompt, 2) AS INT)) <= ?""",
            (before,),
        ).rowcount
        for path in journal.home.files.glob("*"):
            seq = path.name.partition("-")[0]
            if not (seq.isdecimal() and journal.attached(int(seq), Slot.REQUEST)):
                _erase_file(path)
    return count


def has_erased_since(journal: Journal, seq: int) -> bool:
    """Whether a later event settled a prompt that never left, and so erased its text."""
    sql = f"""SELECT 1 FROM events CROSS JOIN prompts ON prompts.id = events.prompt
        WHERE seq > ? AND {_NEVER_LEFT} LIMIT 1"""
    return bool(journal.db.execute(sql, (seq,)).fetchall())


def erase_damaged(home: Home) -> int:
    """Remove the journals that were set aside, since their text cannot be picked out."""
    folders = [f for f in home.root.glob("damaged-*") if f.is_dir() and not f.is_symlink()]
    for folder in folders:
        for path in folder.glob(f"{home.journal.name}*"):
            _erase_file(path)
        shutil.rmtree(folder)
    return len(folders)


def _erase_file(path: Path) -> None:
    if path.is_file() and not path.is_symlink():
        _overwrite(path)
        path.unlink()


def _overwrite(path: Path) -> None:
    with path.open("r+b", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        while (left := size - file.tell()) > 0:
            file.write(bytes(min(left, _BLOCK)))
        sync(file.fileno())


def scrub(journal: Journal) -> bool:
    """Empty the WAL, where erased text lingers. False if a reader is in the way for now."""
    db = journal.db
    with journal.database.locked():
        [(timeout,)] = db.execute("PRAGMA busy_timeout").fetchall()
        # Every writer waits while this does.
        db.execute("PRAGMA busy_timeout = 200").fetchall()
        try:
            [(busy, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        finally:
            db.execute(f"PRAGMA busy_timeout = {timeout}").fetchall()
    return not busy


def rebuild(journal: Journal, progress: Callable[[int], object] = int) -> None:
    """Replay every event into empty projections, reporting each seq that is a round thousand."""
    with journal.write():
        for table in projections.tables():
            journal.db.execute(f"DELETE FROM {table}")
        live: dict[str, Prompt] = {}  # saves reading each prompt back for its next event
        for entry in journal.entries():
            before = entry.prompt and (live.get(entry.prompt) or journal.prompt(entry.prompt))
            after = projections.project(journal.db, entry, before or None)
            if after is not None:
                live[after.id] = after
                if not after.is_live:
                    del live[after.id]
            if entry.seq % 1000 == 0:
                progress(entry.seq)
    journal.catch_up()
