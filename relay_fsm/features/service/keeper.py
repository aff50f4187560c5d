"""The process that the service runs. It starts a desk whenever the home has none.

It is not the desk itself, and starts one just as a hook does. So it never competes for the desk's
lock: a desk that a hook started, a newer version's and a `setup` are all left alone.
"""

import math
import time

from relay_fsm.adapters import system
from relay_fsm.cli.desk import STOPPING_TIME
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home
from .manager import ServiceError

GLANCE = 1.0  # between looks at the desk
LONGEST_PAUSE = 60.0  # between starts of a desk that keeps failing
STARTING_TIME = 5.0  # for a new desk to say which process it is


class Keeper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._desk = DeskProcess(home)
        self._lock = home.run / "service.lock"

    def is_running(self) -> bool:
        return self._lock.exists() and system.is_locked(self._lock)

    def run(self) -> None:
        """Until it is interrupted, which ends the desk too, or the home is deleted."""
        system.wait_for(self._home.config.exists, math.inf, GLANCE)
        self._home.secure()
        if system.lock(self._lock, timeout=1) is None:
            raise ServiceError("the service is running already")
        try:
            self._keep()
        except KeyboardInterrupt:
            self._end_desk()

    def _keep(self) -> None:
        self._desk.ensure()  # even after `relay-fsm stop`, which must not outlast a restart
        pause = GLANCE
        while self._lock.exists():
            was_missing = self._is_desk_missing()
            time.sleep(pause if was_missing else GLANCE)
            # Two looks, since the lock is also free for a moment as it changes hands.
            if was_missing and self._is_desk_missing():
                self._desk.ensure()
                pause = min(2 * pause, LONGEST_PAUSE)
            elif self._desk.report() and self._desk.is_running():
                pause = max(pause - GLANCE, GLANCE)

    def _is_desk_missing(self) -> bool:
        """A request to stop stands until something else takes the desk's lock."""
        is_wanted = self._home.config.exists() and not self._desk.should_stop()
        return is_wanted and not self._desk.is_running()

    def _end_desk(self) -> None:
        """It leaves open prompts as they are, and their hooks start another."""
        desk = self._desk
        system.wait_for(lambda: desk.pid() or not desk.is_running(), STARTING_TIME)
        if pid := desk.pid():
            system.end(pid)
            system.wait_for(lambda: desk.pid() != pid, STOPPING_TIME)
