"""The desk's side of `notify`: a program's line for the owner, which takes no answer."""

from typing import TYPE_CHECKING

from relay_fsm.config import Config
from relay_fsm.registry import FeatureSpec

if TYPE_CHECKING:
    from relay_fsm.desk.features import Feature, Services
    from relay_fsm.journal.projections import Projection


class Notify(FeatureSpec):
    def start(self, services: "Services", config: Config) -> "Feature":
        from relay_fsm.desk.features import Feature
        from .service import Notifier

        return Feature() if services.channel.chat.is_elsewhere else Notifier(services)

    def projection(self) -> "Projection":
        from relay_fsm.journal.requests import Requests

        return Requests()  # the contact tools' requests are among them


SPEC = Notify()
