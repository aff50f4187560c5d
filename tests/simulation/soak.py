"""`make soak`: many more histories than the tests run. `--first N --count 1` replays one."""

import argparse
import gc
import logging
import multiprocessing
import sys
import traceback
from collections import Counter
from functools import lru_cache, partial

from rich.progress import track

from relay_fsm.core.display import masking
from tests.simulation.history import History, play
from tests.simulation.link import LinkHistory

logging.disable(logging.WARNING)  # the desk's, about each send that was made to fail


# Histories repeat a few texts, and finding secrets in them again would take an eighth of the time.
_secrets_in = masking.secrets_in
masking.secrets_in = lru_cache(4096)(lambda *arguments: list(_secrets_in(*arguments)))
gc.freeze()
gc.set_threshold(100_000)


def attempt(kind, seed):
    try:
        return play(seed, kind)
    except Exception:
        print(f"Seed {seed} failed.\n{traceback.format_exc()}", flush=True)
        return Counter(broken=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--linked", action="store_true", help="with a hub and two machines")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    playing = partial(attempt, LinkHistory if arguments.linked else History)
    with multiprocessing.Pool() as pool:
        results = track(pool.imap_unordered(playing, seeds, 20), "Histories", total=len(seeds))
        tally = sum(results, Counter())
    print(f"{len(seeds) - tally['broken']:,} of {len(seeds):,} histories held: {dict(tally)}")
    sys.exit(tally["broken"] > 0)
