"""The bot's side of Telegram: its methods, and the state that they act on."""

import itertools
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.json_server import Refusal, only
from tests.support.signal.wire import HangUp, utf16_length

TOKEN = "7000001:stand-in_SECRET-0123456789abcdefghij"
BOT_NAME = "relay_standin_bot"
BOT = {"id": 7000001, "is_bot": True, "first_name": "Relay", "username": BOT_NAME}

_CONTENT = {"text": str, "entities": list, "link_preview_options": dict, "reply_markup": dict}


PRESS_LIFE = 150  # seconds
LARGEST_DOWNLOAD = 20 << 20


@dataclass(frozen=True)
class Received:
    kind: str  # "message", "file", or "edit" for a change of text
    text: str  # as it was then; for a file, its name
    rings: bool
    message: dict  # as it now stands


class Service:
    """`changed` guards it all."""

    def __init__(self, chat_id):
        self.chat_id = chat_id
        self.changed = threading.Condition()
        self.messages = []  # the bot's, as they now stand
        self.received = []
        self.files = {}  # the bytes that people sent, by id
        self.menus = {}  # by chat and member, who is None where a menu is for the whole chat
        self.clock_ahead = 0  # of this computer's
        self.updates = []  # not yet confirmed
        self.queries = {}  # each press's id, and how it was answered
        self.allowed = ["message", "edited_message", "callback_query"]
        self.webhook = False
        self.blocked = False
        self.poller = None  # the poll that waits
        self.cut = False
        self.message_ids = itertools.count(41)
        self.update_ids = itertools.count(9001)

    def now(self):
        return int(time.time() + self.clock_ahead)

    @contextmanager
    def queued_for(self, seconds):
        """Nothing done in the block is handed over until Telegram's clock has jumped this far."""
        with self.changed:
            yield
            self.clock_ahead += seconds
            if seconds > PRESS_LIFE:
                self.updates = [u for u in self.updates if "callback_query" not in u]

    def push(self, kind, body):
        with self.changed:
            if kind in self.allowed:
                self.updates.append({"update_id": next(self.update_ids), kind: body})
                self.changed.notify_all()

    def new_message(self, sender, chat_id, **fields):
        chat = {"id": chat_id, "type": "private" if chat_id > 0 else "supergroup"}
        head = {"message_id": next(self.message_ids), "from": sender, "chat": chat}
        return head | {"date": self.now()} | fields

    def getMe(self, params):
        only(params)
        return BOT

    def getUpdates(self, params):
        only(params, offset=int, limit=int, timeout=int, allowed_updates=list)
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self.allowed = params.get("allowed_updates", self.allowed)
        offset = params.get("offset", 0)
        kept = [update for update in self.updates if update["update_id"] >= offset]
        self.updates = kept[offset:] if offset < 0 else kept
        if not self.updates and (timeout := min(params.get("timeout", 0), 50)):
            self.poller = me = object()
            self.changed.notify_all()
            self.changed.wait_for(
                lambda: self.updates or self.cut or self.poller is not me, timeout
            )
            if self.poller is not me:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            self.poller = None
        if self.cut:
            self.cut = False
            raise HangUp
        return self.updates[: params.get("limit", 100)]

    def sendMessage(self, params):
        sending = {"message_thread_id": int, "disable_notification": bool, "reply_parameters": dict}
        only(params, chat_id=int, **sending, **_CONTENT)
        content = _content(params) | {"message_thread_id": params.get("message_thread_id")}
        if quote := params.get("reply_parameters"):
            only(quote, message_id=int, allow_sending_without_reply=bool)
            if quoted := self._find(params["chat_id"], quote["message_id"]):
                content["reply_to_message"] = dict(quoted)
            elif not quote.get("allow_sending_without_reply"):
                raise Refusal(400, "Bad Request: message to be replied not found")
        return self._post(params["chat_id"], content, params.get("disable_notification"))

    def sendDocument(self, params):
        only(params, chat_id=str, message_thread_id=str, disable_notification=str, document=dict)
        silent = params.get("disable_notification") == "true"
        content = {key: params.get(key) for key in ("document", "message_thread_id")}
        return self._post(int(params["chat_id"]), content, silent)

    def getFile(self, params):
        only(params, file_id=str)
        if (data := self.files.get(file_id := params["file_id"])) is None:
            raise Refusal(400, "Bad Request: invalid file_id")
        if len(data) > LARGEST_DOWNLOAD:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_size": len(data), "file_path": f"documents/{file_id}"}

    def sendChatAction(self, params):
        only(params, chat_id=int, action=str)
        self._check_chat(params["chat_id"])
        return True

    def editMessageText(self, params):
        only(params, chat_id=int, message_id=int, **_CONTENT)
        message = self._edit(params, _content(params))
        self.received.append(Received("edit", message["text"], False, message))
        return message

    def editMessageReplyMarkup(self, params):
        only(params, chat_id=int, message_id=int, reply_markup=dict)
        return self._edit(params, _keyboard(params))

    def answerCallbackQuery(self, params):
        only(params, callback_query_id=str, text=str, show_alert=bool)
        if self.queries.get(params["callback_query_id"], "unknown") is not None:
            raise Refusal(400, "Bad Request: query is too old")
        if len(params.get("text", "")) > 200:
            raise Refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        self.queries[params["callback_query_id"]] = params
        return True

    def setMyCommands(self, params):
        only(params, commands=list, scope=dict)
        scope, commands = params["scope"], params["commands"]
        only(scope, type=str, chat_id=int, user_id=int)
        self._check_chat(scope["chat_id"])
        in_group = scope["chat_id"] < 0
        if scope["type"] != "chat" and not (scope["type"] == "chat_member" and in_group):
            raise Refusal(400, "Bad Request: that scope does not suit the chat")
        if len(commands) > 100 or not all(map(_is_command, commands)):
            raise Refusal(400, "Bad Request: BOT_COMMAND_INVALID")
        member = scope["user_id"] if scope["type"] == "chat_member" else None
        self.menus[scope["chat_id"], member] = {c["command"]: c["description"] for c in commands}
        return True

    def _check_chat(self, chat_id):
        if chat_id != self.chat_id:
            raise Refusal(400, "Bad Request: chat not found")
        if self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")

    def _post(self, chat_id, content, silent):
        self._check_chat(chat_id)
        message = self.new_message(BOT, chat_id, **content)
        self.messages.append(message)
        file = content.get("document")
        kind, text = ("file", file["file_name"]) if file else ("message", content["text"])
        self.received.append(Received(kind, text, not silent, message))
        return message

    def _find(self, chat_id, message_id):
        """Among the bot's own."""
        found = (m for m in self.messages if m["message_id"] == message_id)
        return next(found, None) if chat_id == self.chat_id else None

    def _edit(self, params, content):
        if (message := self._find(params["chat_id"], params["message_id"])) is None:
            raise Refusal(400, "Bad Request: message to edit not found")
        edited = {k: v for k, v in message.items() if k != "reply_markup"} | content
        if edited == message:
            raise Refusal(400, "Bad Request: message is not modified")
        message.pop("reply_markup", None)
        message.update(edited)
        return message


