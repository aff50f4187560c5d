"""A long journal, as of someone who has had 120 prompts a day until a few minutes ago."""

import json
import random
import time
import uuid
from itertools import count

from relay_fsm.core import events as e
from relay_fsm.core.events import Role, Standing, Why
from relay_fsm.core.prompt import Answer
from relay_fsm.journal.codec import encode
from relay_fsm.journal.queries import Slot

APART = 720  # seconds between prompts
TEXT_KEPT = 7 * 86_400

# Only the very first prompt has these, so whoever looks for them has the furthest to go.
RARE_PROJECT, RARE_SESSION = "first-try", "00000000-0000-4000-8000-000000000000"

# Each with its weight.
PROJECTS = {"shop": 50, "billing-api": 25, "docs": 12, "infra": 8, "Café": 4, "dotfiles": 1}
KINDS = {"permission": 72, "continue": 15, "question": 8, "plan": 4, "form": 1}
TOOLS = {"Bash": 60, "Edit": 22, "Write": 8, "WebFetch": 6, "mcp__github__create_issue": 4}
VERDICTS = {
    "permission": {"allow": 80, "always": 8, "deny": 12},
    "continue": {"reply": 1},
    "question": {"answer": 1},
    "plan": {"approve": 5, "accept_edits": 3, "keep_planning": 2},
    "form": {"accept": 3, "decline": 1},
}
FATES = {"taken": 700, "stayed": 220, "timed out": 60, "missed": 8, "overruled": 8, "failed": 4}
COMMANDS = [
    "git push origin fix-{n}",
    "npm test -- --grep 'checkout {n}'",
    "rm -rf build/{n} && make -j8",
    "docker compose run --rm web python manage.py migrate orders {n:04}",
    "curl -H 'Authorization: Bearer {n:x}Zq81Lw0pXv7Tk3Rb' https://api.example.com/orders/{n}",
    'grep -rn "100%_done" src/part{n} | head',
]


def write_events(journal, total):
    """Append about this many events without projecting them, and the text of the last week's."""
    dice, seq = random.Random(0), journal.last_seq()
    lives, session, project = [], RARE_SESSION, RARE_PROJECT
    for number in count():
        if seq >= total:
            break
        life = list(_life(dice, seq + 1, _opened(dice, number, session, project)))
        lives.append(life)
        seq += len(life)
        if number == 0 or dice.random() < 0.04:
            session, project = str(uuid.UUID(int=dice.getrandbits(128))), _pick(dice, PROJECTS)
    now = time.time()
    with journal.write():
        for number, life in enumerate(lives):
            start, prompt = now - APART * (len(lives) - number), dice.randbytes(8).hex()
            rows = [
                (
                    start + after,
                    None if isinstance(event, e.Heard | e.Faulted) else prompt,
                    *encode(event),
                )
                for after, event in life
            ]
            journal.db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", rows)
            if start > now - TEXT_KEPT:
                texts = [(prompt, slot, json.dumps(text)) for slot, text in _texts(dice, life)]
                journal.db.executemany("INSERT INTO texts VALUES (?, ?, ?)", texts)


def _pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


def _opened(dice, number, session, project):
    kind = _pick(dice, KINDS)
    standing = Standing.AFTER_TURN if kind == "continue" else Standing.BESIDE_DIALOG
    tool = _pick(dice, TOOLS) if kind == "permission" else ""
    tag = f"{number % 0x1000:03x}a"
    return e.Opened(kind, standing, session, project, 300, 80_000, 60, tool=tool, tag=tag)


def _life(dice, seq, opened):
    """The events of one prompt, from this seq on, each with the seconds since it opened."""
    fate = _pick(dice, FATES)
    end = 300 if fate == "timed out" else min(290, 2 + dice.lognormvariate(3, 1))
    yield 0, opened
    if fate == "stayed":
        yield end, e.HandedBack(Why.SETTLED_LOCALLY)
        return
    yield 0, e.Dispatched(e.Cause.IDLE, opened.project)
    yield 0, e.Submitted(Role.PART, 0, 1)
    if fate == "failed":
        yield 1, e.Refused(seq + 2, Role.PART)
        yield 1, e.Failed(Why.SEND_FAILED, "ConnectionRefusedError")
        yield 1, e.Faulted("Stop", "TimeoutError")
        yield 1, e.Settled()
        return
    yield 0.4, e.Posted(seq + 2, Role.PART, str(seq))
    yield 0.4, e.Sent()
    if fate == "timed out":
        ending = [e.TimedOut()]
    else:
        verdict = _pick(dice, VERDICTS[opened.kind])
        delivery = e.Missed() if fate == "missed" else e.Taken()
        ending = [e.Answered(verdict), e.Heard(f"1:{seq}"), delivery]
    ending += [e.Settled(overruled=fate == "overruled"), e.Submitted(Role.ENDING)]
    yield from ((end, event) for event in ending)
    yield end + 0.4, e.Posted(seq + 4 + len(ending), Role.ENDING, str(seq + 1))
    yield end + 0.4, e.Announced({"taken": "answered", "timed out": "timed_out"}.get(fate, fate))


def _texts(dice, life):
    events = [event for _, event in life]
    if any(isinstance(event, e.Sent) for event in events):
        yield Slot.REQUEST, _request(dice, events[0])
        yield Slot.CONTEXT, {}
    for event in events:
        if isinstance(event, e.Answered):
            yield Slot.ANSWER, Answer(event.verdict, event.verdict.capitalize())


def _request(dice, opened):
    n = dice.randrange(10_000)
    words = f"Moved the retry of order {n} into the worker — see `jobs.py`.\n\n" + "More. " * 200
    match opened.tool or opened.kind:
        case "Bash":
            return {"tool": "Bash", "arguments": {}, "command": dice.choice(COMMANDS).format(n=n)}
        case "Edit" | "Write":
            path, new = (
                f"/src/{opened.project}/orders_{n}.py",
                f"limit = {n}\n" * dice.randint(1, 300),
            )
            verb, old = ("edit", "limit = 0\n") if opened.tool == "Edit" else ("create", "")
            change = {"path": path, "verb": verb, "old": old, "new": new}
            return {"tool": opened.tool, "arguments": {}, "change": change}
        case "continue":
            return {"message": words, "failed": False}
        case "question":
            options = [{"label": label, "description": ""} for label in ("Postgres", "SQLite")]
            text = f"Which database for service {n}?"
            return {"questions": [{"text": text, "options": options, "multiple": False}]}
        case "plan":
            return {"plan": f"# Split the orders table, step {n}\n\n{words}"}
        case "form":
            return {"server": "deploy", "message": f"Release build {n}?", "schema": {}}
    return {"tool": opened.tool, "arguments": {"url": f"https://example.com/{n}"}}
