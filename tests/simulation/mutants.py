"""`make mutants`: plant one fault at a time in a copy of the code, and see the tests catch it.

Only the simulation and the property tests run, so that no hand-picked scenario gets the credit.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.relay import ROOT

SUITES = {
    "simulation": ["tests/simulation"],
    "properties": [
        "tests/core/test_routing_properties.py",
        "tests/core/test_machine.py",
        "tests/journal/test_relay_log_properties.py",
    ],
}
ROUTING, DOUBTS = "core/routing/__init__.py", "core/routing/doubts.py"
SESSIONS = "features/sessions/machines.py"
MIRROR, LINE = "features/machines/mirror.py", "features/machines/line.py"
MACHINE, PROMPT = "core/machine.py", "core/prompt.py"

# The fault, the file, the text to find, and what to put in its place.
MUTANTS = [
    ("Plain text picks among several prompts", DOUBTS, "other.id != prompt.id for", "False for"),
    ("Plain text needs no reading time", DOUBTS, "READING_TIME = 2.0", "READING_TIME = 0.0"),
    ("An ended prompt does not linger", DOUBTS, "LINGER = 10.0", "LINGER = 5.0"),
    ("An answered prompt does not linger", DOUBTS, "ANSWERED = 5.0", "ANSWERED = 0.0"),
    ("Any replaced turn is forgotten", DOUBTS, " and is_its_next_turn\n", "\n"),
    ("A later message does not matter", DOUBTS, "if post.prompt != prompt.id]", "if False]"),
    ("A yes before the last part counts", ROUTING, "if prompt.parts > 1:", "if False:"),
    ("A tag answers a prompt that was yet to be sent", ROUTING, " - reply.queued >=", " >="),
    ("A yes counts however long it waited", ROUTING, "if reply.queued <= FRESH:", "if True:"),
    (
        "A session takes the same words twice",
        SESSIONS,
        "[Stage.QUEUED], Stage.DONE",
        "Stage, Stage.QUEUED",
    ),
    (
        "A stop is done as soon as it is asked",
        SESSIONS,
        "_FREE, Phase.STOPPING",
        "_FREE, Phase.STOPPED",
    ),
    (
        "A stopped session's prompts stay open",
        "features/sessions/orders.py",
        "return prompt.is_open and",
        "return False and",
    ),
    ("Mute holds nothing back", "desk/outbox.py", "if self.is_muted:", "if False:"),
    ("A denial looks like an approval", "core/wording.py", "'🚫' if", "'✓' if"),
    (
        "An edit answers",
        ROUTING,
        "if reply.flaw is None and",
        "if (isinstance(found, Deliver) or not reply.flaw) and",
    ),
    ("A note answers a prompt", ROUTING, " or not _is_bare(reply, waiting))", ")"),
    ("A bare yes answers an old prompt among notes", ROUTING, "(is_stale or not", "(not"),
    ("A stale screen is forgotten", DOUBTS, "return may_look_open or ", "return "),
    ("A delayed reply counts as new", DOUBTS, "if reply.was_delayed:", "if False:"),
    ("Another speaker is soon forgotten", DOUBTS, "written - FRESH)", "written - LINGER)"),
    (
        "A reaction to a notice answers",
        DOUBTS,
        "_ASKING = (Role.PART, Role.POLL)",
        "_ASKING = Role",
    ),
    ("A caption answers", ROUTING, " is None and not reply.has_attachment:", " is None:"),
    (
        "A prompt beside its dialog lets go",
        PROMPT,
        " or self.standing is Standing.BESIDE_DIALOG:",
        ":",
    ),
    ("What was not sent goes untold", "desk/outbox.py", "if not prompt.told]", "if False]"),
    ("A tag overrules a quote", ROUTING, "if quotes_stray or quotes_another:", "if False:"),
    (
        "An unknown tag is plain text",
        ROUTING,
        "if tag.bracketed or is_yes_or_no(tag.rest):",
        "if False:",
    ),
    ("A turn's successor is in any session", ROUTING, " if p.session == prompt.session)", ")"),
    (
        "A quote of an unknown message is plain text",
        ROUTING,
        "if reply.about is None else",
        "if scene.named_prompt is None else",
    ),
    (
        "A prompt still being sent can be answered",
        MACHINE,
        "[State.SENT], State.ANSWERED",
        "OPEN, State.ANSWERED",
    ),
    (
        "An answered prompt can time out",
        MACHINE,
        "e.TimedOut, OPEN,",
        "e.TimedOut, [*OPEN, State.ANSWERED],",
    ),
    ("An ended prompt can be sent", MACHINE, "e.Sent, [State.SENDING]", "e.Sent, State"),
    ("A sent prompt cannot time out", MACHINE, "e.TimedOut, OPEN,", "e.TimedOut, OPEN[:2],"),
    (
        "A missed answer can be taken",
        MACHINE,
        "e.Taken, _UNDECIDED",
        "e.Taken, [Delivery.MISSED, *_UNDECIDED]",
    ),
    (
        "A receipt does not wait for the hook",
        PROMPT,
        '_UNDER_WAY, "")',
        '_UNDER_WAY, "answered")',
    ),
    (
        "A lost response means nothing arrived",
        PROMPT,
        "self.parts_posted + self.unconfirmed",
        "self.parts_posted",
    ),
    (
        "A repeated reply counts again",
        "desk/inbox.py",
        "if self._journal.has_heard(reply.key):",
        "if False:",
    ),
    ("An answer counts after the deadline", MACHINE, ", when=is_in_time)", ")"),
    (
        "relay.log trusts its cursor",
        "journal/relay_log.py",
        "missing(lines, log.read())",
        'b"".join(lines)',
    ),
    ("An answer is applied late", MIRROR, " and hub_time < answer.until:", ":"),
    (
        "The hub's receipt does not wait",
        "features/machines/hub/replies.py",
        "e.HandedOver",
        "e.Taken",
    ),
    ("A lost message goes unnoticed", LINE, "stamp.follows != self._last_counted or ", ""),
    ("An ended prompt is shown", "desk/features.py", "prompt.machine in self.current and ", ""),
]


def is_caught(folder, paths):
    command = [sys.executable, "-B", "-m", "pytest", "-x", "-q", "-p", "no:cacheprovider", *paths]
    command += ["-k", "not documented"]  # a diagram that differs is no proof
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        sys.exit(f"The tests did not run:\n{result.stdout}")
    return result.returncode == 1


def main():
    survivors = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("relay_fsm", "tests", "docs", "hooks"):
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(ROOT / "pyproject.toml", folder)
        if any(is_caught(folder, paths) for paths in SUITES.values()):
            sys.exit("The tests fail with no fault planted.")
        for fault, file, old, new in MUTANTS:
            path = folder / "relay_fsm" / file
            source = path.read_text()
            path.write_text(source.replace(old, new))
            catcher = next((name for name in SUITES if is_caught(folder, SUITES[name])), None)
            path.write_text(source)
            survivors += catcher is None
            print(f"{catcher or 'SURVIVED':10}  {fault}", flush=True)
    print(f"{len(MUTANTS) - survivors} of {len(MUTANTS)} planted faults were caught.")
    sys.exit(survivors > 0)


if __name__ == "__main__":
    main()