def _is_command(entry):
    only(entry, command=str, description=str)
    is_named = re.fullmatch("[a-z0-9_]{1,32}", entry["command"])
    return is_named and 1 <= len(entry["description"].strip()) <= 256


def _content(params):
    text, entities = params["text"], params.get("entities", [])
    if not text.strip() or utf16_length(text) > 4096 or len(entities) > 100:
        raise Refusal(400, "Bad Request: the text is empty or too long, or has too many entities")
    if params.get("link_preview_options") != {"is_disabled": True}:
        raise Refusal(400, "Bad Request: Telegram would fetch the links")
    end = 0
    for entity in entities:
        only(entity, type=str, offset=int, length=int)
        if not end <= entity["offset"] < entity["offset"] + entity["length"] <= utf16_length(text):
            raise Refusal(400, "Bad Request: an entity is empty, overlaps or passes the end")
        end = entity["offset"] + entity["length"]
    return {"text": text, "entities": entities, **_keyboard(params)}


def _keyboard(params):
    rows = params.get("reply_markup", {"inline_keyboard": []})["inline_keyboard"]
    buttons = [button for row in rows for button in row]
    if len(buttons) > 100 or not all(1 <= len(row) <= 8 for row in rows):
        raise Refusal(400, "Bad Request: reply markup is too long")
    for button in buttons:
        only(button, text=str, callback_data=str, style=str)
        if button.get("style", "default") not in ("default", "primary", "success", "danger"):
            raise Refusal(400, "Bad Request: invalid button style specified")
        if not (button["text"].strip() and 1 <= len(button["callback_data"].encode()) <= 64):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}
