"""A strict stand-in for Telegram's Bot API, with the owner's phone attached.

    with TelegramStandin() as telegram:
        start_the_relay(**telegram.settings)
        telegram.press(telegram.wait_for_text("rm -rf"), "Allow")

It refuses what Telegram refuses, and also unknown parameters, markup, previews left on and
entities that overlap. Each such mistake is noted in `problems`; leaving the `with` block raises
if any are left. For pairing, `say("/start CODE")` works before any poll.

`messages` holds the chat as it now looks, and `received` everything that reached the phone, edits
included, with whether it `rings`.

Not modelled: the expiry of messages, the throttling of repeated offsets, privacy mode, topics.
"""

from tests.support.telegram.phone import GROUP_ID, OWNER_ID, STRANGER_ID
from tests.support.telegram.service import BOT_NAME, TOKEN
from tests.support.telegram.standin import TelegramStandin

__all__ = ["BOT_NAME", "GROUP_ID", "OWNER_ID", "STRANGER_ID", "TOKEN", "TelegramStandin"]
