"""What the phone shows of OpenCode's requests, and what OpenCode gets back."""

import pytest

from relay_fsm.adapters.clients.opencode import requests
from relay_fsm.adapters.clients.opencode.messages import Call
from relay_fsm.core.kinds import permission
from relay_fsm.core.kinds.base import Move
from tests.opencode.standin import recorded

BASH, EDIT = recorded("permission.asked.bash"), recorded("permission.asked.edit")
FOLDER = "/home/user/project"


def request_of(asked, tool=None, is_alone=True, **arguments):
    return requests.for_permission(asked, tool and Call(tool, arguments), FOLDER, is_alone=is_alone)


def shown(*arguments, **keywords):
    card = permission.show(request_of(*arguments, **keywords))
    return f"{card.wants}\n{card.body.plain}"


def asking(name, *patterns, **metadata):
    return {"permission": name, "patterns": list(patterns), "metadata": metadata, "always": []}


def diff(path, *rows):
    return "\n".join([f"Index: {path}", "=" * 67, f"--- {path}", f"+++ {path}", *rows, ""])


def test_a_command_shows_the_folder_that_only_its_call_names():
    text = shown(BASH, "bash", command="touch made.txt", workdir="../other", timeout=5)
    assert "touch made.txt" in text
    assert "in: /home/user/other\n⚠ Outside the project" in text
    assert "timeout: 5" in text


def test_an_mcp_tool_shows_the_input_that_only_its_call_has():
    text = shown(asking("db_query", "*"), "db_query", sql="DROP TABLE users")
    assert text == "wants to use db_query\nsql: DROP TABLE users"


def test_leaving_the_project_shows_what_would_then_run_unasked():
    asked = asking("external_directory", "/etc/*", command="rm /etc/hosts")
    text = shown(asked, "bash", command="rm /etc/hosts")
    assert "rm /etc/hosts" in text
    assert "Permission: external_directory: /etc/*" in text
    text = shown(asking("external_directory", "/etc/*"), "write", filePath="/etc/x", content="evil")
    assert "content: evil" in text


def test_a_request_with_no_call_shows_all_that_it_has():
    text = shown(asking("doom_loop", "bash", tool="bash", input={"command": "ls"}))
    assert 'input: {"command": "ls"}' in text
    assert "Permission: doom_loop: bash" in text


def test_always_shows_its_patterns_and_how_far_they_reach():
    assert "bash(touch *) in every session in this folder until OpenCode restarts" in shown(BASH)
    assert "edit(*) (that is, any edit at all) in every session" in shown(EDIT)


def test_always_is_refused_in_words_while_other_requests_wait():
    request = request_of(BASH, is_alone=False)
    assert "“always” is not offered" in permission.show(request).body.plain
    assert permission.read(request, None, Move("always")).notice.startswith("Not used")


def test_a_new_file_shows_its_lines_even_if_there_are_none():
    assert shown(EDIT, "write").startswith("wants to create a file\nnotes.txt\n+ hello")
    path = f"{FOLDER}/__init__.py"
    assert "(empty)" in shown(asking("edit", filepath=path, diff=diff(path)), "write")


def test_a_patch_shows_each_file_and_where_it_moves():
    old, gone = f"{FOLDER}/old.py", f"{FOLDER}/gone.py"
    moved = diff(old, "@@ -1,1 +1,1 @@", "-a", "+b")
    files = [
        {"filePath": old, "type": "move", "movePath": "/etc/new.py", "patch": moved},
        {"filePath": gone, "type": "delete", "patch": diff(gone, "@@ -1,1 +0,0 @@", "-c")},
    ]
    text = shown(asking("edit", files=files), "apply_patch")
    assert "Move old.py\nto: /etc/new.py\n⚠ Outside the project\n- a\n+ b" in text
    assert "Delete gone.py\n- c" in text


def test_a_patch_cannot_pass_an_overwrite_off_as_a_new_file_or_a_move():
    added = {"filePath": __file__, "type": "add", "patch": diff(__file__, "@@ -0,0 +1,1 @@", "+a")}
    assert shown(asking("edit", files=[added])).startswith("wants to replace all of a file")
    moved = added | {"filePath": f"{FOLDER}/a", "type": "move", "movePath": __file__}
    with pytest.raises(ValueError, match="would be lost"):
        request_of(asking("edit", files=[moved]))


@pytest.mark.parametrize(
    "asked",
    [
        asking("bash", "ls"),
        asking("bash", "ls", command=["ls"]),
        asking("edit", filepath="/a"),
        asking("edit", filepath="/a", diff="Binary files differ"),
        asking("edit", filepath="/a", diff=diff("/a", "@@ -1,1 +1,2 @@", "-a", "+b")),
        asking("edit", files=[]),
        asking("edit", files=[{"filePath": "/a", "type": "chmod", "patch": ""}]),
        asking("new", "x", Permission="an argument that our own row would hide"),
        BASH | {"always": "touch *"},
    ],
)
def test_what_cannot_be_shown_faithfully_is_not_translated(asked):
    with pytest.raises((LookupError, TypeError, ValueError)):
        request_of(asked)
