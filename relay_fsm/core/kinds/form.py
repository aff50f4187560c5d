"""An MCP server's form or link: what each field takes, and how typed text becomes its value."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NotRequired, TypedDict

import regex

from relay_fsm.core.chat import Button, Poll, Vote
from relay_fsm.core.choices import BadValue, first_word, pick
from relay_fsm.core.display.masking import Masks, mask
from relay_fsm.core.display.safety import exact, prose, snippet
from relay_fsm.core.display.text import Text, bold, join, lines, paragraphs
from relay_fsm.core.prompt import Answer, Verdict
from relay_fsm.core.words import gist, is_no, is_wordless, is_yes, is_yes_or_no, polarity, word
from .base import BRIEF, Card, Move, Pending, Unsupported, is_usable

Json = dict[str, Any]

_TYPES = {"string": "text", "integer": "a whole number", "number": "a number"}
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "over {}",
    "exclusiveMaximum": "under {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "minItems": "at least {}",
    "maxItems": "at most {}",
    "format": "a valid {}",
    "pattern": "matching {}",
}
# What a rule with these demands cannot be shown on a line, or checked without fetching it.
_COMPOUND = ("$ref", "allOf", "not", "if", "const", "properties")

MOST_POLLS = 6  # more would bury the form, and some channels cannot keep them quiet
DECLINE = Button("Decline", "n")


@dataclass(frozen=True)
class Field:
    name: str
    schema: Json
    required: bool
    choices: tuple[tuple[str, Any], ...]  # labels with their values

    @property
    def title(self) -> str:
        return str(self.schema.get("title") or self.name)

    @property
    def multiple(self) -> bool:
        return self.schema.get("type") == "array"

    @property
    def is_boolean(self) -> bool:
        return self.schema.get("type") == "boolean"

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.choices]


def fields_of(schema: Json) -> list[Field]:
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not set(required) <= set(properties):
        raise Unsupported
    fields = [Field(name, s, name in required, _choices(s)) for name, s in properties.items()]
    for field in fields:
        is_plain = field.choices or str(field.schema.get("type")) in _TYPES
        if not is_plain or any(key in field.schema for key in _COMPOUND):
            raise Unsupported
    return fields


def describe(field: Field) -> str:
    """Its type, limits and default, in words."""
    kind = "one or more" if field.multiple else _TYPES.get(str(field.schema.get("type")))
    facts = [
        "required" if field.required else "",
        "yes or no" if field.is_boolean else "",
        kind if field.multiple or not field.choices else "",
        *(text.format(field.schema[key]) for key, text in _LIMITS.items() if key in field.schema),
        f"default {display(field, field.schema['default'])}" if has_default(field) else "",
    ]
    return ", ".join(filter(None, facts))


def display(field: Field, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(display(field, item) for item in value)
    return next((label for label, choice in field.choices if choice == value), str(value))


def has_default(field: Field) -> bool:
    """Whether it has a default that its own rules accept."""
    with suppress(BadValue, KeyError):
        check(field, field.schema["default"])
        return True
    return False


def parse(field: Field, text: str) -> Any:
    kind = field.schema.get("type")
    if field.choices:
        values = [str(value) for _, value in field.choices]
        picked = pick(text, field.labels, field.multiple) or pick(text, values, field.multiple)
        if picked is None:
            raise BadValue(f"it must be {' or '.join(snippet(x, 30) for x in field.labels[:12])}")
        return check(field, chosen(field, picked))
    return check(field, text if kind == "string" else _number(text, str(kind)))


def chosen(field: Field, options: list[int]) -> Any:
    values = [field.choices[option][1] for option in options]
    return values if field.multiple else values[0]


def check(field: Field, value: Any) -> Any:
    """The client passes on whatever a hook says, so nothing else checks a value."""
    # Imported late: it would double the desk's start-up, and few prompts are forms.
    from jsonschema import Draft202012Validator as Validator

    rules = {key: field.schema[key] for key in ("type", *_LIMITS) if key in field.schema}
    pattern, step = rules.pop("pattern", None), rules.pop("multipleOf", None)
    if field.choices:
        options = {"enum": [choice for _, choice in field.choices]}
        rules |= {"items": options} if field.multiple else options
    for error in Validator(rules, format_checker=Validator.FORMAT_CHECKER).iter_errors(value):
        limit = _LIMITS.get(str(error.validator), "of another kind")
        raise BadValue(f"it must be {limit.format(error.validator_value)}")
    if step and Fraction(str(value)) % Fraction(
        str(step)
    ):  # in floats, 19.99 is no multiple of 0.01
        raise BadValue(f"it must be a multiple of {step}")
    if pattern is not None and not _matches(pattern, str(value)):
        raise BadValue(f"it must match {pattern}")
    return value


def _matches(pattern: str, text: str) -> bool:
    try:
        return regex.search(pattern, text, timeout=0.2) is not None
    except TimeoutError:  # a server's pattern must not stall every other prompt
        return False


def _number(text: str, kind: str) -> float:
    if regex.fullmatch(r"[+-]?[0-9]{1,18}", text):
        return int(text)
    with suppress(ValueError):
        number = float(text)
        if math.isfinite(number) and (kind == "number" or number.is_integer()):
            return number if kind == "number" else int(number)
    raise BadValue(f"it must be {_TYPES[kind]}")


def _choices(schema: Json) -> tuple[tuple[str, Any], ...]:
    if schema.get("type") == "boolean":
        return (("yes", True), ("no", False))
    source = schema.get("items", {}) if schema.get("type") == "array" else schema
    if "enum" in source:
        names = source.get("enumNames") or source["enum"]
        return tuple(zip(map(str, names), source["enum"], strict=True))
    titled = source.get("oneOf") or source.get("anyOf") or []
    if not all("const" in option for option in titled):
        raise Unsupported
    return tuple((str(o.get("title", o["const"])), o["const"]) for o in titled)


class Request(TypedDict):
    server: str
    message: str
    schema: NotRequired[Json]
    url: NotRequired[str]


class Draft(TypedDict):
    values: Json
    revisions: dict[str, int]


def show(request: Request, masks: Masks | None = None) -> Card:
    masks = masks or Masks()
    server, message = snippet(request["server"], 40), prose(request["message"], masks)
    if "url" in request:
        if mask(request["url"]) != request["url"]:
            raise Unsupported  # masked, the link would not work
        how = "Open the link, then 👍 or y goes on. 👎 or n declines."
        body = paragraphs(message, exact(request["url"], masks))
        buttons = (Button("Go on", "y"), DECLINE)
        return Card(f"has a link from {server}", body, how, buttons=buttons, is_routine=False)
    fields = _fields(request)
    how = "👍 or y submits. 👎 or n declines."
    if fields:
        how = f"{'Vote or send' if _polled(fields) else 'Send'} “field: value” lines. Then {how}"
    polls = tuple(
        Poll(
            prose(field.title, masks), tuple(prose(x, masks) for x in field.labels), field.multiple
        )
        for field in _polled(fields)
    )
    body = paragraphs(message, lines(*(_show_field(field, masks) for field in fields)))
    buttons = (Button("Submit", "submit"), DECLINE)
    return Card(f"has a form from {server}", body, how, polls, buttons, is_routine=not fields)


def brief(request: Request, length: int = BRIEF) -> str:
    return snippet(request["message"] or request["server"], length)


def more(request: Request, masks: Masks) -> Text:
    return Text()


def read(request: Request, draft: Draft | None, move: Move) -> Answer | Pending:
    """An accepted form's detail is its content."""
    fields = _fields(request)
    draft = draft or Draft(values={}, revisions={})
    polled = None if move.poll is None else _polled(fields)[move.poll]
    if polled and move.vote:
        return _vote(polled, draft, move.vote)
    if field := _meant(move, polled, fields, draft):
        return _fill(fields, draft, [f"{field.name}: {move.text}"], closing=None)
    if is_no(move.text):
        return Answer(Verdict.DECLINE, "Declined")
    *said, last = [line.strip() for line in move.text.split("\n") if line.strip()]
    if is_yes(move.text):  # even over two lines
        said, last = [], move.text
    submit = gist(last) == "submit" or (is_yes(last) and not _offering(last, fields, draft))
    if "url" in request and submit and not said:
        return Answer(Verdict.ACCEPT, "Accepted")
    if not fields and (said or not submit):
        return Pending("Send y to go on, or n to decline.")
    said = said if submit else [*said, last]
    if len(fields) == 1 and said:  # every line is for that field
        said = ["\n".join(said)]
    return _fill(fields, draft, said, closing=last if submit else None)


