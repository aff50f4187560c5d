from collections import Counter

import pytest

from tests.simulation.history import play

BATCH = 150


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_the_invariants_hold_through_every_history(first):
    tally = sum(map(play, range(first, first + BATCH)), Counter())
    # A simulation in which nothing gets through would prove nothing.
    assert tally["consent"] >= BATCH / 5
    assert min(tally["notes"], tally["stops"]) >= BATCH / 10
    assert {"timed out", "send failed", "answered at the Mac", "quieted"} <= set(tally)


def test_a_seed_replays_the_same_history():
    assert [play(seed) for seed in range(5)] == [play(seed) for seed in range(5)]
