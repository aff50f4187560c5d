"""What `doctor`'s checks are made of: findings, and trials that are answered on the phone.

People paste findings into public reports, so they hold no number or token.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from relay_fsm.asking import ask_directly
from relay_fsm.cli import EXPOSED
from relay_fsm.config import Config
from relay_fsm.core.prompt import Verdict
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home

PROJECT = "relay-fsm"  # who the phone says is asking
MOST_UNANSWERED = 2  # in a row; after that, nobody is there or nothing gets through


class Status(StrEnum):
    OK = auto()
    WARN = auto()  # the relay works, though perhaps not as expected
    FAIL = auto()
    SKIP = auto()  # an earlier failure stands in the way


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str  # for a failure or a warning, with what to do


def skipped(*checks: str) -> Iterator[Finding]:
    return (Finding(check, Status.SKIP, "Not checked.") for check in checks)


def address(config: Config) -> Iterator[Finding]:
    from relay_fsm.adapters.web import is_exposed  # slow, and features import this for `Finding`

    if config.api_url and is_exposed(config.api_url):
        yield Finding("address", Status.WARN, EXPOSED)


@dataclass(frozen=True)
class Trial:
    name: str
    kind: str
    request: Any
    expected: tuple[str, Any]  # the answer's verdict and detail
    advice: str  # for when it fails


def pretend_command(command: str, instruction: str) -> dict[str, Any]:
    """A permission's request that says it is a test."""
    purpose = f"A test; nothing will run. {instruction}"
    return {"tool": "Bash", "arguments": {}, "command": command, "purpose": purpose}


def allowing(name: str, instruction: str, advice: str, command: str = "echo hello") -> Trial:
    request = pretend_command(command, instruction)
    return Trial(name, "permission", request, (Verdict.ALLOW, None), advice)


def asking(name: str, question: str, advice: str) -> Trial:
    options = [{"label": label, "description": ""} for label in ("Yes", "No")]
    request = {"questions": [{"text": question, "options": options, "multiple": False}]}
    return Trial(name, "question", request, (Verdict.ANSWER, [["Yes"]]), advice)


def long_message(instruction: str) -> Trial:
    command = "\n".join(f"echo 'line {number} of 1000 ……'" for number in range(1, 1001))
    advice = "Read long commands at the computer before you allow them."
    return allowing("long message", instruction, advice, command)


def try_on_phone(home: Home, trials: Sequence[Trial], wait: float) -> Iterator[Finding]:
    unanswered = 0
    for trial in trials:
        if unanswered >= MOST_UNANSWERED:
            yield from skipped(trial.name)
            continue
        prompt, answer = ask_directly(home, trial.kind, trial.request, PROJECT, wait)
        unanswered = 0 if answer else unanswered + 1
        if answer is None:
            advice = DeskProcess(home).trouble() or trial.advice
            yield Finding(trial.name, Status.FAIL, f"No answer: {prompt.outcome}. {advice}")
        elif (answer.verdict, answer.detail) == trial.expected:
            yield Finding(trial.name, Status.OK, "It works on your phone.")
        else:
            yield Finding(trial.name, Status.FAIL, f"Not the expected answer. {trial.advice}")
