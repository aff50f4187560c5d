"""A file of the project is shown from its root, and no other file can look like one."""

import pytest

from relay_fsm.core.kinds import permission as kind
from tests.support.payloads import PROJECT, permission, recorded

OUTSIDE = "\n⚠ Outside the project"


@pytest.fixture
def body(world):
    def body(tool, project=PROJECT, cwd=None, **arguments):
        request = permission(tool, arguments, cwd=str(cwd or project))
        return world.fire(request, CLAUDE_PROJECT_DIR=str(project)).message.text.split("\n\n")[1:]

    return body


@pytest.mark.parametrize(
    ("cwd", "path", "shown"),
    [
        (PROJECT, f"{PROJECT}/src/a.py", "src/a.py"),
        (PROJECT, f"{PROJECT}/.env", ".env"),
        (PROJECT, f"{PROJECT}/src/../a.py", "a.py"),
        (PROJECT, f"{PROJECT}/../project/a.py", "a.py"),
        (f"{PROJECT}/src", "a.py", "src/a.py"),
        ("/srv", f"{PROJECT}/a.py", "a.py"),
        (f"{PROJECT}/.claude/worktrees/feat", "a.py", ".claude/worktrees/feat/a.py"),
        (PROJECT, f"{PROJECT}/~/.ssh/id", "./~/.ssh/id"),
        (PROJECT, f"{PROJECT}/+ x", "./+ x"),
        (PROJECT, f"{PROJECT}/\u2215srv", "./\u2215srv"),
        ("/srv", "a.py", f"/srv/a.py{OUTSIDE}"),
        (PROJECT, f"{PROJECT}/../a.py", f"/home/user/a.py{OUTSIDE}"),
        (PROJECT, f"{PROJECT}-old/a.py", f"{PROJECT}-old/a.py{OUTSIDE}"),
        pytest.param(PROJECT, "a/../" * 900 + "../a.py", f"/home/user/a.py{OUTSIDE}", id="long"),
    ],
)
def test_a_file_has_one_name_in_a_heading_and_as_an_argument(body, cwd, path, shown):
    assert body("Write", cwd=cwd, file_path=path, content="x")[0] == f"{shown}\n+ x"
    assert body("Read", cwd=cwd, file_path=path)[0] == f"file_path: {shown}"


def test_the_project_itself_is_a_dot(body):
    assert body("Grep", pattern="x", path=PROJECT)[0] == "pattern: x\npath: ."


@pytest.mark.parametrize(("cwd", "shown"), [(f"{PROJECT}/src", "src"), ("/srv", f"/srv{OUTSIDE}")])
def test_a_commands_folder_is_a_path_like_any_other(body, cwd, shown):
    command = f"cat {PROJECT}/a.py"
    assert body("Bash", cwd=cwd, command=command)[:2] == [command, f"in: {shown}"]


def test_a_link_out_of_the_project_does_not_look_inside(body, tmp_path):
    project, elsewhere = tmp_path.resolve() / "project", tmp_path.resolve() / "elsewhere"
    project.mkdir()
    (project / "docs").symlink_to(elsewhere)
    shown = f"{elsewhere}{OUTSIDE}\nThrough a link, as docs"
    assert body("Read", project, file_path="docs")[0] == f"file_path: {shown}"
    assert body("Bash", project, project / "docs", command="ls")[1] == f"in: {shown}"


@pytest.mark.parametrize("project", ["/", "/home", "/home/user", ""])
def test_a_project_that_holds_the_home_folder_shortens_nothing(body, monkeypatch, project):
    monkeypatch.setenv("HOME", "/home/user")
    shown = body("Read", project, "/home/user", file_path=".ssh/config")
    assert shown[0] == "file_path: /home/user/.ssh/config"


@pytest.mark.parametrize(
    ("gitdir", "remark"), [("worktrees/feat", "In the worktree feat"), ("modules/lib", None)]
)
def test_a_worktrees_file_is_told_from_its_repositorys(body, tmp_path, gitdir, remark):
    (tmp_path / ".git").write_text(f"gitdir: {PROJECT}/.git/{gitdir}\n")
    shown = body("Read", tmp_path, file_path=f"{tmp_path}/a.py")
    assert shown[0].splitlines() == ["file_path: a.py", *filter(None, [remark])]


def test_a_rule_and_a_servers_path_stay_as_they_are(world, body):
    assert body("mcp__files__read", path=f"{PROJECT}/a.py")[0] == f"path: {PROJECT}/a.py"
    request = recorded("PermissionRequest.Read")
    request["permission_suggestions"][0]["rules"][0]["ruleContent"] = f"/{PROJECT}/src/**"
    assert f"Read(/{PROJECT}/src/**)" in world.fire(request).message.text


def test_a_request_as_version_0_1_0_stored_it_is_shown_as_it_was():
    change = {"path": f"{PROJECT}/a.py", "verb": "create", "old": "", "new": "x"}
    write = {"tool": "Write", "arguments": {}, "change": change, "rules": []}
    command = {"tool": "Bash", "arguments": {}, "command": "ls", "folder": "/srv", "rules": []}
    assert kind.show(write).body.plain == f"{PROJECT}/a.py\n+ x"
    assert kind.show(command).body.plain == "ls\n\nin: /srv"
