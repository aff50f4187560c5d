"""Calls to Telegram's Bot API, and every way they fail. Nothing the server says is passed on."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from relay_fsm.adapters import fetching, system
from relay_fsm.adapters.web import Response, Web
from relay_fsm.adapters.wire import at, number_at, text_at
from relay_fsm.core.chat import LARGEST_FILE
from relay_fsm.ports import ChannelError
from .clock import Clock

TELEGRAM = "https://api.telegram.org"
CALL_TIME = 20.0  # seconds
UPDATES = ("message", "edited_message", "callback_query", "message_reaction")

UNREACHABLE = "Telegram is not answering. Check the network, and `api_url` if you set it."
CONFLICT = "Conflict"
CONFLICT_PAUSE = 10  # seconds, or two pollers would do nothing but cut each other off
RATE_LIMIT_PAUSE = 5  # where Telegram names none
LONGEST_PAUSE = 3600

_UNTIL_SOMEONE_ACTS = {
    "BadToken": "Telegram does not accept `bot_token`. @BotFather shows the current one.",
    "Blocked": (
        "The bot may not write to the chat. Open it in Telegram and press Start or Unblock, or add "
        "it to the group again."
    ),
    "UnknownChat": "Telegram does not know `chat_id`. Check it, and press Start in the bot's chat.",
    "GroupMoved": "The group has become a supergroup with a new `chat_id`. Run `relay-fsm setup`.",
    "Webhook": "The bot has a webhook, which takes its replies. Give the relay a bot of its own.",
    "BadRequest": "Telegram refused the request. Update relay-fsm.",
    "OtherChat": "That message is in a chat that the relay no longer uses.",
    "BadPoll": "That is too many options for Telegram's buttons. Answer with a number instead.",
    "LocalServer": (
        "The Bot API server at `api_url` does not hand over files. Run it without --local."
    ),
    "NotTelegram": "The server at `api_url` is not Telegram's Bot API. Correct or remove that key.",
}


class BotApi:
    def __init__(
        self, token: str, url: str | None, call_time: float = CALL_TIME, clock: Clock | None = None
    ) -> None:
        self._web = Web(f"{url or TELEGRAM}/", UNREACHABLE)
        self._bot = f"bot{token}"
        self._call_time = call_time
        self._clock = clock or Clock()
        self.polled_at: float | None = None  # when Telegram answered the last poll, by its clock

    def call(self, method: str, **params: object) -> object:
        return self._post(method, self._call_time, json=params)

    def username(self) -> str:
        """The bot's, without the @. It proves the token."""
        return text_at(self.call("getMe"), "username")

    def check_chat(self, chat_id: int) -> None:
        """Raise unless the bot may write there. It is shown as typing, and leaves no message."""
        self.call("sendChatAction", chat_id=chat_id, action="typing")

    def set_menu(self, chat_id: int, user_id: int, commands: Mapping[str, str]) -> None:
        """Only that user sees it, and only in that chat."""
        whose = {"type": "chat"} if chat_id > 0 else {"type": "chat_member", "user_id": user_id}
        menu = [{"command": name, "description": does} for name, does in commands.items()]
        self.call("setMyCommands", commands=menu, scope=whose | {"chat_id": chat_id})

    def updates(self, after: int | None, wait: int) -> list[tuple[int, object]]:
        """Updates with their ids. Telegram forgets those up to `after`, for good."""
        params: dict[str, object] = {"timeout": wait, "allowed_updates": UPDATES}
        if after is not None:
            params["offset"] = after + 1
        found = self._post("getUpdates", wait + self._call_time, json=params)
        if not isinstance(found, list):
            raise unexpected()
        numbered = [(n, item) for item in found if (n := number_at(item, "update_id")) is not None]
        if found and not numbered:
            raise unexpected()  # they could never be confirmed
        return numbered

    def send_file(self, chat_id: int, name: str, text: str, **where: object) -> None:
        """Without a notification."""
        fields = {"chat_id": str(chat_id), "disable_notification": "true"}
        fields |= {key: str(value) for key, value in where.items()}
        files = {"document": (name, text.encode(errors="replace"), "text/plain")}
        self._post("sendDocument", 3 * self._call_time, data=fields, files=files)

    def download(self, file_id: str) -> bytes:
        # Telegram's server fetches the whole file before it names a path.
        timeout = 6 * self._call_time
        found = self._web.request(
            "POST", f"{self._bot}/getFile", timeout, json={"file_id": file_id}
        )
        got = self._web.request("GET", f"file/{self._bot}/{_path(found)}", timeout, LARGEST_FILE)
        if got.status == 429 or got.status >= 500:
            raise refused(got)
        if got.status != 200:
            raise fetching.gone()
        if got.content is None:
            raise fetching.too_large()
        return got.content

    def close(self) -> None:
        """Make every call fail soon, in whichever thread it runs."""
        self._web.close()

    def _post(self, method: str, timeout: float, **options: Any) -> object:
        asked = system.uptime()
        response = self._web.request("POST", f"{self._bot}/{method}", timeout, **options)
        if at(response.body, "ok") is True:
            self._note_time(method, response, asked)
            return at(response.body, "result")
        if "message is not modified" in text_at(response.body, "description"):
            return None  # an edit that had been made already
        raise refused(response)

    def _note_time(self, method: str, response: Response, asked: float) -> None:
        """The Date header comes from a proxy at api.telegram.org. A bare server sends none."""
        date = None
        if method == "getUpdates":
            date = self.polled_at = response.date
        elif method == "sendMessage" and not response.date:
            date = number_at(response.body, "result", "date")
        if date:
            self._clock.note(date, asked)


def _path(found: Response) -> str:
    """From the response to `getFile`, fit to follow the token in an address."""
    if found.status == 400:
        is_large = "too big" in text_at(found.body, "description")
        raise fetching.too_large() if is_large else fetching.gone()
    if at(found.body, "ok") is not True:
        raise refused(found)
    path = text_at(found.body, "result", "file_path")
    if path.startswith("/"):  # on the server's disk, which the relay never reads
        raise final("LocalServer")
    if {"", ".", ".."} & set(path.split("/")):
        raise fetching.gone()
    return quote(path)


def final(name: str) -> ChannelError:
    return ChannelError(_UNTIL_SOMEONE_ACTS[name], name=name, final=True)


def unexpected() -> ChannelError:
    advice = "Telegram failed unexpectedly. This usually passes."
    return ChannelError(advice, name="ServerError", unsure=True)


def refused(response: Response) -> ChannelError:
    said = text_at(response.body, "description").lower()
    match response.status:
        case 429:
            pause = number_at(response.body, "parameters", "retry_after") or RATE_LIMIT_PAUSE
            advice = "Telegram is limiting this bot. Wait a while before sending more."
            return ChannelError(advice, name="RateLimited", retry_after=min(pause, LONGEST_PAUSE))
        case status if status == 200 or status >= 500:
            return unexpected()
        case _ if at(response.body, "ok") is not False:
            return final("NotTelegram")
        case 401 | 404:
            return final("BadToken")
        case 403:
            return final("Blocked")
        case 409 if "webhook" in said:
            return final("Webhook")
        case 409:
            advice = (
                "Another program is reading this Telegram bot's messages, and takes some replies. "
                "Stop it, or give each computer a bot of its own."
            )
            return ChannelError(advice, name=CONFLICT, retry_after=CONFLICT_PAUSE)
    if at(response.body, "parameters", "migrate_to_chat_id"):
        return final("GroupMoved")
    return final("UnknownChat" if "chat not found" in said else "BadRequest")
