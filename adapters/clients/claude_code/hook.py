"""One run of a hook. Whatever goes wrong is one line on stderr, and no decision."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial

from relay_fsm import config
from relay_fsm.adapters import system
from relay_fsm.asking import TooManyPrompts, ask, record_evidence, record_unrelayed
from relay_fsm.config import Config
from relay_fsm.core.events import Faulted, Standing, Why
from relay_fsm.core.evidence import Evidence
from relay_fsm.core.prompt import State
from relay_fsm.desk.process import QUIET_SILENCE, DeskProcess
from relay_fsm.home import Home, HomeError
from relay_fsm.journal.database import JournalError
from relay_fsm.journal.store import Journal, open_journal
from . import marketplace, observations, opening, order, payloads, requests, waking
from .decisions import Output, decide, for_event, refuse
from .observations import effect_of
from .payloads import Json, Payload
from .session import Client, Lookout

WAKE = 75  # the launcher turns this into the client's 2

# Seconds to wait for the journal's lock, by whether the session is kept waiting meanwhile.
BLOCKING, BRIEF, UNHURRIED = 5.0, 2.0, 20.0

DESK_START = 1.0  # for a new desk to find what is wrong at once, such as a missing program
WAKE_SPACING = 2.0  # the client holds back the ninth wake-up in a row that comes any sooner

UNREACHABLE = "relay-fsm cannot reach your phone."
SESSION_HINT = (
    "The user may be away from the computer and answering from their phone. When you need a "
    "decision or their consent, ask with the AskUserQuestion tool rather than in plain text, "
    "so that they can tap an option."
)

Opener = Callable[[], AbstractContextManager[Journal]]


def main(event: str = "unknown", own_marker: str = "", *ahead: str) -> int:
    home = Home.find()
    if not home.config.exists():
        return 0
    handler = event
    try:
        home.secure()
        payload = payloads.read(sys.stdin.buffer)
        event = payload.event
        handler = requests.kind_of(payload) or event
        client = Client(os.environ)
        order.wait_for_turn(ahead)
        if own_marker:
            payload.age = max(0.0, order.age(own_marker))
        output = _steer(home, payload, client)
        output = output or _handle(home, payload, _configure(home, payload, client), client)
    except Exception as error:
        output = _complain(home, event, handler, error)
    return _emit(output)


def _steer(home: Home, payload: Payload, client: Client) -> Output | None:
    """It needs no settings, so a typo in them neither lifts a stop nor keeps one in force."""
    if payload.event == "UserPromptSubmit" and (words := waking.words_in(payload.text("prompt"))):
        return Output({"systemMessage": f"From your phone:\n{words}"})
    if not _may_be_steered(home, payload):
        return None
    from . import steering

    DeskProcess(home).replace_if_suspended(QUIET_SILENCE)
    with open_journal(home, UNHURRIED if payload.event == "FileChanged" else BRIEF) as journal:
        output = steering.steer(journal, payload, client)
    if output:
        with suppress(Exception):  # nothing may cost it that output
            take_note(home, payload, None, client, partial(open_journal, home, BRIEF))
    return output


def _may_be_steered(home: Home, payload: Payload) -> bool:
    """By the same markers as the launcher goes by, which spares most hooks the feature's code."""
    if payload.event in ("FileChanged", "SessionEnd"):
        return (home.run / f"tell.{payload.session}").exists()
    # An observer's launcher saw no stop, so any stop is newer than its event.
    return payload.age is None and (home.run / f"stop.{payload.session}").exists()


def _configure(home: Home, payload: Payload, client: Client) -> Config:
    try:
        return config.load(home, os.environ, for_session=True)
    except config.ConfigError:
        if home.journal.exists():  # open prompts go on, so what settles them still counts
            take_note(home, payload, None, client, partial(open_journal, home, BRIEF))
        raise


def _complain(home: Home, event: str, handler: str, error: Exception) -> Output:
    is_off = isinstance(error, config.ConfigError | HomeError)
    reason = _reason(error)
    line = f"relay-fsm is off: {reason}" if is_off else f"relay-fsm stood aside: {reason}"
    print(line, file=sys.stderr, flush=True)
    is_journal_down = isinstance(error, JournalError) and not isinstance(error, TooManyPrompts)
    if not (is_off or is_journal_down):
        with suppress(JournalError, OSError), open_journal(home, timeout=1) as journal:
            journal.append(None, Faulted(handler, type(error).__name__))
    return Output({"systemMessage": line} if event == "SessionStart" else None)


