"""May this tool run?"""

import json
from itertools import groupby
from typing import Any, NotRequired, TypedDict

from relay_fsm.core.chat import Button
from relay_fsm.core.display.diff import diff
from relay_fsm.core.display.safety import exact, snippet
from relay_fsm.core.display.text import Text, bold, code, join, lines, paragraphs
from relay_fsm.core.kinds.base import BRIEF, Card, Move, Pending
from relay_fsm.core.prompt import Answer
from relay_fsm.core.words import NO, YES, word

DIFF_SHOWN = 1200  # characters
RULES_SHOWN = 500  # longer rules could end up among what is left out, so they are not offered


class Change(TypedDict):
    path: str
    verb: str  # what is done to the file, such as edit or create
    old: str
    new: str


class Rule(TypedDict):
    text: str
    scope: str


class Request(TypedDict):
    tool: str
    arguments: dict[str, Any]  # all that the keys below do not stand for
    command: NotRequired[str]
    change: NotRequired[Change]
    purpose: NotRequired[str]  # in the agent's own words
    folder: NotRequired[str]  # where a command runs, if not at the project's root
    rules: NotRequired[list[Rule]]  # what `always` adds


def show(request: Request) -> Card:
    if "command" in request:
        wants, subject = "wants to run a command", code(exact(request["command"]))
    elif "change" in request:
        wants, subject = f"wants to {request['change']['verb']} a file", _change(request["change"])
    else:
        wants, subject = f"wants to use {exact(request['tool'])}", Text()
    folder = request.get("folder")
    details = lines(
        *(_argument(name, value) for name, value in request["arguments"].items()),
        _argument("in", folder) if folder else "",
    )
    rules = _rules(request)
    body = paragraphs(
        subject,
        details,
        f"Why: {snippet(request['purpose'], 200)}" if request.get("purpose") else "",
        rules and join("“always” also allows ", rules),
    )
    always = (Button("Always", "always"),) if rules else ()
    buttons = (Button("Allow", "y"), *always, Button("Deny", "n"))
    return Card(wants, body, "👍 or y allows. 👎, n or a reason denies.", buttons=buttons)


def brief(request: Request) -> str:
    if "change" in request:
        name = request["change"]["path"].rpartition("/")[2]
        return snippet(f"{request['change']['verb']} {name}", BRIEF)
    return snippet(request.get("command") or request["tool"], BRIEF)


def more(request: Request) -> Text:
    if "change" not in request:
        return Text()
    whole = "\n".join(diff(request["change"]["old"], request["change"]["new"]))
    return code(whole) if len(whole) > DIFF_SHOWN else Text()


def read(request: Request, draft: None, move: Move) -> Answer | Pending:
    said = word(move.text)
    if said in YES:
        return Answer("allow", "Allowed")
    if said in NO:
        return Answer("deny", "Denied")
    if said != "always":
        return Answer("deny", "Denied, with your message as the reason", move.text)
    if not _rules(request):
        return Pending("There is no rule to add for this one. Send y to allow it once, or n.")
    return Answer("always", "Allowed, and the rule is added")


def _argument(name: str, value: Any) -> Text:
    # Masked as one line, because the name is what marks a value as a secret.
    line = exact(f"{name}: {value if isinstance(value, str) else _as_json(value)}")
    line = line.replace("\n", "\n  │ ")  # or a line of it could pass for another argument
    split = len(exact(name)) + 2
    return join(bold(line[:split]), code(line[split:]))


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _change(change: Change) -> Text:
    rows = diff(change["old"], change["new"])
    whole = "\n".join(rows)
    path = code(exact(change["path"]))
    if len(whole) <= DIFF_SHOWN:
        return lines(path, code(whole) or "(empty)")
    line_end = whole.rfind("\n", DIFF_SHOWN // 2, DIFF_SHOWN + 1)
    shown = whole[: line_end if line_end > 0 else DIFF_SHOWN]
    added, removed = (sum(row.startswith(sign) for row in rows) for sign in "+-")
    note = (
        f"⚠ {len(whole) - len(shown):,} more characters are not shown "
        f"(+{added:,} −{removed:,} lines in all). “more” sends them."
    )
    return lines(path, code(shown), note)


def _rules(request: Request) -> Text:
    groups = (
        join(join(*(code(exact(rule["text"])) for rule in rules), between=", "), f" {scope}")
        for scope, rules in groupby(request.get("rules", []), lambda rule: rule["scope"])
    )
    shown = join(*groups, between="; ")
    return shown if len(shown) <= RULES_SHOWN else Text()
