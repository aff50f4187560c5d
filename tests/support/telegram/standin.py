"""The stand-in as tests hold it: the phone, the HTTP server, and ways to make it fail."""

import email
import email.policy
import json
from collections import defaultdict
from email.utils import formatdate
from functools import partial

from tests.support.json_server import JsonClient, Refusal
from tests.support.signal.listener import Listener
from tests.support.signal.wire import encode
from tests.support.telegram.phone import OWNER_ID, Phone
from tests.support.telegram.service import TOKEN, Service
from tests.support.waiting import wait_until

_METHODS = {name for name in vars(Service) if name != name.lower()}
_HARMLESS = ("not modified", "too old", "chat not found", "edit not found", "file_id", "too big")


class TelegramStandin(Phone):
    def __init__(self, chat_id=OWNER_ID):
        super().__init__(chat_id)
        self.calls = []  # methods, as their requests arrive
        self.problems = []
        self.failures = []
        self.sends_date = True  # as api.telegram.org does, and a bare Bot API server does not
        self._claimed = defaultdict(list)  # by message, its text each time that a wait returned it
        self._listener = Listener(partial(_Client, self))
        self.url = f"http://127.0.0.1:{self._listener.address[1]}"
        self.settings = {
            "channel_type": "telegram",
            "api_url": self.url,
            "bot_token": TOKEN,
            "chat_id": chat_id,
            "user_id": OWNER_ID if chat_id < 0 else None,
        }

    def __enter__(self):
        return self

    def __exit__(self, exc_type, *_):
        self._listener.close()
        self.cut_off()
        assert exc_type or not self.problems, self.problems

    def wait_for_text(self, *needles):
        """Return the oldest message that has all of these, and that no earlier wait returned.

        An edited message can be returned again, but only for words that the edit brought.
        """

        def has_all(text):
            return text and all(needle in text for needle in needles)

        def claim():
            with self.changed:
                for message in self.messages:
                    earlier = self._claimed[message["message_id"]]
                    if has_all(message.get("text")) and not any(map(has_all, earlier)):
                        earlier.append(message["text"])
                        return message
            return None

        return wait_until(claim, lambda: f"{needles} in {[m.get('text') for m in self.messages]}")

    def fail_next(self, method, how, **parameters):
        """`how` is a status, "hang", or the bytes of a response with status 200.

        The request for a file's bytes counts as the method "download".
        """
        with self.changed:
            self.failures.append((method, how, parameters))

    def cut_off(self):
        """Hang up on the poll that waits, or else on the next."""
        with self.changed:
            self.cut = True
            self.changed.notify_all()

    def take_call(self, method):
        """Note the call, and return the failure that is planned for it."""
        with self.changed:
            self.calls.append(method)
            for planned in self.failures:
                if planned[0] == method:
                    self.failures.remove(planned)
                    return planned[1:]
        return None, {}


class _Client(JsonClient):
    def reply(self, status, body=None):
        date = {"Date": formatdate(self.standin.now(), usegmt=True)}
        super().reply(status, body, **date if self.standin.sends_date else {})

    def route(self, body):
        try:
            self._answer(body)
        except Refusal as refusal:
            failure = {"ok": False, "error_code": refusal.status, "description": refusal.reason}
            self.reply(refusal.status, failure | refusal.extra)

    def _answer(self, body):
        telegram = self.standin
        bot, _, method = self.path.removeprefix("/file")[1:].partition("/")
        file = None
        if self.path.startswith("/file/"):
            method, file = "download", telegram.files.get(method.removeprefix("documents/"))
        if not bot.startswith("bot") or (method not in _METHODS and file is None):
            raise Refusal(404, "Not Found")
        if bot != f"bot{TOKEN}":
            raise Refusal(401, "Unauthorized")
        how, parameters = telegram.take_call(method)
        if how == "hang":
            self.connection.recv(1)
        elif isinstance(how, bytes):
            self.reply(200, how)
        elif how:
            # As a proxy's error page might, it quotes the request.
            raise Refusal(how, f"Failed: {self.path}", parameters=parameters)
        elif file is not None:
            self.reply(200, file)
        else:
            self.reply(200, self._carry_out(method, self._params(body)))

    def _carry_out(self, method, params):
        telegram = self.standin
        with telegram.changed:
            try:
                return encode({"ok": True, "result": getattr(telegram, method)(params)})
            except Refusal as refusal:
                if refusal.status == 400 and not any(h in refusal.reason for h in _HARMLESS):
                    telegram.problems.append(f"{method}: {refusal.reason}")
                raise

    def _params(self, body):
        kind = self.headers.get("Content-Type", "")
        if not kind.startswith("multipart/form-data"):
            return json.loads(body) if kind == "application/json" and body else {}
        head = f"Content-Type: {kind}\r\n\r\n".encode()
        params = {}
        for part in email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts():
            text, file = part.get_payload(decode=True).decode(), part.get_filename()
            name = part.get_param("name", header="Content-Disposition")
            params[name] = {"file_name": file, "content": text} if file else text
        return params
