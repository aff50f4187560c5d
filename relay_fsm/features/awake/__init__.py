"""Keeping the computer awake while the relay needs it, and saying so if it slept all the same."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from relay_fsm.config import Config, Key, values
from relay_fsm.core.prompt import LONGEST_WAIT
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.cli.doctor import Finding
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.home import Home


class AwakeConfig(Config):
    keep_awake = Key(
        values.number(0, LONGEST_WAIT),
        3600.0,
        timing="Longest time to keep the computer awake after a prompt or reply. 0 is off",
    )


class StayAwake(FeatureSpec):
    config = AwakeConfig

    def start(self, services: "Services", config: Config) -> "Feature":
        from relay_fsm.adapters.system.awake import Hold, seconds_slept
        from .service import Vigil

        return Vigil(services, config, Hold, seconds_slept)

    def check(self, home: "Home", config: Config) -> "Iterable[Finding]":
        from .doctor import check

        return [check(AwakeConfig(config).keep_awake)]


SPEC = StayAwake()
