"""The parts of a prompt that depend on other prompts: its session's name, and its preview.

Both are decided before it is sent, and stored in its own context. So a new desk words it the same,
even if the text of those others has been erased meanwhile.
"""

import json
from collections.abc import Collection
from typing import Any

from relay_fsm.core.labels import Naming, is_marked, name_for
from relay_fsm.core.prompt import Prompt
from relay_fsm.journal.queries import Queries, Slot
from relay_fsm.journal.store import Journal

PREVIEWS_COMPARED = 20

_CONTEXTS = f"prompts CROSS JOIN texts ON texts.prompt = prompts.id AND slot = '{Slot.CONTEXT}'"
_RECENT = "number > (SELECT max(number) FROM prompts) - 1000"


def decide(journal: Journal, prompt: Prompt, neighbours: Collection[str]) -> None:
    """`neighbours` are the other sessions that it could be taken for."""
    context = journal.text(prompt.id, Slot.CONTEXT) or {}
    changes: dict[str, Any] = {}
    if context.get("preview") and _was_previewed(journal, prompt, context["preview"]):
        changes["preview"] = ""
    if context and "name" not in context and is_marked(prompt.label, prompt.session):
        title, before = context.get("title"), naming_of(journal, prompt.session)
        if title or before:
            taken = (other.name for one in neighbours if (other := naming_of(journal, one)))
            changes["name"] = name_for(title, before, taken)
    if changes:
        with journal.write() as writer:
            if journal.stored_length(prompt.id, Slot.CONTEXT):  # or it has just been erased
                writer.keep(prompt.id, Slot.CONTEXT, context | changes)


def naming_of(journal: Queries, session: str) -> Naming | None:
    """The latest that is still stored."""
    # With two paths the result stays JSON, which can hold text that is not valid Unicode.
    rows = journal.db.execute(
        f"""SELECT json_extract(json, '$.name', '$.title') FROM {_CONTEXTS}
        WHERE {_RECENT} AND session = ? AND json_type(json, '$.name') = 'text'
        ORDER BY number DESC LIMIT 1""",
        (session,),
    ).fetchall()
    return Naming(*json.loads(rows[0][0])) if rows else None


def _was_previewed(journal: Queries, prompt: Prompt, preview: str) -> bool:
    """Whether an earlier prompt of its session has taken these words to the phone, or is to."""
    rows = journal.db.execute(
        f"""SELECT 1 FROM {_CONTEXTS} WHERE number IN (
            SELECT number FROM prompts
            WHERE {_RECENT} AND session = ? AND number < (SELECT number FROM prompts WHERE id = ?)
            ORDER BY number DESC LIMIT {PREVIEWS_COMPARED}
        ) AND (ended IS NULL OR parts_posted + unconfirmed > 0)
        AND json_extract(json, '$.preview') = json_extract(?, '$') LIMIT 1""",
        (prompt.session, prompt.id, json.dumps(preview)),
    ).fetchall()
    return bool(rows)
