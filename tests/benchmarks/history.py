"""A long journal, made of the events of answered prompts."""

from relay_fsm.core import events as e
from relay_fsm.core.events import Role, Standing
from relay_fsm.journal.codec import encode

START = 1_700_000_000.0


def write_events(journal, count):
    """Append about this many events without projecting them."""
    rows = (
        (START + 60 * number, f"p{number}" if has_prompt else None, *encode(event))
        for number in range(count // 12)
        for has_prompt, event in _life(number)
    )
    with journal.write():
        sql = "INSERT INTO events (time, prompt, type, data) VALUES (?, ?, ?, ?)"
        journal.db.executemany(sql, rows)


def _life(number):
    seq, tag = 12 * number + 1, f"{number % 0xFFF:03x}a"
    where = ("permission", Standing.BESIDE_DIALOG, f"s{number // 50}", f"project{number % 7}")
    yield True, e.Opened(*where, 300, 80_000, 60, tool="Bash", tag=tag)
    yield True, e.Dispatched(e.Cause.IDLE, "project")
    yield True, e.Submitted(Role.PART, 0, 1)
    yield True, e.Posted(seq + 2, Role.PART, str(seq))
    yield True, e.Sent()
    yield True, e.Answered("allow")
    yield False, e.Heard(f"1:{seq}")
    yield True, e.Taken()
    yield True, e.Submitted(Role.ENDING)
    yield True, e.Posted(seq + 8, Role.ENDING, str(seq + 1))
    yield True, e.Announced("answered")
    yield True, e.Settled()
