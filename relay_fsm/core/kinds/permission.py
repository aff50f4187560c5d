"""May this tool run? Or any other question that takes a yes or a no."""

import json
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NotRequired, TypedDict

from relay_fsm.core.chat import Button
from relay_fsm.core.display.masking import Dialect, Masks
from relay_fsm.core.display.paths import file_name
from relay_fsm.core.display.safety import (
    exact,
    exact_argument,
    exact_name,
    prose,
    snippet,
    start_to_mask,
    with_end_marked,
    with_start_marked,
)
from relay_fsm.core.display.text import Text, bold, code, join, lines, paragraphs
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.core.words import is_a_reason, is_always, is_no, is_yes
from . import change as c
from . import places
from .base import BRIEF, Card, Move, Pending
from .places import Place

PURPOSE_SHOWN = 200  # characters
TOOL_SHOWN = 80  # in the headline
VERB_SHOWN = 20
RULES_SHOWN = 500  # longer rules could end up among what is left out, so they are not offered


class Rule(TypedDict):
    text: str
    scope: str


class Request(TypedDict):
    tool: str
    arguments: dict[str, Any]  # all that the keys below do not stand for
    command: NotRequired[str]
    change: NotRequired[c.Change]
    changes: NotRequired[list[c.Change]]  # in place of `change`, for a patch
    places: NotRequired[list[Place]]
    root: NotRequired[str]  # the project's real path, if places are to be shown from there
    worktree: NotRequired[str]  # its name, if the root is one of a repository's several
    purpose: NotRequired[str]  # in the agent's own words
    folder: NotRequired[str]  # where a command runs, if not at the project's root
    rules: NotRequired[list[Rule]]  # what `always` adds
    edits: NotRequired[str]  # what `always` allows instead, where it accepts edits
    is_plain: NotRequired[bool]  # only its argument `question` is shown, and as a question


def show(request: Request, masks: Masks | None = None) -> Card:
    masks = masks or Masks()
    if question := _plain_question(request):
        return Card(
            "asks for a yes or no",
            Text(prose(question, masks).strip()),
            "👍 or y is yes. 👎, n or a reason is no.",
            buttons=(Button("Yes", "y"), Button("No", "n")),
        )
    subject, shortened = Text(), None
    if "command" in request:
        dialect = _dialect(request)
        # The same words can do different things in the two.
        wants = f"wants to run a {'PowerShell ' if dialect is Dialect.POWERSHELL else ''}command"
        command = exact(request["command"], masks, dialect)
        subject = code("\n".join(map(with_end_marked, command.split("\n"))))
    elif changes := _changes(request):
        wants = f"wants to {_deed(changes, 'a file')}"
        diffs = [(_heading(change, request), _rows(change, request, masks)) for change in changes]
        subject = paragraphs(*(lines(heading, c.in_full(rows)) for heading, rows in diffs))
        ends = [lines(heading, c.shortened(rows) or c.in_full(rows)) for heading, rows in diffs]
        shortened = paragraphs(*ends) if any(c.shortened(rows) for _, rows in diffs) else None
    else:
        tool = exact_name(request["tool"])
        wants = f"wants to use {tool}"
        if len(tool) > TOOL_SHOWN:
            wants, subject = "wants to use a tool", code(tool)
    details = _details(request, masks)
    grant = _rules(request, masks) or exact_name(request.get("edits", ""))
    purpose = snippet(request.get("purpose", ""), PURPOSE_SHOWN, masks)
    rest = paragraphs(
        details, purpose and f"Why: {purpose}", grant and join("“always” also allows ", grant)
    )
    always = (Button("Always", "always"),) if grant else ()
    return Card(
        wants,
        paragraphs(shortened or subject, rest),
        "👍 or y allows. 👎, n or a reason denies.",
        buttons=(Button("Allow", "y"), *always, Button("Deny", "n")),
        whole=shortened and paragraphs(subject, rest),
    )


def brief(request: Request, length: int = BRIEF) -> str:
    if question := _plain_question(request):
        return snippet(question, length)
    if changes := _changes(request):
        place = _place_of(changes[0]["path"], request)
        name = file_name(place["real"] if place else changes[0]["path"])
        return snippet(_deed(changes, name), length)
    words = request.get("command") or f"{request['tool']} {_target(request, length)}"
    return snippet(words, length, dialect=_dialect(request))


def more(request: Request, masks: Masks) -> Text:
    changes = _changes(request)
    diffs = [(change, _rows(change, request, masks)) for change in changes]
    purpose = prose(request.get("purpose", ""), masks)
    return paragraphs(
        *(
            lines(_heading(change, request) if len(changes) > 1 else "", c.in_full(rows))
            for change, rows in diffs
            if c.shortened(rows)
        ),
        f"Why: {purpose}" if len(purpose) > PURPOSE_SHOWN else "",
    )


def read(request: Request, draft: None, move: Move) -> Answer | Pending:
    is_plain = request.get("is_plain")
    yes, no = ("Answered yes", "Answered no") if is_plain else ("Allowed", "Denied")
    if is_yes(move.text):
        return Answer(Verdict.ALLOW, yes)
    if is_no(move.text):
        return Answer(Verdict.DENY, no)
    if is_a_reason(move.text) and not is_always(move.text):
        return Answer(Verdict.DENY, f"{no}, with your message as the reason", move.text)
    if is_plain:
        return Pending("Not used: send y for yes, n for no, or a sentence for no with a reason.")
    if is_always(move.text):
        return _always(request)
    return Pending("Not used: send y to allow, n to deny, or a sentence to deny with a reason.")


