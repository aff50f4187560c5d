"""The phone shows what will happen, and not only what was asked for."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_fsm.adapters.clients.shared import effects
from tests.support.payloads import permission, plan, turn


@pytest.fixture
def project(tmp_path):
    """With `docs` linked to a folder outside it, and `notes` to a file there."""
    project, ssh = tmp_path.resolve() / "project", tmp_path.resolve() / "ssh"
    project.mkdir()
    ssh.mkdir()
    (ssh / "id").write_text("old\n")
    (project / "docs").symlink_to(ssh)
    (project / "notes").symlink_to(ssh / "id")
    return project


@pytest.fixture
def ask(world, project):
    def ask(tool, root=project, **arguments):
        request = permission(tool, arguments, cwd=str(root))
        return world.fire(request, CLAUDE_PROJECT_DIR=str(root)).message.text

    return ask


@pytest.fixture
def edit(ask, project):
    def edit(text, old, new, **more):
        (project / "f").write_bytes(text.encode())
        return ask("Edit", file_path=f"{project}/f", old_string=old, new_string=new, **more)

    return edit


def test_a_write_through_a_link_names_the_real_file(ask, project):
    assert (
        f"wants to create a file\n\n{project.parent}/ssh/config\n⚠ Outside the project\n"
        "Through a link, as docs/config\n+ Host *"
    ) in ask("Write", file_path=f"{project}/docs/config", content="Host *")


@pytest.mark.parametrize(
    ("tool", "name", "more"),
    [
        ("Read", "file_path", {}),
        ("Edit", "file_path", {"old_string": "old", "new_string": "new"}),
        ("NotebookEdit", "notebook_path", {"new_source": "1"}),
        ("Grep", "path", {"pattern": "x"}),
        ("mcp__files__move", "destination", {}),
    ],
)
@pytest.mark.parametrize("path", ["docs/id", "notes", "../ssh/id", "{}/docs/id", "{}/../ssh/id"])
def test_every_way_out_of_the_project_is_marked(ask, project, tool, name, more, path):
    text = ask(tool, **{name: path.format(project)}, **more)
    assert f"{project.parent}/ssh/id\n" in text
    assert "⚠ Outside the project" in text


def test_a_link_in_a_command_is_followed(ask, project):
    text = ask("Bash", command="echo key >>docs/keys 2>/dev/null")
    assert re.findall("⚠.*", text) == [
        f"⚠ Outside the project: docs/keys leads through a link to {project.parent}/ssh/keys"
    ]


def test_a_link_within_the_project_is_named_and_not_marked(ask, project):
    (project / "readme").symlink_to(".git/hooks/pre-commit")
    text = ask("Write", file_path="readme", content="x")
    assert "\n\n.git/hooks/pre-commit\nThrough a link, as readme\n" in text
    assert "⚠" not in text


def test_a_project_that_is_itself_behind_a_link_draws_no_remark(ask, project):
    (alias := project.parent / "alias").symlink_to(project)
    assert "\n\nf\n+ x\n" in ask("Write", alias, file_path=f"{alias}/f", content="x")


def test_a_folder_whose_name_starts_like_the_project_is_outside_it(ask, project):
    assert "⚠ Outside" in ask("Read", file_path=f"{project}-old/f")


@pytest.mark.parametrize("path", ["a\0b", "\ud800", "a" * 5000])
def test_an_impossible_path_is_still_asked_about(ask, path):
    assert "wants to create" in ask("Write", file_path=path, content="x")


def test_a_path_cannot_pass_for_a_line_of_the_diff(ask):
    assert "a‹U+000A›+ b␣\n+ c" in ask("Write", file_path="a\n+ b ", content="c")


def test_a_deletion_shows_the_lines_that_it_joins(edit):
    text = edit("first\nrun --verbose\nrm -rf x\nlast\n", " --verbose", "")
    assert "\nf\n- run --verbose\n- rm -rf x\n+ runrm -rf x\n\n" in text


def test_an_edit_shows_whole_lines_so_a_secret_is_known_by_its_name(edit):
    assert "- PASSWORD=‹hidden›\n+ PASSWORD=‹hidden 2›" in edit("PASSWORD=abc\n", "abc", "xyz")


def test_an_edit_stores_no_more_of_the_file_than_it_changes(edit, world):
    edit("a\nunrelated\n", "a\n", "b\n")
    assert "unrelated" not in world.stored()


def test_the_places_are_counted(edit):
    text = edit("x = old\nkeep\n" * 50, "old", "new", replace_all=True)
    assert "Changes 50 places\n⋯ line 1\n- x = old\n+ x = new\n⋯ line 3\n" in text
    assert "⋯ line 99\n- x = old\n+ x = new" in text


def test_a_change_of_trailing_space_is_visible(edit):
    assert "- go \\\n+ go \\␣\n" in edit("go \\\non\n", "\\", "\\ ")


def test_space_that_matters_is_visible_in_commands_and_arguments(ask):
    assert "echo \\␣\nreboot" in ask("Bash", command="echo \\ \nreboot")
    assert "table: ␣users␣" in ask("mcp__db__drop", table=" users ")


def test_an_edit_whose_result_is_unknown_says_so(edit):
    assert "could not be worked out" in edit("a\n", "missing", "b")


@given(st.text("ab\n", max_size=12), st.text("ab\n", min_size=1, max_size=3), st.text("c\n"))
def test_the_passages_are_whole_lines_and_make_the_new_file(text, old, new):
    lines = text.splitlines(keepends=True)
    for passage in reversed(list(effects._passages(text, old, new))):
        start, before = passage["line"] - 1, passage["old"].splitlines(keepends=True)
        assert lines[start : start + len(before)] == before
        lines[start : start + len(before)] = passage["new"].splitlines(keepends=True)
    assert lines == text.replace(old, new).splitlines(keepends=True)


def test_a_long_diff_shows_both_ends_and_is_attached(world):
    content = "".join(f"echo step {n}\n" for n in range(200)) + "rm -rf ~\n"
    [shown] = world.fire(permission("Write", {"file_path": "go.sh", "content": content})).said
    whole = "\n".join(f"+ {line}" for line in content.splitlines())
    front, count, back = re.search(r"(?s)go.sh\n(.*)\n⚠ (\S+).*?\n(.*?)\n\n", shown.text).groups()
    assert front.startswith("+ echo step 0\n")
    assert back.endswith("\n+ rm -rf ~")
    assert len(front) + int(count.replace(",", "")) + len(back) == len(whole)
    assert whole in shown.item.attachment


def test_the_end_of_a_long_line_keeps_its_sign(ask):
    assert "all.\n+ …- - " in ask("Write", file_path="f", content="- " * 2000 + "end")


def test_a_plan_comes_whole(world):
    steps = [f"Step {n:03} of the migration." for n in range(185)]
    hook = world.fire(plan("\n".join([*steps, "Drop the table in production"])))
    text = " ".join(re.sub(r"(\[\w+\] )?\(\d/\d\)", "", "".join(world.messages)).split())
    assert " ".join([*steps, "Drop the table in production"]) in text
    assert hook.is_running


def test_a_long_turn_shows_its_start_and_its_end(world):
    text = world.fire(turn("I began. " + "word " * 415 + "Shall I push it?")).message.text
    assert re.search(r"(?s)I began.*\n⋯ 6\d\d characters are left out.*Shall I push it\?", text)


@pytest.mark.parametrize(
    "content", ["x" * 15_000_000, "\n" * 7_000_000, "\x1b" * 900_000], ids=["long", "tall", "odd"]
)
def test_what_is_too_large_to_show_is_left_to_the_computer(world, content):
    hook = world.fire(permission("Write", {"file_path": "big", "content": content}))
    assert (hook.is_running, hook.output, hook.prompt.why) == (False, None, "unsupported")
    assert not hook.said
