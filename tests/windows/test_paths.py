"""A path is shown as the file that it is, and no other file can look like one."""

import os

import pytest

from relay_fsm.adapters.clients.claude_code import requests
from relay_fsm.adapters.clients.claude_code.payloads import Payload
from relay_fsm.core.kinds import permission as kind
from tests.support.payloads import permission

PROJECT = r"C:\code\shop"
OUTSIDE = "\n⚠ Outside the project"


def card(tool, project=PROJECT, **arguments):
    payload = Payload(permission(tool, arguments, cwd=project))
    return kind.show(requests.request_of("permission", payload, project))


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        (r"C:\code\shop\src\a.py", r"src\a.py"),
        ("C:/code/shop/src/a.py", r"src\a.py"),
        (r"src\..\a.py", "a.py"),
        (r"C:\code\shop\~\a", r".\~\a"),
        (r"..\a.py", rf"C:\code\a.py{OUTSIDE}"),
        (r"C:\code\shop\src/..\..\a.py", rf"C:\code\a.py{OUTSIDE}"),
        (r"C:\code\shop-old\a.py", rf"C:\code\shop-old\a.py{OUTSIDE}"),
        (r"Q:\code\shop\a.py", rf"Q:\code\shop\a.py{OUTSIDE}"),
    ],
)
def test_a_file_has_one_name(path, shown):
    assert card("Write", file_path=path, content="x").body.plain == f"{shown}\n+ x"


def test_case_makes_no_other_file(tmp_path):
    (tmp_path / "a.py").write_text("old")
    shown = card("Write", str(tmp_path), file_path=str(tmp_path / "a.py").upper(), content="x")
    assert shown.body.plain == "a.py\n- old\n+ x"


@pytest.mark.parametrize(
    "path",
    [
        *(r"\\localhost\share\a.py", "//localhost/share/a.py", r"\\?\UNC\localhost\share\a.py"),
        *(r"\\?\C:\code\shop\a.py", r"\\.\pipe\a", r"\??\C:\code\shop\a.py"),
        *("C:a.py", "Q:a.py", r"\code\shop\a.py", "a.py.", "a.py:stream", r"src.\a.py"),
    ],
)
def test_a_remote_or_doubtful_path_is_shown_as_given_and_never_looked_up(path, monkeypatch):
    looked_up = []
    for name in ("realpath", "lexists"):
        monkeypatch.setattr(os.path, name, lambda found: looked_up.append(found) or found)
    written = card("Write", file_path=path, content="x")
    edited = card("Edit", file_path=path, old_string="a", new_string="b")
    card("mcp__files__read", path=path)
    card("PowerShell", command=f"type {path}")
    assert written.body.plain == f"{path}{OUTSIDE}\n+ x"
    assert "could not be worked out" in edited.body.plain
    assert set(looked_up) <= {PROJECT, os.path.expanduser("~")}
