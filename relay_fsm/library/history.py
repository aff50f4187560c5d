"""Reading, following and replaying the journal's events."""

import threading
from collections.abc import Iterable, Iterator

from relay_fsm import config
from relay_fsm.asking import GLANCE
from relay_fsm.core.events import Entry, Opened
from relay_fsm.core.machine import apply, begin
from relay_fsm.core.prompt import Prompt
from relay_fsm.home import Home
from relay_fsm.journal import reading
from relay_fsm.journal.database import JournalReplaced, inode_of
from relay_fsm.journal.store import open_journal
from relay_fsm.library.calling import Folder, home_at


def read_journal(after: int = 0, *, home: Folder | None = None) -> Iterator[Entry]:
    """The entries whose `seq` is above `after`, oldest first."""
    at_once = threading.Event()
    at_once.set()
    return follow_journal(after, home=home, cancel=at_once)


def follow_journal(
    after: int | None = None, *, home: Folder | None = None, cancel: threading.Event | None = None
) -> Iterator[Entry]:
    """Entries as they are written, from this call on or from `after`, until `cancel` is set."""
    if not isinstance(after, int | None):
        raise TypeError(f"after must be an entry's seq, not {type(after).__name__}")
    place = home_at(home)
    if not place.journal.exists():
        config.load(place, {})  # a mistaken folder must not read as an empty journal
        with open_journal(place):
            pass
    # Not in the generator, which would run only once the caller asked for an entry.
    with reading.read_journal(place) as journal:
        start = journal.last_seq() if after is None else after
    return _entries(place, start, cancel or threading.Event())


def replay(entries: Iterable[Entry]) -> dict[str, Prompt]:
    """Each prompt that these entries open, by its id, as they leave it. It does no I/O."""
    prompts: dict[str, Prompt] = {}
    for _, time, prompt_id, event in entries:
        if prompt_id is not None and isinstance(event, Opened):
            prompts.setdefault(prompt_id, begin(prompt_id, event, time))
        elif prompt_id in prompts:
            prompts[prompt_id] = apply(prompts[prompt_id], event, time)
    return prompts


def _entries(home: Home, after: int, cancel: threading.Event) -> Iterator[Entry]:
    inode = inode_of(home)
    with reading.read_journal(home) as journal:
        while inode_of(home) == inode:  # a connection goes on reading a file that is gone
            for entry in journal.entries(after):
                after = entry.seq
                yield entry
            if cancel.wait(GLANCE):
                return
    raise JournalReplaced(f"{home.journal} was moved or removed while in use")
