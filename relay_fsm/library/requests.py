"""What a program can ask. Each request is checked as it is made, and keeps a copy of its data."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from relay_fsm.core.prompt import DEEPEST_REQUEST, LARGEST_REQUEST

if TYPE_CHECKING:  # the kinds load all that it takes to show them
    from relay_fsm.core.kinds import question

LONGEST_NAME = 200  # names go into events, which are kept for good
LONGEST_QUESTION = 50_000  # characters; a chat can show any text of this length


@dataclass(frozen=True)
class Permission:
    """May this be done? The owner sees the command and every argument."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    command: str = ""
    purpose: str = ""

    def __post_init__(self) -> None:
        check_name("tool", self.tool)
        _check_type("command", self.command, str)
        _check_type("purpose", self.purpose, str)
        object.__setattr__(self, "arguments", _json_object("arguments", self.arguments))


@dataclass(frozen=True)
class Question:
    """The owner picks an option, or several if `multiple`, or answers in their own words."""

    text: str
    options: Sequence[str] | Mapping[str, str] = ()  # labels, or labels with their descriptions
    _: KW_ONLY
    multiple: bool = False

    def __post_init__(self) -> None:
        check_text("text", self.text)
        _check_type("multiple", self.multiple, bool)
        if isinstance(self.options, str) or not isinstance(self.options, Sequence | Mapping):
            raise TypeError("options must be a list of labels, or a dict of their descriptions")
        for label in self.options:
            check_text("an option", label)
        if len(set(self.options)) < len(self.options):
            raise ValueError("two options have the same label")
        options = _described(self.options)
        for description in options.values():
            _check_type("an option's description", description, str)
        object.__setattr__(self, "options", options)


@dataclass(frozen=True)
class Plan:
    """Is this plan, in Markdown, good to go?"""

    text: str

    def __post_init__(self) -> None:
        check_text("text", self.text)


@dataclass(frozen=True)
class Form:
    """Values for the properties of a flat JSON Schema."""

    message: str
    schema: Mapping[str, Any]

    def __post_init__(self) -> None:
        # Slow, and few requests are forms.
        from jsonschema import Draft202012Validator, SchemaError

        from relay_fsm.core.kinds import form
        from relay_fsm.core.kinds.base import Unsupported

        check_text("message", self.message)
        schema = _json_object("schema", self.schema)
        try:
            Draft202012Validator.check_schema(schema)
            if not schema.get("properties"):
                raise ValueError('schema must have its fields under "properties"')
            form.show({"server": "", "message": "", "schema": schema})
        except SchemaError as error:
            raise ValueError(f"schema is not valid at {error.json_path}: {error.message}") from None
        except (Unsupported, AttributeError, TypeError):  # `true` is a valid schema, for one
            raise ValueError(
                "schema cannot be asked in a chat: each property must be a string, number, "
                "integer, boolean, enum or array of an enum, and each required name a property"
            ) from None
        object.__setattr__(self, "schema", schema)


Request = str | Permission | Question | Sequence[Question] | Plan | Form


def translate(request: Request, project: str) -> tuple[str, Any]:
    """The kind of prompt, and the request in that kind's shape."""
    kind, shaped = _shape(request, project)
    if len(json.dumps(shaped)) > LARGEST_REQUEST:
        raise ValueError("the request is over 16 MB")
    return kind, shaped


def check_text(what: str, value: str, longest: float = math.inf) -> None:
    _check_type(what, value, str)
    if not value.strip():
        raise ValueError(f"{what} is empty")
    if len(value) > longest:
        raise ValueError(f"{what} has {len(value):,} characters, and the limit is {longest:,}")


def check_name(what: str, value: str) -> None:
    check_text(what, value)
    if len(value) > LONGEST_NAME or not value.isprintable():
        raise ValueError(f"{what} must be one line of at most {LONGEST_NAME} printable characters")


def _shape(request: Request, project: str) -> tuple[str, Any]:
    match request:
        case str():
            check_text("the question", request, LONGEST_QUESTION)
            arguments = {"question": request}
            return "permission", {"tool": "ask", "arguments": arguments, "is_plain": True}
        case Permission(tool, given, command=command, purpose=purpose):
            shaped = {"tool": tool, "arguments": dict(given), "purpose": purpose}
            return "permission", {**shaped, "command": command} if command else shaped
        case Plan(text):
            return "plan", {"plan": text}
        case Form(message, schema):
            return "form", {"server": project, "message": message, "schema": dict(schema)}
        case Question():
            return _shape([request], project)
        case [*questions] if questions and all(isinstance(q, Question) for q in questions):
            return "question", {"questions": list(map(_shape_question, questions))}
    raise TypeError(
        "the request must be a string, Permission, Plan, Form or Question, or a list of one or "
        f"more Questions, not this {type(request).__name__}"
    )


def _shape_question(asked: Question) -> "question.Question":
    described = _described(asked.options).items()
    options: list[question.Option] = [
        {"label": label, "description": text} for label, text in described
    ]
    return {"text": asked.text, "options": options, "multiple": asked.multiple}


def _described(options: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else dict.fromkeys(options, "")


def _check_type(what: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{what} must be a {kind.__name__}, not {type(value).__name__}")


def _json_object(what: str, value: object) -> dict[str, Any]:
    _check_type(what, value, Mapping)
    copy: dict[str, Any] = _json(what, value, DEEPEST_REQUEST)
    return copy


def _json(what: str, value: object, levels: int) -> Any:
    """A copy. `json` itself would merge the keys 1 and "1", and one value would go unshown."""
    if value is None or isinstance(value, str | int | float):
        return value
    if levels == 0:
        raise ValueError(f"{what} is over {DEEPEST_REQUEST} levels deep, or contains itself")
    if isinstance(value, list | tuple):
        return [_json(what, item, levels - 1) for item in value]
    if not isinstance(value, Mapping):
        raise TypeError(f"{what} must hold only JSON values, not {type(value).__name__}")
    for key in value:
        _check_type(f"a key in {what}", key, str)
    return {key: _json(what, item, levels - 1) for key, item in value.items()}
