"""How things stand right now, as seen from outside the desk."""

from dataclasses import dataclass

from relay_fsm import registry
from relay_fsm.core.events import AWAY
from relay_fsm.core.policy import at_the_keyboard
from relay_fsm.core.wording import Mention
from relay_fsm.desk.process import UNRESPONSIVE, DeskProcess, LinkState, Report
from relay_fsm.home import Home
from relay_fsm.journal import switches, texts
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.queries import Queries

_LINKS = {LinkState.UP: "connected", LinkState.DOWN: "not connected"}
_AILMENTS = {
    "suspended": "The next prompt replaces it, and so does `relay-fsm doctor`.",
    "not responding": "Run `relay-fsm doctor`.",
}


@dataclass(frozen=True)
class Snapshot:
    is_running: bool
    report: Report | None
    ailment: str  # why its report cannot be believed
    is_away: bool
    mentions: list[Mention]  # of the open prompts
    blocked: list[Mention]  # of those that have ended, and left their dialog standing
    muted_for: float

    @property
    def desk(self) -> str:
        if self.ailment:
            return self.ailment
        if self.report:
            return _LINKS.get(self.report.link, "connecting")
        return "starting" if self.is_running else "not running; a session starts it"

    @property
    def trouble(self) -> str:
        return _AILMENTS.get(self.ailment) or (self.report.trouble if self.report else "")


def snapshot(home: Home, journal: Queries) -> Snapshot:
    process = DeskProcess(home)
    is_running = process.is_running()
    mentions = [texts.mention(journal, prompt) for prompt in journal.open_prompts()]
    report = process.report() if is_running else None
    ailment = _ailment(process) if is_running else ""
    ended = [prompt for prompt in journal.live() if not prompt.is_open]
    blocked = [texts.mention(journal, p) for p in at_the_keyboard(ended, registry.shows_dialog)]
    muted_for = switches.muted_for(journal, SteadyClock(home)())
    return Snapshot(is_running, report, ailment, journal.flag(AWAY), mentions, blocked, muted_for)


def _ailment(process: DeskProcess) -> str:
    if process.is_suspended():
        return "suspended"
    return "not responding" if process.silence() > UNRESPONSIVE else ""
