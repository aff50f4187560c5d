"""Times as people type and read them, in the computer's own zone."""

import re
import time
from contextlib import suppress
from datetime import date, datetime, timedelta

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(
    r"(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?"
)
_DAYS_AGO = {"today": 0, "yesterday": 1}


def start_of(text: str, now: float) -> float:
    """For `since`: a day begins at its midnight. Raises ValueError, with advice."""
    return _moment(text, now, days_later=0)


def end_of(text: str, now: float) -> float:
    """For `until`: a day is included whole. Raises ValueError, with advice."""
    return _moment(text, now, days_later=1)


def readable(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def _moment(text: str, now: float, days_later: int) -> float:
    text = " ".join(text.lower().split())
    if age := _AGE.fullmatch(text):
        return now - float(age[1]) * _UNITS[age[2][0]]
    try:
        if day := _day(text, now):
            # By the calendar, since a day on which the clocks change is not 24 hours long.
            return datetime.combine(day + timedelta(days_later), datetime.min.time()).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(
            "give today, yesterday, an age such as 30m, 2h or 7d, or a date such as 2026-10-29"
        ) from None


def _day(text: str, now: float) -> date | None:
    if text in _DAYS_AGO:
        return date.fromtimestamp(now) - timedelta(_DAYS_AGO[text])
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
