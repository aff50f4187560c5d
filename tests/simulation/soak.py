"""`make soak`: many more histories than the tests run. `--first N --count 1` replays one."""

import argparse
import logging
import multiprocessing
from collections import Counter

from rich.progress import track

from tests.simulation.history import play

logging.disable(logging.WARNING)  # the desk's, about each send that was made to fail

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    tally = Counter()
    with multiprocessing.Pool() as pool:
        for result in track(pool.imap_unordered(play, seeds, 20), "Histories", total=len(seeds)):
            tally += result
    print(f"{len(seeds):,} histories held: {dict(tally.most_common())}")
