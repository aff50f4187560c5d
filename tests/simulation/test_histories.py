from collections import Counter

import pytest

from tests.simulation.history import play
from tests.simulation.link import LinkHistory

BATCH, LINKED_BATCH = 150, 75


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_the_invariants_hold_through_every_history(first):
    tally = sum(map(play, range(first, first + BATCH)), Counter())
    # A simulation in which nothing gets through would prove nothing.
    assert tally["consent"] >= BATCH / 5
    assert min(tally["notes"], tally["stops"]) >= BATCH / 10
    assert {"timed out", "send failed", "answered at the Mac", "quieted"} <= set(tally)


@pytest.mark.parametrize("first", [0, LINKED_BATCH])
def test_they_hold_across_the_link(first):
    seeds = range(first, first + LINKED_BATCH)
    tally = sum((play(seed, LinkHistory) for seed in seeds), Counter())
    assert tally["taken afar"] >= LINKED_BATCH / 5
    assert {"doubted", "notes on box", "answered at the Mac"} <= set(tally)


def test_a_seed_replays_the_same_history():
    assert [play(seed) for seed in range(5)] == [play(seed) for seed in range(5)]
