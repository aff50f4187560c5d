"""Asking the owner from a program, through the same desk as the hooks."""

import os
import threading
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

from relay_fsm import asking, config
from relay_fsm.core.prompt import APPROVALS, Answer, Prompt, State, Verdict
from relay_fsm.home import Home
from relay_fsm.journal import switches
from relay_fsm.journal.requests import MUTED
from relay_fsm.journal.store import open_journal
from relay_fsm.library import calling
from relay_fsm.library.calling import Folder
from relay_fsm.library.requests import Permission, Request, translate


@dataclass(frozen=True)
class Result:
    """The owner's answer, or the lack of one. Only `approved` says yes."""

    tag: str
    outcome: str  # as in the journal: "answered", "timed out", "quieted", ...
    approved: bool = False
    accepts_edits: bool = False  # a plan was approved with "auto-accept edits"
    reason: str = ""  # the owner's words with a refusal
    answers: list[list[str] | str] = field(default_factory=list)  # labels or own words, in order
    values: dict[str, Any] = field(default_factory=dict)  # of a submitted form
    trouble: str = ""  # why the relay failed, if it did

    def __bool__(self) -> NoReturn:
        raise TypeError("a Result may be a refusal or no answer at all: test `result.approved`")


def result_of(prompt: Prompt, answer: Answer | None, trouble: str = "") -> Result:
    if answer is None:
        # An answer that came as the caller gave up was never taken.
        outcome = "quieted" if prompt.outcome == "answered" else str(prompt.outcome)
        return Result(prompt.tag, outcome, trouble=trouble)
    verdict = answer.verdict
    result = Result(prompt.tag, "answered", verdict in APPROVALS, verdict == Verdict.ACCEPT_EDITS)
    match prompt.kind:
        case "question":
            return replace(result, answers=answer.detail)
        case "form":
            return replace(result, values=answer.detail or {})
    return replace(result, reason=answer.detail or "")


def ask(
    request: Request,
    *,
    wait: float | None = None,
    project: str | None = None,
    home: Folder | None = None,
    cancel: threading.Event | None = None,
) -> Result:
    """Send the request to the owner's phone, wherever they are, and block until it has ended.

    A string is a question that takes a yes or a no. Ctrl-C, or setting `cancel`, ends the prompt
    and tells the owner.
    """
    project = calling.project_named(project)
    kind, shaped = translate(request, project)
    if wait is not None:
        try:
            wait = config.all_keys()["wait"].reader(wait)
        except ValueError as error:
            raise ValueError(f"wait must be seconds, as {error}") from None
    is_cancelled, place = calling.watching(cancel), calling.home_at(home)
    settings = config.load(place, os.environ, for_session=True)
    prompt, answer = asking.ask_directly(
        place,
        kind,
        shaped,
        project,
        wait or settings.wait,
        tool=request.tool if isinstance(request, Permission) else "",
        is_cancelled=is_cancelled,
    )
    return result_of(prompt, answer, _trouble(place) if prompt.state is State.FAILED else "")


async def ask_async(
    request: Request,
    *,
    wait: float | None = None,
    project: str | None = None,
    home: Folder | None = None,
) -> Result:
    """`ask` for asyncio. Cancelling it ends the prompt and tells the owner."""
    return await calling.in_thread(partial(ask, request, wait=wait, project=project, home=home))


def _trouble(home: Home) -> str:
    with open_journal(home) as journal:
        is_muted = switches.muted_for(journal, journal.clock()) > 0
    return MUTED if is_muted else calling.trouble_at(home)
