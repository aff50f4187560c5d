import subprocess
import sys

import pytest

from relay_fsm.cli.main import _sections, main

LISTED = {name: line for commands in _sections().values() for name, (_, line) in commands.items()}
HEAVY = ("httpx", "jsonschema", "markdown_it", "mcp", "regex", "rich")


def test_each_line_is_the_first_sentence_of_its_commands_own_help():
    assert {n: main.get_command(None, n).get_short_help_str(200) for n in LISTED} == LISTED


@pytest.mark.parametrize(
    "code",
    [
        "main(['--help'], standalone_mode=False)",
        "main(['stop', '--help'], standalone_mode=False)",
        "main(['away', '--help'], standalone_mode=False)",
        "main(['ask', '--help'], standalone_mode=False); from relay_fsm import ask, notify",
    ],
)
def test_nothing_heavy_is_loaded(code):
    report = f"import sys; print([name for name in {HEAVY} if name in sys.modules])"
    program = f"from relay_fsm.cli.main import main; {code}; {report}"
    printed = subprocess.check_output([sys.executable, "-I", "-c", program], text=True)
    assert printed.endswith("[]\n")
