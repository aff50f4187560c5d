"""What reading the history costs: `log`, `show`, `sql`, and the query behind the dashboard."""

import time
from pathlib import Path

from relay_fsm.journal import history
from relay_fsm.journal.reading import read_journal
from tests.benchmarks.harness import few_medians, row
from tests.benchmarks.history import RARE_PROJECT, RARE_SESSION

ROWS = 30_000

FILTERS = {
    "no filter": [{}],
    "a common value": [{"kind": "permission"}, {"verdict": "allow"}],
    "a rare value": [{"project": RARE_PROJECT}, {"session": RARE_SESSION[:8]}],
    "no match": [{"outcome": "quieted"}, {"kind": "permission", "project": "nowhere"}],
    "a search": [{"search": "git push"}, {"search": "nowhere"}],
}


def queries(small, large):
    """`small` and `large` are benches with a short journal and a long one."""
    base, *times = few_medians(
        large.baseline,
        _command(large, "log"),
        _command(large, "show"),
        _command(large, "sql", "SELECT * FROM history LIMIT 20"),
        large.status,
    )
    row("`log`; `show`; `sql`; `status`", "", "; ".join(f"{t / base:.1f} B" for t in times))
    for name, filters in FILTERS.items():
        ratios = [_ratio(*(_log(b, **wanted) for b in (large, small))) for wanted in filters]
        row(f"`log` with {name}, long journal against short", "1.2x", f"{max(ratios):.2f}x")
    today = _ratio(*(_log(b, since="today", verdict="allow") for b in (large, small)))
    row("`log --since today --verdict allow`, the same", "1.2x", f"{today:.2f}x")
    for name, filters in FILTERS.items():
        pairs = [few_medians(_page(large, wanted), _page(small, wanted)) for wanted in filters]
        long, short = max(pairs, key=lambda pair: pair[0] / pair[1])
        found = f"{long / short:.2f}x ({long * 1000:.1f} ms)"
        row(f"A page of history with {name}, long journal against short", "1.2x", found)
    _export(large)


def _export(b):
    theirs = [Path(b.python).with_name("sqlite-utils"), "query", b.relay.home.journal]
    for table in ("prompts", "events"):
        query = f"SELECT * FROM {table} LIMIT {ROWS}"
        for form, target in (("--csv", "2x"), ("--json", "")):
            command = [*theirs, query, *([form] if form == "--csv" else [])]  # JSON is its default
            ratio = _ratio(_command(b, "sql", form, query), lambda command=command: b.run(command))
            row(f"`sql {form}` of {ROWS:,} {table}, against sqlite-utils", target, f"{ratio:.2f}x")


def _ratio(measure, baseline):
    measured, base = few_medians(measure, baseline)
    return measured / base


def _command(b, *arguments):
    quietly = ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh"]  # `log` says when it finds nothing
    return lambda: b.run([*quietly, b.python, "-I", "-m", "relay_fsm", *arguments])


def _log(b, **options):
    return _command(b, "log", *(f"--{name}={value}" for name, value in options.items()))


def _page(b, wanted):
    def measure():
        started = time.monotonic()
        with read_journal(b.relay.home) as journal:
            history.page(journal, history.Filter(**wanted))
        return time.monotonic() - started

    return measure
