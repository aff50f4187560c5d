"""Labels, where sessions of several agents share a project."""

import re

from relay_fsm.core import events as e
from relay_fsm.core.labels import Sighting, label, session_id, with_name
from relay_fsm.core.machine import begin

CLAUDE = "6c1f0a52-0000-4000-8000-000000000000"
CODEX, TWIN = (session_id("codex", f"01a2cfc7-6727-7e23-ab8c-5d0c9e8ad86{n}") for n in "34")


def label_of(session, program, *others):
    opened = e.Opened("permission", e.Standing.BESIDE_DIALOG, session, "shop", 1, 1, 0)
    prompt = begin("id", opened._replace(program=program), 0)
    return label(prompt, [Sighting(one, "") for one in (session, *others)])


def test_the_agent_is_named_only_beside_another():
    assert label_of(CODEX, "codex") == "shop"
    assert label_of(CODEX, "codex", CLAUDE) == "shop (codex)"
    assert label_of(CLAUDE, "claude_code", CODEX) == "shop (claude code)"
    assert "claude" not in label_of(f"{CLAUDE}@a.b.c", "claude_code", CLAUDE)  # a machine's


def test_a_mark_tells_apart_only_the_sessions_of_one_agent():
    assert (
        label_of(CODEX, "codex", TWIN) == f"shop (#{CODEX[:3]})" != label_of(TWIN, "codex", CODEX)
    )
    both = label_of(CODEX, "codex", TWIN, CLAUDE)
    assert with_name(both, CODEX, "Search") == "shop (“Search”, codex)"


def test_any_id_becomes_one_that_is_safe_in_a_files_name():
    assert re.fullmatch(r"[\w-]+\.codex\.[\w-]+", made := session_id("codex", "../a b" * 50))
    assert len(made) == 100
