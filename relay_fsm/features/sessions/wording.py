"""What the owner is told about sessions."""

from collections.abc import Sequence

from relay_fsm.core.chat import LARGEST_FILE
from .listing import Row
from .machines import Phase, Session, Verb
from .rules import marked_name

LISTED = 20

_PROJECTS = "the key `projects` in config.json, which `relay-fsm setup` can fill"

NO_PROJECTS = f"Not started: sessions start only in the folders under {_PROJECTS}. It is empty."
NOT_KNOWN = "Nothing was done: that session is no longer known here."
STARTING = "Nothing was done: a session is starting there. Wait for its ✓, and see /sessions."
TOO_LARGE = f"Not sent: a file can be {LARGEST_FILE >> 20} MB at most."

USAGE = {
    Verb.TELL: "Not sent. Give a session's name and your words, as in /tell webshop run the tests",
    Verb.STOP: "Nothing was stopped. Give only a session's name, as in /stop webshop",
    Verb.NEW: "Not started. Give a project and a task, as in /new webshop fix the search",
    Verb.RESUME: "Not resumed. Give a session's name and your words, as in /resume webshop go on",
}
_NOT_DONE = {
    Verb.TELL: "Not passed on to {}",
    Verb.STOP: "{} may not have stopped",
    Verb.NEW: "No session is known to have started in {}",
    Verb.RESUME: "{} is not known to have resumed",
}

# Why an order failed.
CLOSED = "it has closed. /resume takes it up again."
NOT_TAKEN = "it did not take it. If it was opened before the plugin was updated, restart it."
OVERDUE = "that could not be done within five minutes."
ERASED = "its text has been erased."
INTERRUPTED = "the relay restarted just then. /sessions shows what is running."
OVERTAKEN = "you stopped it first."
UNKNOWN_CLIENT = "this version of the relay does not know its program."
UNCONFIRMED = "its program does not say. It will start no other tool until your next words."
LIFTED = "someone has typed to it since, which lifts the stop."
UNEXPECTED = "something went wrong. On the computer, desk.log says what."
OUT_OF_REACH = "its machine is out of reach."
NOT_SAVED = "the file could not be saved on the computer."


def sessions(rows: Sequence[Row], now: float, none: str = "No session is open.") -> str:
    shown = [f"{row.heading(now)}\n“{row.words}”".removesuffix("\n“”") for row in rows[:LISTED]]
    return "\n\n".join([*shown, *_more(len(rows))]) or none


def which(rows: Sequence[Row], now: float, is_closed: bool = False) -> str:
    kind = f"closed session in a folder under {_PROJECTS}" if is_closed else "open session"
    listing = sessions(rows, now, none="There is none.")
    return f"Nothing was done: that is not the name of exactly one {kind}.\n\n{listing}"


def which_project(names: Sequence[str]) -> str:
    listing = ", ".join([*names[:LISTED], *_more(len(names))]) or "none that exists"
    return (
        f"Not started: that is not exactly one folder under {_PROJECTS}. "
        f"Give one of these, or a path from one: {listing}"
    )


def which_machine(names: Sequence[str]) -> str:
    listing = ", ".join([*names[:LISTED], *_more(len(names))])
    return f"Not started: no machine has that name. These have joined: {listing}"


def unheard(verb: Verb, machine: str) -> str:
    return f"⚠ The link to {machine} broke, so your /{verb} may or may not have been done."


def still_open(name: str) -> str:
    return f"Not resumed: {name} is still open. Use /tell {name} instead."


def not_resumable(name: str) -> str:
    return f"Not resumed: {name} is not in a folder under {_PROJECTS}."


def not_listening(name: str, is_headless: bool) -> str:
    why = "a script runs it" if is_headless else "`stop_hook_enabled` is off for it"
    return f"Not passed on to {name}: {why}."


def at_rest(name: str) -> str:
    return f"{name} is not doing anything, so there is nothing to stop."


def stopping(name: str, is_blocked: bool = False) -> str:
    if is_blocked:
        return f"{name} will stop once its dialog has been answered at the computer."
    return f"{name} is finishing what it had begun, and will start no other tool."


def after_stop(session: Session) -> str:
    if session.phase is Phase.CLOSED:
        return f"To take it up again: /resume {marked_name(session)} TEXT"
    return "It waits for your next words."


def done(verb: Verb, name: str, detail: str) -> str:
    match verb:
        case Verb.TELL:
            return f"✓ {name} has your message."
        case Verb.STOP:
            return f"✓ {name} has stopped. {detail}".rstrip()
    started = f"Started in {name}" if verb is Verb.NEW else f"Resumed {name}"
    return f"✓ {started}." + (f" To join it at the computer: {detail}" if detail else "")


def failed(verb: Verb, name: str, why: str) -> str:
    return f"⚠ {_NOT_DONE[verb].format(name)}: {why or ERASED}"


def _more(count: int) -> list[str]:
    return [f"and {count - LISTED} more"] if count > LISTED else []
