"""A process that opens and ends prompts until it is killed, printing each commit as it is made."""

import os
import sys

from relay_fsm.core import events as e
from relay_fsm.home import Home
from relay_fsm.journal.store import open_journal

OPENED = e.Opened("permission", e.Standing.BESIDE_DIALOG, "s", "project", 300, 300, 0)


def write_for_ever(home, acknowledgements):
    with open_journal(home, timeout=60) as journal:
        while True:
            prompt_id = os.urandom(8).hex()
            with journal.write() as writer:
                writer.open(prompt_id, OPENED, {})
                writer.append(prompt_id, e.Dispatched(e.Cause.IDLE))
            os.write(acknowledgements, f"{prompt_id} dispatched\n".encode())
            with journal.write() as writer:
                writer.append(prompt_id, e.TimedOut())
                writer.append(prompt_id, e.Settled())  # which frees its tag
            os.write(acknowledgements, f"{prompt_id} timed_out\n".encode())


if __name__ == "__main__":
    write_for_ever(Home.find(), sys.stdout.fileno())
