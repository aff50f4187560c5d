"""Keeping a desk running with no session open, through launchd or systemd."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from relay_fsm.config import Config
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.home import Home


class AlwaysOn(FeatureSpec):
    commands: ClassVar = {
        "service": (f"{__name__}.cli", "Keep the background process running across logins.")
    }

    def start(self, services: "Services", config: Config) -> "Feature":
        from relay_fsm.desk.features import Feature

        return Feature()  # its work is done outside the desk

    def check(self, home: "Home", config: Config) -> "Iterable[Finding]":
        from .doctor import check

        return check(home)


SPEC = AlwaysOn()
