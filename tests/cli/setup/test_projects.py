"""The folders in which sessions may be started from the phone."""

import pytest

from tests.support.signal import OWNER

AGAIN = ("setup", "--no-test")


@pytest.fixture
def user(newcomer, tmp_path):
    user = newcomer("own")
    user.write({"owner": OWNER.number})
    for name in ("code", "notes"):
        (tmp_path / name).mkdir()
    return user


def test_they_are_asked_for_until_there_are_some(user, tmp_path):
    run = user.run(*AGAIN, terminal=True)
    run.skip_projects()
    run.ends(0)
    assert "projects" not in user.settings

    run = user.run(*AGAIN, terminal=True)
    run.answer("such as ~/code, or Enter to skip: ", "~/cdoe")
    run.wait_for(f"there is no folder {tmp_path}/cdoe")
    run.answer("Enter to skip: ", "~/code, ~/notes/")
    run.ends(0)

    assert "Enter to skip" not in user.run(*AGAIN, terminal=True).ends(0)
    assert user.settings["projects"] == [f"{tmp_path}/code", f"{tmp_path}/notes"]


def test_flags_set_and_empty_them(user, tmp_path):
    user.run(*AGAIN, "--projects", "~/code").ends(0)
    user.run(*AGAIN).ends(0)
    assert user.settings["projects"] == [f"{tmp_path}/code"]
    user.run(*AGAIN, "--no-projects", terminal=True).ends(0)
    assert "projects" not in user.settings


@pytest.mark.parametrize(
    ("folder", "words"),
    [("~/nowhere", "there is no folder"), *((f, "whole home") for f in ("/", "~", "~/link"))],
)
def test_a_bad_folder_changes_nothing(user, tmp_path, folder, words):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    assert words in user.run(*AGAIN, "--projects", f"~/code,{folder}").ends(1)
    assert user.settings == {"owner": OWNER.number}


def test_doctor_says_which_has_gone(user, tmp_path):
    user.run(*AGAIN, "--projects", "~/code,~/notes").ends(0)
    assert "Every folder of `projects` is there" in user.run("doctor").ends(0)
    (tmp_path / "notes").rmdir()
    assert "Folder 2 of `projects` is missing" in user.run("doctor").ends(0)
