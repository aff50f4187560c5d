"""One request's wait for the phone, on a thread of an attendant's."""

import threading
from collections.abc import Callable
from typing import Any

from relay_fsm.adapters import system
from relay_fsm.asking import Deliver, Waiter, wait_out
from relay_fsm.core import events as e
from relay_fsm.core.events import Standing, Why
from relay_fsm.core.prompt import BARE_DIALOG
from relay_fsm.home import Home
from relay_fsm.journal.queries import Slot
from relay_fsm.journal.store import open_journal

UNHURRIED = 20.0  # for the journal's lock, since the dialog shows meanwhile


class Wait:
    def __init__(
        self, home: Home, opened: e.Opened, texts: dict[Slot, Any], deliver: Deliver | None
    ) -> None:
        self.opened = opened
        self._home, self._texts, self._deliver = home, texts, deliver
        self._prompt_id = ""
        self._ending: e.Ending | None = None
        self._is_over = threading.Event()

    @property
    def is_dialog(self) -> bool:
        return self.opened.standing is Standing.BESIDE_DIALOG

    def end(self, ending: e.Ending) -> None:
        """The request is gone. An answer that has not been handed over by now never is."""
        self._ending = self._ending or ending
        self._is_over.set()
        if self._prompt_id:
            system.ring(self._home.bell(self._prompt_id))

    def run(self, on_stop: Callable[[], None]) -> None:
        """Until the prompt has ended, and its dialog has closed."""
        with open_journal(self._home, UNHURRIED) as journal:
            waiter = Waiter(journal, self.opened, self._texts, deliver=self._deliver)
            self._prompt_id, self._texts = waiter.id, {}
            if self.opened.kind == BARE_DIALOG:  # so that an owner who is away is alerted
                journal.append(waiter.id, e.HandedBack(Why.PRESENT))
            prompt, _ = wait_out(waiter, lambda: self._ending)
            if prompt.why is Why.STOPPED:
                on_stop()
            elif not prompt.settled:
                self._is_over.wait()
                journal.append(prompt.id, e.Settled())
