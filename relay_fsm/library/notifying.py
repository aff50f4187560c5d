"""Telling the owner something from a program, through the desk."""

import os
import threading
from functools import partial

from relay_fsm import config
from relay_fsm.desk.process import QUIET_SILENCE, DeskProcess
from relay_fsm.journal.requests import NOTIFY, have_done
from relay_fsm.journal.store import open_journal
from relay_fsm.library import calling
from relay_fsm.library.calling import Folder
from relay_fsm.library.requests import check_text

LONGEST_NOTIFICATION = 4000  # characters


class NotifyError(Exception):
    """The channel is not known to have accepted a notification, for the reason given."""


def notify(
    text: str,
    *,
    project: str | None = None,
    home: Folder | None = None,
    cancel: threading.Event | None = None,
) -> None:
    """Send the owner a message that takes no answer, and block until the channel has accepted it.

    It goes out at most once. Ctrl-C, or setting `cancel`, withdraws it if the desk has not begun.
    """
    check_text("text", text, LONGEST_NOTIFICATION)
    fields = {"text": text, "project": calling.project_named(project)}
    is_cancelled, place = calling.watching(cancel), calling.home_at(home)
    config.load(place, os.environ, for_session=True)
    desk = DeskProcess(place)
    desk.replace_if_suspended(QUIET_SILENCE)  # it may hold the journal's lock
    with open_journal(place) as journal:
        is_sent, refusal = have_done(journal, NOTIFY, fields, desk.ensure, is_cancelled)
    if is_sent:
        return
    if is_cancelled():
        raise NotifyError("Cancelled.")
    if refusal:
        raise NotifyError(f"Not sent. {refusal}")
    raise NotifyError(f"Not confirmed, so it may not have arrived. {calling.trouble_at(place)}")


async def notify_async(
    text: str, *, project: str | None = None, home: Folder | None = None
) -> None:
    """`notify` for asyncio."""
    await calling.in_thread(partial(notify, text, project=project, home=home))
