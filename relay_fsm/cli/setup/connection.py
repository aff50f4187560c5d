"""A client that `connect` attaches, and its part in `setup` and `doctor`."""

import re
import shutil
import subprocess
from collections.abc import Iterator

import click

from relay_fsm import registry
from relay_fsm.adapters import system
from relay_fsm.cli.doctor import Finding, Status
from relay_fsm.cli.setup import ClientSetup
from relay_fsm.cli.setup.interview import Interview
from relay_fsm.desk.process import is_older
from relay_fsm.home import Home

VERSION_TIME = 20.0


class Connection(ClientSetup):
    """The first four methods are the client's own. They raise ClickException for a broken file."""

    def __init__(self, name: str, title: str, tested: str) -> None:
        self.name = name  # in the registry, and of its program
        self.title = title
        self.tested = tested  # its version
        flag = click.Option([f"--{name}/--no-{name}"], default=None, help=f"Connect {title}.")
        self.options = (flag,)

    def is_connected(self, home: Home) -> bool:
        """Whether its settings hold an entry of ours, even an outdated one."""
        raise NotImplementedError

    def connect(self, home: Home) -> str:
        """Add our entries, or bring them up to date. Return what the user should know."""
        raise NotImplementedError

    def disconnect(self, home: Home) -> str:
        """Remove our entries, and nothing else. Return what the user should know."""
        raise NotImplementedError

    def fault(self, home: Home) -> str:
        """What keeps it from working although it is connected, and what to do."""
        return ""

    def require(self) -> None:
        """These agents are reached on a Unix socket, or have never been tried without a shell."""
        if not system.HAS_SHELL:
            raise click.ClickException(f"Answering {self.title} needs Linux or macOS.")

    def is_found(self) -> bool:
        return system.HAS_SHELL and shutil.which(self.name) is not None

    def prepare(self, home: Home, interview: Interview) -> bool:
        if (given := interview.given(self.name)) is not None:
            return bool(given)
        try:
            if not self.is_found() or self.is_connected(home):
                return False
        except click.ClickException as error:
            click.echo(f"Leaving out {self.title}: {error.message}")
            return False
        if not interview.has_terminal:
            click.echo(f"{self.title} is installed too. {self._remedy}")
        return interview.has_terminal

    def install(self, home: Home, interview: Interview) -> str:
        if interview.confirm(self.name, f"Connect {self.title}?", default=True):
            try:
                self.require()
                click.echo(self.connect(home))
            except (click.ClickException, OSError) as error:
                click.echo(str(error), err=True)
                return f"{self.title} is not connected"
        return ""

    def check(self, home: Home) -> Iterator[Finding]:
        try:
            if self.is_connected(home):
                yield Finding(self.name, *self._health(home))
            elif self.is_found():
                detail = f"Version {self._version() or 'unknown'} is not connected. {self._remedy}"
                yield Finding(self.name, Status.WARN, detail)
        except click.ClickException as error:
            yield Finding(self.name, Status.WARN, f"Not checked. {error.message}")

    @property
    def _remedy(self) -> str:
        return f"To answer it from your phone, run `relay-fsm connect {self.name}`."

    def _health(self, home: Home) -> tuple[Status, str]:
        if fault := self.fault(home):
            return Status.FAIL, fault
        if not (version := self._version()):
            return Status.WARN, f"It is connected, but `{self.name} --version` does not work here."
        if is_older(version, than=self.tested):
            return Status.WARN, f"Version {version} is connected. Update it to {self.tested}."
        newer = "" if version == self.tested else f" The relay was tested with {self.tested}."
        return Status.OK, f"Version {version} is connected.{newer}"

    def _version(self) -> str:
        try:
            said = subprocess.run(
                [self.name, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=VERSION_TIME,
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return ""
        found = re.search(rb"\d+\.\d+\.\d+", said)
        return found[0].decode() if found else ""


def connections() -> list[Connection]:
    setups = (client.setup() for client in registry.clients())
    return [setup for setup in setups if isinstance(setup, Connection)]
