"""What the History page shows, and the page of one prompt."""

import time
from collections.abc import Mapping
from typing import Any

from relay_fsm.core.events import Failed
from relay_fsm.home import Home
from relay_fsm.journal import dates, history
from relay_fsm.journal.reading import read_journal
from relay_fsm.ui.explorer import PAGE_SIZE

CHOICES = {
    "verdict": tuple(history.VERDICT_CHOICES),
    "outcome": history.OUTCOME_CHOICES,
    "kind": history.KIND_CHOICES,
}
_MOMENTS = {"since": dates.start_of, "until": dates.end_of}


def listing(arguments: Mapping[str, str], home: Home) -> dict[str, Any]:
    names = history.Filter._fields
    typed = {name: text for name in names if (text := arguments.get(name, "").strip())}
    values, mistakes = {}, {}
    for name, text in typed.items():
        try:
            values[name] = _read(name, text)
        except ValueError as error:
            mistakes[name] = str(error)
    context = {"typed": typed, "mistakes": mistakes, "choices": CHOICES}
    if mistakes:
        return context
    with read_journal(home) as journal:
        page = history.page(journal, history.Filter(**values), PAGE_SIZE, arguments.get("before"))
    return context | {"page": page}


def one_prompt(prompt_id: str, home: Home) -> dict[str, Any] | None:
    with read_journal(home) as journal:
        if (prompt := journal.prompt(prompt_id)) is None:
            return None
        story = history.story_of(journal, prompt, with_more=True)
    events = (entry.event for entry in story.timeline)
    return {"story": story, "failure": next((e for e in events if isinstance(e, Failed)), None)}


def _read(name: str, text: str) -> Any:
    if name in _MOMENTS:
        return _MOMENTS[name](text, time.time())
    if name not in CHOICES:
        return text
    for choice in CHOICES[name]:
        if choice.lower() == text.lower():
            return choice
    raise ValueError(f"choose one of {', '.join(CHOICES[name])}")