def _dialect(request: Request) -> Dialect:
    return Dialect.POWERSHELL if request["tool"] == "PowerShell" else Dialect.SHELL


def _plain_question(request: Request) -> str:
    return request["arguments"]["question"] if request.get("is_plain") else ""


def _target(request: Request, length: int) -> str:
    """What another tool is used on: a file, or else its first argument that is text."""
    for place in request.get("places", []):
        return places.name(place["real"], request.get("root", "")).plain
    for name, value in request["arguments"].items():
        if isinstance(value, str):
            return exact_argument(name, start_to_mask(value, length), Masks())
    return ""


def _always(request: Request) -> Answer | Pending:
    if _offers_rules(request):
        return Answer(Verdict.ALWAYS, "Allowed, and the rule is added")
    if "edits" in request:
        return Answer(Verdict.ALWAYS, "Allowed, and edits will not ask in this session")
    return Pending("Not used: there is no rule to add for this one. Send y to allow it once, or n.")


def _changes(request: Request) -> list[c.Change]:
    return [request["change"]] if "change" in request else request.get("changes", [])


def _verb(change: c.Change) -> str:
    return snippet(change["verb"], VERB_SHOWN)


def _deed(changes: list[c.Change], file: str) -> str:
    return f"{_verb(changes[0])} {file}" if len(changes) == 1 else f"change {len(changes)} files"


def _heading(change: c.Change, request: Request) -> Text:
    root = request.get("root", "")
    heading = c.heading(change, _place_of(change["path"], request), root)
    if len(_changes(request)) > 1:  # the headline cannot say what is done to each
        heading = join(bold(f"{_verb(change).capitalize()} "), heading)
    if to := change.get("to"):
        return lines(heading, _row("to", to, _place_of(to, request), root, Masks()))
    return heading


def _rows(change: c.Change, request: Request, masks: Masks) -> list[str]:
    return c.rows_of(change, _place_of(change["path"], request), masks)


def _place_of(path: str, request: Request) -> Place | None:
    return next((place for place in request.get("places", []) if place["given"] == path), None)


def _details(request: Request, masks: Masks) -> Text:
    root, found = request.get("root", ""), request.get("places", [])
    by_argument = {place.get("argument"): place for place in found}
    rows = [(name, value, by_argument.get(name)) for name, value in request["arguments"].items()]
    if folder := request.get("folder"):
        rows.append(("in", folder, _place_of(folder, request)))
    files = [path for change in _changes(request) for path in (change["path"], change.get("to"))]
    shown = [*(place for place in found if place["given"] in files), *(row[2] for row in rows)]
    worktree = request.get("worktree")
    return lines(
        *(_row(name, value, place, root, masks) for name, value, place in rows),
        *(places.whereabouts(place, root) for place in found if place not in shown),
        join("In the worktree ", code(exact_name(worktree))) if worktree else "",
    )


def _row(name: str, value: Any, place: Place | None, root: str, masks: Masks) -> Text:
    if place is None:
        return argument(name, value, masks)
    # Unmasked, as in a heading, or two files could look the same.
    return lines(_labelled(name, places.name(place["real"], root)), places.remarks(place, root))


def _rules(request: Request, masks: Masks) -> Text:
    def shown(rule: Rule) -> Text:
        return code(exact(rule["text"], masks, _dialect(request)))

    groups = (
        join(join(*map(shown, rules), between=", "), f" {scope}")
        for scope, rules in groupby(request.get("rules", []), _scope)
    )
    return join(*groups, between="; ") if _offers_rules(request) else Text()


def _scope(rule: Rule) -> str:
    return exact_name(rule["scope"])


def _offers_rules(request: Request) -> bool:
    """Told from the rules as they are, so that how they are masked has no bearing on it."""
    rules = request.get("rules", [])
    return 0 < sum(len(exact_name(rule["text"] + rule["scope"])) for rule in rules) <= RULES_SHOWN


def argument(name: str, value: Any, masks: Masks) -> Text:
    shown = (
        exact_argument(name, value, masks)
        if isinstance(value, str)
        else _as_json(name, value, masks)
    )
    # Barred, or a line of it could pass for another argument.
    barred = "\n  │ ".join(map(with_end_marked, with_start_marked(shown).split("\n")))
    return _labelled(name, code(barred))


def _labelled(name: str, value: Text) -> Text:
    return join(bold(f"{exact_name(name)}: "), value)


def _as_json(name: str, value: Any, masks: Masks) -> str:
    """Each value inside is masked by its own name, and not by how JSON happens to escape it."""
    if isinstance(value, dict):
        label = value.get("name") or value.get("key")  # as in {"name": "TOKEN", "value": …}
        names = {key: key for key in value} | ({"value": label} if isinstance(label, str) else {})
        pairs = (
            f"{_quoted(exact_name(key))}: {_as_json(names[key], item, masks)}"
            for key, item in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_as_json(*pair, masks) for pair in _named_items(name, value))}]"
    if isinstance(value, str):
        return _quoted(exact_argument(name, value, masks))
    return exact_argument(name, json.dumps(value), masks)


def _named_items(name: str, items: list[Any]) -> Iterator[tuple[str, Any]]:
    """An item goes by its list's name, or by the flag before it."""
    for before, item in pairwise(["", *items]):
        is_a_flag = isinstance(before, str) and before.startswith("--") and "=" not in before
        yield (before if is_a_flag else name), item


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