def _meant(move: Move, polled: Field | None, fields: list[Field], draft: Draft) -> Field | None:
    """The field whose value this is, where it could also be read as submitting the form."""
    text = move.text
    if polled and gist(text) != "submit":
        is_for_the_form = is_yes_or_no(text) and is_wordless(text) and not _choice(polled, text)
        return None if is_for_the_form else polled
    return _offering(text, fields, draft) if is_yes_or_no(text) and not move.pressed else None


def _offering(text: str, fields: list[Field], draft: Draft) -> Field | None:
    """The field that this yes or no would change, were it read as one of that field's choices."""
    if len(fields) == 1 and is_yes(text) and not draft["values"] and _choice(fields[0], text):
        return fields[0]  # a yes to "Keep a backup?" must not submit a default of no
    if polarity(text) is not None:
        return None
    # Nor must "approve" submit "reject", where those are the choices.
    for field in fields:
        choice = [] if field.is_boolean else _choice(field, text)
        if choice and draft["values"].get(field.name) not in choice:
            return field
    return None


def _choice(field: Field, text: str) -> list[Any]:
    """The value that the text names among the field's choices, as a list of one or none."""
    with suppress(BadValue):
        return [parse(field, text)] if field.choices else []
    return []


def _vote(field: Field, draft: Draft, vote: Vote) -> Pending:
    if not is_usable(
        vote, draft["revisions"].get(field.name, -1), len(field.choices), field.multiple
    ):
        return Pending()
    values = {name: value for name, value in draft["values"].items() if name != field.name}
    if vote.options:
        values[field.name] = chosen(field, sorted(set(vote.options)))
    revisions = {**draft["revisions"], field.name: vote.revision}
    return Pending(draft=Draft(values=values, revisions=revisions))


