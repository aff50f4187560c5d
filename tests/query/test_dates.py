import time
from datetime import UTC, datetime

import pytest

from relay_fsm.journal import dates

NOW = datetime(2026, 11, 2, 3, 30, tzinfo=UTC).timestamp()  # the evening after the clocks change


@pytest.fixture(autouse=True)
def in_new_york():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        (" Today ", "2026-11-01 00:00:00", "2026-11-02 00:00:00"),
        ("yesterday", "2026-10-31 00:00:00", "2026-11-01 00:00:00"),
        ("2026-10-29", "2026-10-29 00:00:00", "2026-10-30 00:00:00"),
        ("2026-10-29 09:00", "2026-10-29 09:00:00", "2026-10-29 09:00:00"),
        ("2026-10-29T09:00Z", "2026-10-29 05:00:00", "2026-10-29 05:00:00"),
        ("1.5H", "2026-11-01 21:00:00", "2026-11-01 21:00:00"),
        ("30 minutes ago", "2026-11-01 22:00:00", "2026-11-01 22:00:00"),
    ],
)
def test_times_are_local_and_a_day_is_whole(text, start, end):
    found = (dates.readable(read(text, NOW)) for read in (dates.start_of, dates.end_of))
    assert tuple(found) == (start, end)


@pytest.mark.parametrize("text", ["", "soon", "2 months", "2026-13-01", "9999-12-31", "10/11/26"])
def test_anything_else_gets_advice(text):
    with pytest.raises(ValueError, match="give today, yesterday"):
        dates.end_of(text, NOW)
