"""Asking the owner from a program, through the same desk as the hooks."""

import os
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from relay_fsm import asking, config
from relay_fsm.adapters import system
from relay_fsm.core.prompt import Answer, Prompt, State, Verdict
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from relay_fsm.library.requests import Permission, Request, check_name, translate

Folder = str | os.PathLike[str]

_APPROVALS = (Verdict.ALLOW, Verdict.APPROVE, Verdict.ACCEPT_EDITS, Verdict.AUTO, Verdict.ACCEPT)

REPORTING_TIME = 2.0


def home_at(folder: Folder | None) -> Home:
    return Home.find() if folder is None else Home(Path(folder).expanduser().absolute())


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
    result = Result(prompt.tag, "answered", verdict in _APPROVALS, verdict == Verdict.ACCEPT_EDITS)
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

    Ctrl-C, or setting `cancel`, ends the prompt and tells the owner.
    """
    if project is None:
        project = os.fsencode(Path.cwd().name).decode(errors="replace") or "A program"
    else:
        check_name("project", project)
    kind, shaped = translate(request, project)
    if wait is not None:
        try:
            wait = config.all_keys()["wait"].reader(wait)
        except ValueError as error:
            raise ValueError(f"wait must be seconds, as {error}") from None
    if not isinstance(cancel, threading.Event | None):
        raise TypeError("cancel must be a threading.Event")
    place = home_at(home)
    settings = config.load(place, os.environ, for_session=True)
    prompt, answer = asking.ask_directly(
        place,
        kind,
        shaped,
        project,
        wait or settings.wait,
        tool=request.tool if isinstance(request, Permission) else "",
        is_cancelled=(cancel or threading.Event()).is_set,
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
    import asyncio  # slow, and a program that gets here has it already

    cancel = threading.Event()
    outcome: Future[Result] = Future()

    def work() -> None:
        try:
            outcome.set_result(ask(request, wait=wait, project=project, home=home, cancel=cancel))
        except BaseException as error:
            outcome.set_exception(error)

    # Not the loop's executor, whose few workers would be held for minutes, and joined at exit.
    threading.Thread(target=work, name="relay-fsm ask", daemon=True).start()
    ended = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(ended)
    except asyncio.CancelledError:
        cancel.set()
        await asyncio.wait([ended])  # so that nothing can be approved once the caller moves on
        raise


def _trouble(home: Home) -> str:
    """The desk ends a prompt a moment before it reports why."""
    desk = DeskProcess(home)
    return system.wait_for(desk.trouble, REPORTING_TIME) or "Run `relay-fsm doctor`."