def _fill(
    fields: list[Field], draft: Draft, said: list[str], closing: str | None
) -> Answer | Pending:
    """`closing` is the yes that submits the form, if there is one."""
    values, problems = dict(draft["values"]), []
    for line in said:
        field, text = _addressed(line, fields)
        if field is None:
            problems.append(f"“{snippet(line, 30)}” names no field. Send “field: value”.")
            continue
        try:
            values[field.name] = parse(field, text)
        except BadValue as error:
            problems.append(f"{field.title} was not set: {error}.")
    submit = closing is not None
    if closing and (field := _in_question(closing, fields, values)):
        problems.append(f"Not submitted: that may be meant as a value for “{field.title}”.")
    defaults = {field.name: field.schema["default"] for field in fields if has_default(field)}
    content = defaults | values
    gaps = _gaps(fields, content)
    summary = "; ".join(
        snippet(f"{field.title}: {display(field, content[field.name])}", BRIEF)
        for field in fields
        if field.name in content
    )
    if submit and not problems and not gaps:
        return Answer(Verdict.ACCEPT, f"Submitted “{summary}”" if summary else "Submitted", content)
    notice = [*problems, f"So far: {summary}." if summary else "", *(gaps or ["Send y to submit."])]
    told = prose("\n".join(filter(None, notice)))
    return Pending(told, draft | {"values": values}, falls_short=submit or bool(problems))


def _in_question(closing: str, fields: list[Field], values: Json) -> Field | None:
    """A field that this yes may be meant for, as "approved" is where "reject" is a choice."""
    if word(closing) in ("y", "yes") or gist(closing) == "submit":
        return None
    for field in fields:
        if field.name in values:
            is_set_to_no = not field.is_boolean and is_no(
                first_word(display(field, values[field.name]))
            )
            if field.choices and is_set_to_no and polarity(closing) is None:
                return field
        elif _asks_yes_or_no(field, is_alone=len(fields) == 1):
            return field
    return None


def _asks_yes_or_no(field: Field, is_alone: bool) -> bool:
    if field.is_boolean:
        return is_alone  # among other fields it is a tick box, and not what the form asks
    return any(is_yes_or_no(label) or is_yes_or_no(first_word(label)) for label in field.labels)


def _gaps(fields: list[Field], content: Json) -> list[str]:
    missing = [field.title for field in fields if field.required and field.name not in content]
    gaps = [f"Still needed: {', '.join(missing)}."] if missing else []
    # Votes are checked only now, as a multi-select is short of its minimum until the last tap.
    for field in fields:
        try:
            if field.name in content:
                check(field, content[field.name])
        except BadValue as error:
            gaps.append(f"{field.title} needs changing: {error}.")
    return gaps


def _addressed(line: str, fields: list[Field]) -> tuple[Field | None, str]:
    """The field that a line names, by its name before any title, and the text of its value."""
    names = [(field.name, field) for field in fields] + [(field.title, field) for field in fields]
    names.sort(key=lambda pair: (not line.startswith(pair[0]), -len(pair[0])))
    for name, field in names:
        start, rest = line[: len(name)], line[len(name) :].lstrip()
        if start.lower() == name.lower() and rest.startswith(":"):
            return field, rest[1:].strip()
    return (fields[0], line) if len(fields) == 1 else (None, line)


def _fields(request: Request) -> list[Field]:
    return fields_of(request.get("schema", {}))


def _polled(fields: list[Field]) -> list[Field]:
    return [field for field in fields if field.choices][:MOST_POLLS]


def _show_field(field: Field, masks: Masks) -> Text:
    facts, description = describe(field), field.schema.get("description")
    return lines(
        join(bold(prose(field.title, masks)), prose(f" ({facts})", masks) if facts else ""),
        prose(f"  {description}", masks) if description else "",
        *(
            prose(f"  {n}. {label}", masks)
            for n, label in enumerate(field.labels, 1)
            if not field.is_boolean
        ),
    )
