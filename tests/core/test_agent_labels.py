"""Labels, where sessions of several agents share a project."""

import re

from relay_fsm.adapters.clients.shared.conversation import session_id
from relay_fsm.core import events as e
from relay_fsm.core.labels import Sighting, label, with_name
from relay_fsm.core.machine import begin
from relay_fsm.features.sessions import listing
from relay_fsm.features.sessions.machines import SessionOpened, reopened

CLAUDE = "6c1f0a52-0000-4000-8000-000000000000"
CODEX, TWIN = (session_id("codex", f"01a2cfc7-6727-7e23-ab8c-5d0c9e8ad86{n}") for n in "34")
OLD = "7d2f0a52"  # from a hook that does not name its program
PROGRAMS = {CLAUDE: "claude_code", CODEX: "codex", TWIN: "codex", OLD: ""}


def label_of(session, program, *others):
    opened = e.Opened("permission", e.Standing.BESIDE_DIALOG, session, "shop", 1, 1, 0)
    prompt = begin("id", opened._replace(program=program), 0)
    seen = [Sighting(one, "", PROGRAMS[one]) for one in others]
    return label(prompt, [Sighting(session, "", program), *seen])


def test_the_agent_is_named_only_beside_another():
    assert label_of(CODEX, "codex") == "shop"
    assert label_of(CODEX, "codex", CLAUDE) == "shop (codex)"
    assert label_of(CLAUDE, "claude_code", CODEX) == "shop (claude code)"
    assert label_of("any-id", "another", CLAUDE) == "shop (another)"


def test_a_session_of_an_unknown_program_may_be_the_same_agents():
    assert label_of(CLAUDE, "claude_code", OLD) == "shop (#6c1)"
    assert label_of(OLD, "", CLAUDE) == "shop (#7d2)"


def test_a_mark_tells_apart_only_the_sessions_of_one_agent():
    assert (
        label_of(CODEX, "codex", TWIN) == f"shop (#{CODEX[:3]})" != label_of(TWIN, "codex", CODEX)
    )
    both = label_of(CODEX, "codex", TWIN, CLAUDE)
    assert with_name(both, CODEX, "Search") == "shop (“Search”, codex)"


def test_any_id_becomes_one_that_is_safe_in_a_files_name():
    assert re.fullmatch(r"[\w-]+\.codex\.[\w-]+", made := session_id("codex", "../a b" * 50))
    assert len(made) == 100


def test_the_list_of_sessions_names_the_agent_only_beside_another():
    def session(session_id, project):
        opened = SessionOpened(session_id, PROGRAMS[session_id], project, "", 0)
        return reopened(None, opened, 0)

    sessions = [session(CLAUDE, "shop"), session(CODEX, "shop"), session(TWIN, "blog")]
    assert [row.heading(0) for row in listing.rows(sessions, {})] == [
        "shop-6c1 (claude code): idle for 0 s",
        f"shop-{CODEX[:3]} (codex): idle for 0 s",
        "blog: idle for 0 s",
    ]
