"""Calls that no answer depends on: made in the background, and again if Telegram is busy."""

import threading
from collections.abc import Callable

from relay_fsm.ports import ChannelError

TRIES = 4


class BackgroundCalls:
    def __init__(self) -> None:
        self._closed = threading.Event()

    def start(self, call: Callable[[], object], pause: float = 0) -> None:
        threading.Thread(target=self._try, args=(call, pause), name="telegram", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _try(self, call: Callable[[], object], pause: float) -> None:
        for _ in range(TRIES):
            if self._closed.wait(pause):
                return
            try:
                call()
            except ChannelError as error:
                if not error.final:
                    pause = error.retry_after or 1
                    continue
            return
