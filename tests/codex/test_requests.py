"""What the phone shows of a request, and which requests are left to the dialog."""

import pytest

from relay_fsm.adapters.clients.codex.requests import NotUnderstood, read
from relay_fsm.core.kinds import KINDS
from relay_fsm.core.kinds.base import Move, Pending
from tests.codex.standin import recorded

EDIT = "@@ -1,3 +1,3 @@\n 1\n-2\n+two\n 3\n"


@pytest.fixture
def project(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def reading(project):
    def reading(name, files=(), **changes):
        request = recorded(name, project, **changes)
        patches = {request["params"].get("itemId"): list(files)} if files else {}
        return read(request["method"], request["params"], str(project), patches)

    return reading


def file(path, diff=EDIT, kind="update", **more):
    return {"path": str(path), "kind": {"type": kind, **more}, "diff": diff}


def shown(reading):
    card = KINDS[reading.kind].show(reading.request)
    return f"{card.wants}\n{card.body.plain}"


def reply(reading, text):
    answer = KINDS[reading.kind].read(reading.request, None, Move(text))
    return None if isinstance(answer, Pending) else reading.reply_to(answer)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/bin/zsh -lc 'ls -l'", "ls -l"),
        ("""/usr/bin/bash -c "echo 'a b'\"""", "echo 'a b'"),
        ("./bin/bash -lc ls", None),
        ("/tmp/bin/bash -lc ls", None),
        ("/bin/bash -lc 'eval $0' 'rm -r x'", None),
        (r'/bin/bash -lc "echo \$(rm -r x)"', None),
    ],
)
def test_only_the_systems_shell_is_left_out_of_a_command(reading, command, expected):
    assert reading("command", command=command).request["command"] == (expected or command)


def test_a_command_shows_its_folder_and_whatever_else_it_asks_for(reading):
    text = shown(reading("command", cwd="/etc", additionalPermissions={"network": True}))
    assert 'additionalPermissions: {"network": true}' in text
    assert "in: /etc\n⚠ Outside the project" in text


def test_always_grants_nothing_that_was_not_offered(reading, project):
    move = file(project / "a", move_path=str(project / "b"))
    for one in (
        reading("command", availableDecisions=["accept", "acceptForSession", "cancel"]),
        reading("patch", [move]),
        reading("tool"),
    ):
        assert "always" not in shown(one)
        assert reply(one, "always") is None


def test_a_patch_shows_every_file(reading, project):
    (project / "there.txt").write_text("precious\n")
    files = [
        file(project / "edited.py", f"{EDIT}@@ -9 +9 @@\n-x\n+y\n\\ No newline at end of file\n"),
        file(project / "gone.txt", "gone\n", "delete"),
        file(project / "there.txt", "hi\n", "add"),
        file(project / "a", f"{EDIT}\n\nMoved to: /etc/b", move_path="/etc/b"),
    ]
    assert shown(reading("patch", files)) == (
        "wants to change 4 files\n"
        "Edit edited.py\n⋯ line 1\n  1\n- 2\n+ two\n  3\n"
        "⋯ line 9\n- x\n+ y\n⋯ final line break removed\n\n"
        "Delete gone.txt\n- gone\n\n"
        "Overwrite there.txt\n- precious\n+ hi\n\n"
        "Move a\nto: /etc/b\n⚠ Outside the project\n  1\n- 2\n+ two\n  3"
    )


def test_a_file_can_be_moved_unchanged(reading, project):
    move = file(project / "a", f"\n\nMoved to: {project}/b", move_path=f"{project}/b")
    assert shown(reading("patch", [move])).startswith("wants to move a file\na\nto: b")


def test_always_for_a_patch_names_its_files(reading, project):
    patch = reading("patch", [file(project / "a"), file(project / "b")])
    assert f"allows {project}/a, {project}/b to be changed in this session" in shown(patch)
    assert reply(patch, "always") == {"decision": "acceptForSession"}


def test_a_long_file_in_a_patch_hides_no_other_and_comes_whole(reading, project):
    long = "".join(f"line {number}\n" for number in range(1000))
    files = [
        file(project / "long", long, "add"),
        file(project / ".env", "A_TOKEN=q7Zp0x81\n", "add"),
    ]
    card = KINDS["permission"].show(reading("patch", files).request)
    assert "line 500" not in card.body.plain
    assert "Create .env\n+ A_TOKEN=‹hidden›" in card.body.plain
    assert "line 500" in card.whole.plain


def test_a_refusal_declines(reading):
    assert reply(reading("tool"), "n") == reply(reading("form"), "n") == {"action": "decline"}


def test_a_question_takes_the_owners_own_words(reading):
    answers = {"answers": {"db": {"answers": ["whatever is installed"]}}}
    assert reply(reading("question"), "whatever is installed") == answers


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("command", {"kind": "writeStdin"}),
        ("command", {"command": None, "networkApprovalContext": {"host": "example.org"}}),
        ("command", {"environmentId": "remote"}),
        ("command", {"availableDecisions": ["acceptForSession", "cancel"]}),
        ("patch", {}),  # with no diff
        ("patch", {"files": [file("/a")], "grantRoot": "/"}),
        ("patch", {"files": [file("/a", kind="chmod")]}),
        ("patch", {"files": [file("/a", "Binary files differ")]}),
        ("patch", {"files": [file("/a", f"{EDIT}+unaccounted\n")]}),
        ("patch", {"files": [file("/a", "rubbish", move_path="/b")]}),
        ("question", {"questions": [{"id": "key", "question": "Your key?", "isSecret": True}]}),
        ("question", {"questions": "which?"}),
        ("form", {"mode": "url"}),
        ("tool", {"_meta": {"codex_approval_kind": "install_plugin"}}),
    ],
)
def test_what_cannot_be_shown_or_answered_exactly_is_not_relayed(reading, name, changes):
    with pytest.raises(NotUnderstood):
        reading(name, **changes)
