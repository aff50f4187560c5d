"""The dashboard: how soon it starts, and each page on a long journal against a short one."""

import subprocess
import time
from contextlib import closing, contextmanager
from functools import partial

from tests.benchmarks.harness import few_medians, medians, row
from tests.support.dashboard import Dashboard

PAGES = {
    "overview": "/",
    "overview's refresh": "/now",
    "History": "/history",
    "History of what was allowed in a week": "/history?since=7d&verdict=allow",
    "History of one project": "/history?project=shop",
    "History, searched for a word that is not there": "/history?search=nowhere",
    "page of one prompt": "/prompt/{prompt}",
    "SQL editor": "/journal",
    "editor's first query": "/journal?sql=SELECT+*+FROM+history+LIMIT+20",
    "`prompts` table": "/journal/prompts",
    "`events` table": "/journal/events",
    "`failures` view": "/journal/failures",
    "`sessions` view": "/journal/sessions",
    "`outcomes_by_day` view": "/journal/outcomes_by_day",
    "`waiting_time` view": "/journal/waiting_time",
    "`asked_tools` view": "/journal/asked_tools",
}


def dashboard(small, large):
    base, link, page = few_medians(large.baseline, partial(to_link, large), partial(to_page, large))
    row(
        "`ui` to its printed link; to its first page",
        "",
        f"{link / base:.1f} B; {page / base:.1f} B",
    )
    with served(small) as visit_small, served(large) as visit_large:
        for name, path in PAGES.items():
            short, long = medians(partial(visit_small, path), partial(visit_large, path))
            found = f"{long / short:.2f}x ({long * 1000:.0f} ms)"
            row(f"The dashboard's {name}, long journal against short", "1.2x", found)


def to_link(bench):
    started = time.monotonic()
    with launched(bench) as process:
        assert process.stdout.readline(), process.stderr.read()
        return time.monotonic() - started


def to_page(bench):
    started = time.monotonic()
    with served(bench) as visit:
        visit("/")
        return time.monotonic() - started


@contextmanager
def launched(bench):
    command = [bench.python, "-I", "-m", "relay_fsm", "ui"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=bench.relay.env, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served(bench):
    """A function that fetches a page, and gives the seconds that it took."""
    [latest] = bench.relay.sql("SELECT id FROM prompts ORDER BY number DESC LIMIT 1")

    def visit(path):
        started = time.monotonic()
        ui.http.get(path.format(prompt=latest["id"])).raise_for_status()
        return time.monotonic() - started

    with launched(bench) as process, closing((ui := Dashboard(process)).http):
        ui.http.get(ui.link)
        yield visit