def _reason(error: Exception) -> str:
    expected = config.ConfigError | HomeError | payloads.PayloadError | JournalError | OSError
    if isinstance(error, expected):
        return " ".join(str(error).split())
    return f"unexpected {type(error).__name__}"  # its message could quote the prompt


def _emit(output: Output) -> int:
    """Last of all, because a printed allow counts whatever happens next."""
    with suppress(BrokenPipeError):
        if output.complaint:
            print(f"relay-fsm stood aside: {output.complaint}", file=sys.stderr, flush=True)
        if output.wake:
            sys.stderr.buffer.write(output.wake.encode(errors="replace"))
            sys.stderr.flush()
            return WAKE
        if output.json is not None:
            print(json.dumps(output.json), flush=True)
    return 0


def _handle(home: Home, payload: Payload, config: Config, client: Client) -> Output:
    DeskProcess(home).replace_if_suspended(QUIET_SILENCE)  # it may hold the journal's lock
    if payload.event == "SessionStart":
        return _start_session(home, payload, config, client)
    if take_note(home, payload, config, client, partial(open_journal, home, BRIEF)):
        DeskProcess(home).ensure()
    if payload.event in ("UserPromptSubmit", "PostToolBatch"):
        return _warn_late(DeskProcess(home), payload)
    kind = opening.kind_to_relay(payload, config, client)
    return Output() if kind is None else _relay(home, kind, payload, config, client)


def take_note(
    home: Home, payload: Payload, config: Config | None, client: Client, opened: Opener
) -> bool:
    """Record what the event shows. Return whether it is a wait that needs the keyboard."""
    if (evidence := _observe(home, payload)) is not None:
        with opened() as journal:
            record_evidence(
                journal, evidence, payload.session, client.is_attended, effect_of, payload.age or 0
            )
    unrelayed = None if config is None else opening.unrelayed(payload, config, client)
    if unrelayed is not None:
        with opened() as journal:
            record_unrelayed(journal, unrelayed)
    return unrelayed is not None


def _observe(home: Home, payload: Payload) -> Evidence | None:
    """What the event shows of the computer, in the light of the session's schedule."""
    if payload.event == "Stop" and not payload.agent:
        observations.remember_schedule(home, payload)
    if payload.event == "UserPromptSubmit" and not observations.is_typed(home, payload):
        return None
    return observations.evidence_in(payload)


def _start_session(home: Home, payload: Payload, config: Config, client: Client) -> Output:
    from . import steering

    marketplace.keep_current(home)
    desk = DeskProcess(home)
    troubles = []
    fields: Json = {}
    with open_journal(home, BRIEF) as journal:  # a broken one is reported now, to the user
        desk.ensure()
        try:
            fields |= steering.record_start(journal, payload, config, client)
        except Exception as error:
            _complain(home, payload.event, payload.event, error)
            troubles.append(f"relay-fsm cannot list, tell or stop this session: {_reason(error)}")
    system.ring(home.desk_bell)  # for it to take up this session's variables
    if client.is_attended and (trouble := desk.trouble_for(payload.session)):
        troubles.append(f"{UNREACHABLE} {trouble}")
    if client.is_attended and config.session_hint_enabled:
        fields["additionalContext"] = SESSION_HINT
    shown = {"systemMessage": "\n".join(troubles)} if troubles else {}
    return Output(shown | for_event(payload, fields) or None)


def _warn_late(desk: DeskProcess, payload: Payload) -> Output:
    """Of what a desk has found that was still starting when the session did."""
    # A turn may have no other event that can show it.
    timeout = DESK_START if payload.event == "UserPromptSubmit" else 0
    trouble = desk.owes_word(payload.session) and desk.trouble_for(payload.session, timeout)
    return Output({"systemMessage": f"{UNREACHABLE} {trouble}"} if trouble else None)


def _relay(home: Home, kind: str, payload: Payload, config: Config, client: Client) -> Output:
    opened, texts = opening.prompt_for(kind, payload, config, client)
    blocks = opened.standing in (Standing.HIDES_DIALOG, Standing.HEADLESS)
    delay = WAKE_SPACING if kind == "continue" else 0
    with open_journal(home, BLOCKING if blocks else UNHURRIED) as journal:
        prompt, answer = ask(journal, opened, texts, Lookout(opened), delay)
    if prompt.state is State.FAILED:
        return Output(complaint=DeskProcess(home).trouble() or "see relay.log and desk.log")
    if prompt.why is Why.STOPPED:
        return refuse(payload)
    return Output() if answer is None else decide(kind, payload, answer)
