"""A user's computer: a repository to install from, and a PATH that holds only what a test chose."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL

import pytest

from relay_fsm import __version__
from tests.support.relay import ROOT, shielded

WHEELHOUSE = ROOT / ".wheelhouse"
TOOLS = {"python3": Path(sys.executable).resolve(), "uv": Path(sys.executable).with_name("uv")}
SLOW = 600  # seconds; only a failing build takes this long


def require(found, reason):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def utilities(folder):
    """Fill a folder with the system's programs, less those that could build or be the client."""
    for program in (*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()):
        link = folder / program.name
        if not (program.name.startswith(("python", "uv", "claude")) or link.is_symlink()):
            link.symlink_to(program)
    return folder


class Machine:
    def __init__(self, folder, utilities):
        self.folder = folder
        self.bin = folder / "bin"
        self.bin.mkdir(parents=True)
        self.env = shielded({"PATH": f"{self.bin}:{utilities}"})

    def install(self, tool):
        """The real uv or Python, with the wheelhouse for a package index."""
        require(WHEELHOUSE.exists() and TOOLS[tool].exists(), "no wheelhouse: run `make client`")
        (self.bin / tool).symlink_to(TOOLS[tool])
        self.env |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": WHEELHOUSE.as_uri(),
            "UV_FIND_LINKS": WHEELHOUSE.as_uri(),
            "UV_CONFIG_FILE": str(self.folder / "uv.toml"),
            # Where uv would download a Python, it finds one that is not on the PATH.
            "UV_PYTHON_SEARCH_PATH": str(TOOLS["python3"].parent),
            "UV_PYTHON_DOWNLOADS": "never",
        }
        (self.folder / "uv.toml").write_text("no-index = true\n")

    def script(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def run(self, *command, input=""):
        env = {"HOME": str(self.folder), "LANG": "C.UTF-8", **self.env}
        options = {"capture_output": True, "encoding": "utf-8", "timeout": SLOW}
        result = subprocess.run(command, env=env, cwd=self.folder, input=input, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


class Repository:
    """The working tree as it would be if it were committed now."""

    def __init__(self, folder):
        require((ROOT / ".git").exists() and shutil.which("git"), "this needs a git checkout")
        self.folder, self.url, self.version = folder, folder.as_uri(), __version__
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, folder / name)
        self._git("init", "--initial-branch=main")
        self._commit()

    def release(self, version):
        for name in (".claude-plugin/plugin.json", "relay_fsm/__init__.py"):
            path = self.folder / name
            path.write_text(path.read_text().replace(f'"{self.version}"', f'"{version}"'))
        self.version = version
        self._commit()

    def _commit(self):
        self._git("add", "--all")
        self._git("-c", "user.name=Test", "-c", "user.email=", "commit", "-m", self.version)

    def _git(self, *arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *arguments], cwd=self.folder, env=env, check=True, stdout=DEVNULL)
