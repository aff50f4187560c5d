"""Runs the tests for Windows under Wine, offline. Arguments go to pytest in place of the list."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.offline import go_offline, is_offline
from tests.support.wine import inside, python

TESTS = Path(__file__).parents[2] / "windows/portable.txt"
JOINING = "tests/machines/test_from_windows.py"
# Wine keeps a descriptor for each look at a database that is open, and runs out of them.
TOO_MANY_FILES = "(hundred_prompts or five_hundred)"
TOOLS = {"WINDOWS_CLIENT": r"Z:\rig\claude\claude.exe", "WINDOWS_WHEELS": r"Z:\rig\wheels"}


def main(*arguments):
    go_offline()
    if not is_offline():
        sys.exit("This needs a network namespace, and so root.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that Wine is ended
    tests = [word for word in arguments or TESTS.read_text().split() if word != JOINING]
    try:
        # Started first, or Wine's own services would keep a test's pipe open.
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(inside("sh", "-c", "wineserver --persistent && wineboot"), **quiet)
        command = python(
            "-m",
            "pytest",
            "-q",
            "-k",
            f"not {TOO_MANY_FILES}",
            *tests,
            CI=os.environ.get("CI", ""),
            **TOOLS,
        )
        status = subprocess.run(command, stdin=subprocess.DEVNULL).returncode if tests else 0
        if JOINING in arguments or not arguments:  # its hub is on Linux, and so its pytest
            command = [sys.executable, "-m", "pytest", "-q", JOINING]
            status |= subprocess.run(command, env=os.environ | {"WINE_RUNS": "1"}).returncode
        return status
    finally:
        subprocess.run(inside("wineserver", "--kill"))


sys.exit(main(*sys.argv[1:]))
