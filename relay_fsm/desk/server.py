"""The desk's process, from taking the lock to leaving."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from logging import Logger

from relay_fsm import __version__, registry
from relay_fsm.adapters import proxies, system
from relay_fsm.adapters.system import processes
from relay_fsm.adapters.system.presence import Presence, Readings
from relay_fsm.config import Config, ConfigError, load
from relay_fsm.desk import parting, process
from relay_fsm.desk.process import DeskProcess, LinkState, Offer, OfferFolder, PresenceQuery
from relay_fsm.desk.runner import Runner
from relay_fsm.home import Home
from relay_fsm.journal.clock import SteadyClock
from relay_fsm.journal.database import JournalBusy, JournalReplaced
from relay_fsm.journal.store import Journal, open_journal
from relay_fsm.logs import open_log
from relay_fsm.ports import Channel

SAVING_TIME = 2.0  # an editor may leave the file missing for this long

REMEMBERED = 1000  # offers

FAREWELL_TIME = 5.0  # for endings that are yet to be sent
SENDING_TIME = 60.0  # for sends in flight, which the next channel would repeat
GLANCE = 0.2  # between looks at something that rings no bell
TRYING_TIME = 2.0  # for a channel that is down to try a newer session's proxy or PATH


class Settings:
    def __init__(self, home: Home, log: Logger) -> None:
        self.config = load(home, os.environ)  # the last that had no mistake
        self._home = home
        self._log = log
        self._stamp: tuple[int, ...] = ()
        self._mistake = ""
        self._missing_since: float | None = None

    @property
    def is_missing(self) -> bool:
        return self._missing_since is not None

    @property
    def is_removed(self) -> bool:
        since = self._missing_since
        return since is not None and time.monotonic() >= since + SAVING_TIME

    def refresh(self) -> None:
        try:
            status = self._home.config.stat()
        except OSError:
            self._missing_since = self._missing_since or time.monotonic()
            return
        self._missing_since = None
        stamp = (status.st_ino, status.st_ctime_ns, status.st_size)
        if stamp == self._stamp:
            return
        try:
            self.config = load(self._home, os.environ)
        except ConfigError as error:
            if str(error) != self._mistake:
                self._log.warning("keeping the last good settings: %s", error)
            self._mistake = str(error)
        else:
            self._stamp, self._mistake = stamp, ""


class Surroundings:
    def __init__(self) -> None:
        self.presence = Presence()
        self._taken: deque[Offer] = deque(maxlen=REMEMBERED)

    def take(self, offer: Offer) -> bool:
        """Return whether it may help a channel that is down.

        A session offers at every prompt but counts once, so two that differ do not take turns.
        """
        if offer in self._taken:
            return False
        before = _reach()
        self._taken.append(offer)
        path = os.environ.get("PATH", os.defpath)
        os.environ["PATH"] = widened(path, offer.variables.get("PATH", ""))
        self.presence.add(offer.only(system.DISPLAY))
        proxies.learn(proxies.settings_in(offer.only(process.PROXY)))
        if offer.session:  # what serves its client will serve one that a feature starts
            _replace(process.PROXY, offer.only(process.PROXY))
        return _reach() != before


def widened(path: str, newer: str) -> str:
    """New folders go last: a missing program is found, and none that was found is swapped."""
    folders = [*path.split(os.pathsep), *filter(os.path.isabs, newer.split(os.pathsep))]
    return os.pathsep.join(dict.fromkeys(folders))


def _reach() -> object:
    return os.environ.get("PATH"), proxies.known()


def _replace(names: tuple[str, ...], variables: dict[str, str]) -> None:
    for name in set(names) - set(variables):
        os.environ.pop(name, None)
    os.environ.update(variables)


class ThisComputer:
    def __init__(self, settings: Settings, presence: Presence) -> None:
        self._settings = settings
        self._presence = presence

    def readings(self) -> Readings:
        return self._presence.read(self._settings.config.idle_command)

    def idle_seconds(self) -> float | None:
        return min(self.readings().values(), default=None)

    def is_running(self, pid: int) -> bool:
        return not processes.is_gone(pid)

    def shows_dialog(self, status_file: str) -> bool | None:
        return registry.shows_dialog(status_file)


class Server:
    """Keeps a desk running through changes of configuration and of journal."""

    def __init__(self, home: Home, channel: Channel | None = None) -> None:
        """The demo gives it a channel, in place of the configured one."""
        self._home = home
        self._channel = channel
        self._process = DeskProcess(home)
        self._log = open_log(home.desk_log)
        self._runner: Runner | None = None
        self._is_leaving = False
        self._settings = Settings(home, self._log)
        self._clock = SteadyClock(home)
        self._offers = OfferFolder(home)
        self._query = PresenceQuery(home)
        self._surroundings = Surroundings()
        self._computer = ThisComputer(self._settings, self._surroundings.presence)
        self._trying_until = 0.0

    def serve(self) -> None:
        """Run until stopped. The caller holds the desk's lock."""
        self._log.info("desk %s started as process %d", __version__, os.getpid())
        try:
            while not self._is_leaving:
                try:
                    with open_journal(self._home) as journal:
                        self._run(journal)
                except JournalReplaced as error:
                    self._log.error("%s", error)
                    self._is_leaving = self._is_leaving or not self._home.config.exists()
        except Exception:
            self._log.exception("the desk failed")
            raise
        finally:
            self._surroundings.presence.close()
        self._log.info("desk stopped")
        for handler in self._log.handlers:
            handler.close()  # or the demo could not remove its home on Windows

    def leave(self, *_: object) -> None:
        """Make way for another desk, leaving open prompts as they are."""
        self._is_leaving = True
        if self._runner:
            self._runner.wake()

    def _run(self, journal: Journal) -> None:
        """For as long as one channel serves."""
        self._settings.refresh()
        config = self._settings.config
        left_endings_untold = parting.move_to(journal, _chat_of(config))
        channel = self._channel or config.channel.open(self._home, config)
        self._runner = runner = Runner(journal, channel, self._computer, self._log, config)
        if left_endings_untold:
            runner.desk.say(parting.LEFT_BEHIND)
        with closing(runner):
            try:
                self._work(journal, runner, config)
            except (JournalReplaced, FileNotFoundError):
                # A home is removed file by file, so the journal may go a little later.
                if system.wait_for(journal.database.is_replaced, SAVING_TIME):
                    parting.say_last_words(journal, channel, runner.desk)
                raise

    def _work(self, journal: Journal, runner: Runner, opened_with: Config) -> None:
        desk, config = runner.desk, opened_with
        while not self._is_leaving:
            journal.database.check_in_place()
            self._clock.keep()
            self._settings.refresh()
            if reason := self._reason_to_stop():
                self._is_leaving = True
                desk.give_up(reason)  # or their hooks would start another desk
                self._linger(journal, runner, lambda: desk.can_finish, FAREWELL_TIME)
                return
            if config != self._settings.config:
                self._log.info("the configuration changed")
                config = self._settings.config
                if _connection_of(config) != _connection_of(opened_with):
                    break
                desk.reconfigure(config)
            self._take_offers(runner)
            if self._query.take():
                runner.start(self._computer.readings, self._report_presence)
            runner.work()
            self._publish(runner)
            if not desk.is_busy and (
                config.channel.is_stale(opened_with, config) or self._resets_clock(journal, runner)
            ):
                break
            is_watching = self._is_trying(runner) or self._settings.is_missing
            runner.wait(GLANCE if is_watching else math.inf)
        self._wind_down(journal, runner, _chat_of(config) != _chat_of(opened_with))

    def _wind_down(self, journal: Journal, runner: Runner, is_moving: bool) -> None:
        desk = runner.desk
        desk.is_closing = True

        def has_more_to_tell() -> bool:
            is_owing = any(prompt.is_untold or prompt.is_in_transit for prompt in desk.live)
            return is_owing and desk.can_finish

        if is_moving:
            parting.end_shown(journal)
            self._linger(journal, runner, has_more_to_tell, FAREWELL_TIME)
        timeout = FAREWELL_TIME if self._is_leaving else SENDING_TIME
        self._linger(journal, runner, lambda: desk.is_sending, timeout)

    def _linger(
        self, journal: Journal, runner: Runner, while_: Callable[[], bool], seconds: float
    ) -> None:
        """Work on for a while, before closing."""
        deadline = time.monotonic() + seconds
        while True:
            journal.database.check_in_place()
            runner.work()
            if not while_() or time.monotonic() >= deadline:
                return
            self._publish(runner)
            runner.wait(GLANCE)

    def _resets_clock(self, journal: Journal, runner: Runner) -> bool:
        """Follow a clock that was set back, once no deadline would move. A new desk must follow."""
        if not self._clock.lead() or runner.is_stuck:
            return False
        with suppress(JournalBusy), journal.database.locked():  # so that no prompt opens meanwhile
            if not (journal.live() or any(f.has_deadlines for f in runner.desk.features)):
                self._clock.reset()
        return not self._clock.lead()

    def _report_presence(self, readings: Readings | Exception) -> None:
        self._query.answer({} if isinstance(readings, Exception) else readings)

    def _take_offers(self, runner: Runner) -> None:
        for path, offer in self._offers.waiting().items():
            if self._surroundings.take(offer) and runner.desk.health.link == LinkState.DOWN:
                self._trying_until = time.monotonic() + TRYING_TIME
                runner.reconnect()
                self._publish(runner)  # before its session, which watches the file, looks again
            with suppress(OSError):
                path.unlink()

    def _is_trying(self, runner: Runner) -> bool:
        return runner.desk.health.link == LinkState.DOWN and time.monotonic() < self._trying_until

    def _publish(self, runner: Runner) -> None:
        self._process.beat()
        # Hooks take a report that has stopped changing as their cue to let go.
        if not runner.is_stuck:
            health = runner.desk.health
            link = LinkState.STARTING if self._is_trying(runner) else health.link
            self._process.publish(link, health.trouble)

    def _reason_to_stop(self) -> str:
        if self._process.should_stop():
            return "DeskStopped"
        return "ConfigError" if self._settings.is_removed else ""


def _chat_of(config: Config) -> str:
    return f"{config.channel_type} {config.channel.chat_of(config)}"


def _connection_of(config: Config) -> tuple[str, object]:
    return _chat_of(config), config.channel.connection_of(config)
