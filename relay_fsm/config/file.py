"""config.json as text: reading it, naming what is wrong with how it was typed, and saving it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from relay_fsm.adapters import system

LARGEST_FILE = 100_000


def read_settings(path: Path) -> dict[str, Any]:
    """A file's JSON object. A ValueError names what is wrong with it."""
    with path.open("rb") as file:
        return decode(file.read(LARGEST_FILE + 1))


def decode(data: bytes) -> dict[str, Any]:
    if len(data) > LARGEST_FILE:
        raise ValueError(f"it is over {LARGEST_FILE:,} bytes")
    try:
        settings = json.loads(data, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise ValueError("it is not saved as UTF-8") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: {_syntax_mistake(error)}") from None
    if not isinstance(settings, dict):
        raise ValueError('it must be one object, such as {"owner": "+15555550101"}')
    return settings


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if key in seen:
            raise ValueError(f"{quoted(key)} is given twice")
        seen[key] = value
    return seen


def _syntax_mistake(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("}", "]"))):
        return "remove the trailing comma before the closing bracket"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith(("'", "“", "”", "\u2018", "’")):
        return 'use straight double quotes (")'
    if rest.startswith("\xa0"):
        return "replace the non-breaking space with an ordinary one"
    if rest.startswith("```"):
        return "remove the lines of backticks, which came with the example"
    if "escape" in error.msg:
        return "write each backslash twice, or use / in a path"
    if rest.startswith("+"):
        return "put the phone number in double quotes"
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def quoted(key: str) -> str:
    return json.dumps(key.partition(":")[0][:60])  # what follows a colon may be a token


def save(path: Path, settings: Mapping[str, object]) -> None:
    text = f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n"
    # It may be a link into someone's dotfiles.
    system.replace_file(path.resolve(), text.encode(), durable=True)
