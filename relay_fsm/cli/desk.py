"""The desk as commands start, stop and question it. They reach the phone only through it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from relay_fsm.adapters import system
from relay_fsm.desk.process import NO_START, DeskProcess, LinkState, Report
from relay_fsm.home import Home
from relay_fsm.journal.store import open_journal

REPORTING_TIME = 20.0
CONNECTING_TIME = 150.0  # longer than any channel takes to give up
STOPPING_TIME = 30.0


class DeskError(click.ClickException):
    pass


def is_connected(home: Home) -> bool:
    desk = DeskProcess(home)
    report = desk.report() if desk.is_running() else None
    return report is not None and report.link == LinkState.UP


@contextmanager
def stopped(home: Home) -> Iterator[None]:
    """Stop the desk, and hold its lock so that no hook starts another."""
    while (lock := DeskProcess(home).claim(timeout=0.2)) is None:
        stop_desk(home)
    try:
        yield
    finally:
        os.close(lock)


def verdict(home: Home) -> Report:
    """A fresh report from a desk that has connected or failed to. One is started if need be."""
    desk = DeskProcess(home)
    desk.replace_if_suspended()
    if desk.is_running() and (report := desk.report()) and report.link == LinkState.DOWN:
        with open_journal(home) as journal:
            is_resting = not journal.count_open()
        if is_resting:  # for up to a minute between tries, so its trouble may be over
            stop_desk(home)
    before, started = desk.pulse(), time.monotonic()
    desk.ensure()
    system.ring(home.desk_bell)
    while True:
        report, waited = desk.report(), time.monotonic() - started
        if not desk.is_running():
            raise DeskError(NO_START)
        if report and desk.pulse() != before:
            if report.link in (LinkState.UP, LinkState.DOWN) or waited > CONNECTING_TIME:
                return report
        elif waited > REPORTING_TIME:
            which = process_of(desk) if report else "a `relay-fsm setup` that still runs"
            raise DeskError(f"The relay does not respond. See desk.log, and end {which}.")
        time.sleep(0.05)


def trouble_in(report: Report) -> str:
    return report.trouble or (
        "" if report.link == LinkState.UP else "No connection yet. See desk.log."
    )


def process_of(desk: DeskProcess) -> str:
    """Words for a desk's process. Its id is not given where that would name another."""
    pid = desk.pid()
    return f"process {pid}" if pid else "its process, in the container or sandbox that started it"


def stop_desk(home: Home) -> bool:
    """Return whether one was running, once it has stopped."""
    desk = DeskProcess(home)
    if not home.run.is_dir():
        return False
    was_running = desk.is_running()
    desk.ask_to_stop()  # even if none runs, or the service would be about to start one
    if not was_running:
        return False
    desk.resume()
    system.ring(home.desk_bell)
    if not desk.has_stopped(STOPPING_TIME):
        if desk.report():
            raise DeskError(f"The relay is stuck. End {process_of(desk)}.")
        raise DeskError("The relay does not stop, or a `relay-fsm setup` is still running.")
    return True
