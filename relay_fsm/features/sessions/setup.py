"""The key `projects` in `setup` and `doctor`."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.cli.setup import FeatureSetup
from relay_fsm.cli.setup.draft import Draft
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.config import values

_USUAL = ("projects", "Projects", "code", "src", "dev", "Developer", "repos", "git", "work")
_OFFER = (
    "From your phone, /new and /resume can run Claude Code in folders that you name here, and in "
    "the folders inside them. Put commas between several."
)


def _folder(typed: object) -> str:
    path = os.path.abspath(os.path.expanduser(str(typed).strip()))
    if not os.path.isdir(path):
        raise ValueError(f"a folder that exists, and there is no folder {path}")
    if _is_too_wide(path):
        raise ValueError(f"a folder of projects, and {path} holds your whole home folder")
    return path


def _read(typed: str) -> str:
    """As the key reads it, which a comma in a path would otherwise split."""
    return json.dumps(values.list_of(_folder)(typed))


def _read_flag(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    try:
        return None if typed is None else _read(typed)
    except ValueError as error:
        raise click.ClickException(f"--projects must be {error}") from None


class ProjectsSetup(FeatureSetup):
    options = (
        click.Option(
            ["--projects"],
            metavar="FOLDERS",
            callback=_read_flag,
            help="Where sessions may be started from the phone, with commas between.",
        ),
        click.Option(["--no-projects"], is_flag=True, help="Start none from the phone."),
    )

    def set_up(self, draft: Draft, interview: Interview) -> None:
        is_settled = draft.value("projects") is not None or interview.given("no_projects")
        if is_settled or not interview.has_terminal:
            return
        click.echo(_OFFER)
        question = f"Folders, such as {_suggestion()}, or Enter to skip"
        draft.update(projects=interview.ask("projects", question, _read, default="") or None)


def check(projects: Sequence[str]) -> Iterator[Finding]:
    """By their places in the list, since people paste findings into public reports."""
    faults = [
        f"Folder {place} of `projects` {fault}."
        for place, folder in enumerate(projects, 1)
        if (fault := _fault(folder))
    ]
    if faults:
        detail = f"{' '.join(faults)} Run `relay-fsm setup --projects FOLDERS`."
        yield Finding("projects", Status.WARN, detail)
    elif projects:
        yield Finding("projects", Status.OK, "Every folder of `projects` is there.")


def _fault(folder: str) -> str:
    if not os.path.isdir(folder):
        return "is missing"
    return "holds your whole home folder" if _is_too_wide(folder) else ""


def _is_too_wide(folder: str) -> bool:
    return Path.home().resolve().is_relative_to(os.path.realpath(folder))


def _suggestion() -> str:
    """A usual place for projects, or else the repository that setup is run in."""
    for name in _USUAL:
        if os.path.isdir(Path.home() / name):
            return f"~/{name}"
    return os.getcwd() if os.path.exists(".git") and not _is_too_wide(".") else "~/projects"
