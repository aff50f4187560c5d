"""The owner's phone, with the same few actions whichever channel is behind it."""

from contextlib import ExitStack

from tests.support.rest import RestStandin
from tests.support.signal import BOT, OWNER, STRANGER, SignalStandin
from tests.support.signal.service import Group
from tests.support.telegram import GROUP_ID, OWNER_ID, STRANGER_ID, TelegramStandin

GROUP = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="


class SignalPhone(ExitStack):
    def __init__(self, folder, backend, mode, group=None, **rest):
        super().__init__()
        self.signal = signal = self.enter_context(SignalStandin(mode))
        self.settings = {"owner": OWNER.number, "group": group}
        self.settings["bot"] = BOT.number if mode == "bot" else None
        self.cut_off = signal.drop_streams
        self.takes_files = (backend, mode) == ("socket", "bot")
        self._group = group
        if group:
            members = [*dict.fromkeys([signal.account, OWNER, STRANGER])]
            signal.groups[group] = Group("Relay", members)
            signal.met.add(OWNER)
        if backend == "socket":
            self.settings["signal_cli"] = str(signal.program(folder))
            signal.store_account(folder / ".local/share")
        elif backend == "http":
            self.settings["port"] = signal.port
        else:
            server = self.enter_context(RestStandin(signal, backend, **rest))
            self.settings["api_url"], self.cut_off = server.url, server.cut_off

    def sees(self, *needles):
        return self.signal.wait_for_text(*needles)

    def sees_poll(self, needle):
        return self.signal.wait_for_call("sendPollCreate", lambda call: needle in call.text)

    def text(self, message):
        return message.text

    def texts(self):
        return self.signal.screen.texts()

    def buzzes(self):
        return self.signal.screen.buzzes

    def look(self):
        self.signal.screen.read()

    def attachments(self):
        return [file for call in self.signal.calls for file in call.params.get("attachment") or ()]

    def is_closed(self, poll):
        """A bot's stays open, since ending it would ring."""
        calls = self.signal.calls
        is_ended = any(call.params.get("pollTimestamp") == poll.timestamp for call in calls)
        return is_ended or self.settings["bot"] is not None

    def say(self, text, quote=None, queued=0):
        self.signal.say(text, quote and quote.timestamp, group=self._group, queued=queued)

    def send_file(self, data, media_type, caption="", quote=None):
        quoted = quote and quote.timestamp
        self.signal.send_file(data, media_type, caption, quoted, group=self._group)

    def react(self, message, emoji):
        self.signal.react(message.timestamp, emoji, group=self._group)

    def approve(self, message):
        self.react(message, "👍")

    def vote(self, poll, *options):
        for count in range(1, len(options) + 1):
            self.signal.vote(poll.timestamp, options[:count], group=self._group)

    def intrude(self, message, text):
        for where in ({"sender": STRANGER}, {"sender": STRANGER, "group": self._group}):
            self.signal.say(text, **where)
            self.signal.say(text, message.timestamp, **where)
            self.signal.react(message.timestamp, "👍", **where)

    def fail_next_send(self):
        self.signal.fail_next_send("internal")


class TelegramPhone(ExitStack):
    takes_files = True

    def __init__(self, folder, chat_id):
        super().__init__()
        self.telegram = telegram = self.enter_context(TelegramStandin(chat_id))
        self.settings, self.cut_off = telegram.settings, telegram.cut_off
        self.sees, self.react = telegram.wait_for_text, telegram.react

    def sees_poll(self, needle):
        return self.telegram.wait_for_text(f"] {needle}")

    def text(self, message):
        return message["text"]

    def texts(self):
        return [message["text"] for message in self.telegram.messages if "text" in message]

    def buzzes(self):
        return sum(one.rings for one in self.telegram.received)

    def look(self):
        """It makes no difference to what rings."""

    def say(self, text, quote=None, queued=0):
        with self.telegram.queued_for(queued):
            self.telegram.say(text, quote)

    def send_file(self, data, media_type, caption="", quote=None):
        self.telegram.send_file(data, media_type, caption, quote)

    def attachments(self):
        return [message["document"] for message in self.telegram.messages if "document" in message]

    def is_closed(self, poll):
        return not self.telegram.buttons(poll)

    def approve(self, message):
        self.telegram.press(message, self.telegram.labels(message)[0])

    def vote(self, poll, *options):
        for option in options:
            self.telegram.press(poll, f" {option + 1}. ")

    def intrude(self, message, text):
        for chat in (STRANGER_ID, self.telegram.chat_id):
            self.telegram.say(text, sender=STRANGER_ID, chat=chat)
            self.telegram.say(text, message, sender=STRANGER_ID, chat=chat)
        self.telegram.press(message, "Allow", sender=STRANGER_ID)
        self.telegram.react(message, "👍", sender=STRANGER_ID)

    def fail_next_send(self):
        self.telegram.fail_next("sendMessage", 502)


WAYS = {
    "socket": lambda folder: SignalPhone(folder, "socket", "bot"),
    "http": lambda folder: SignalPhone(folder, "http", "own"),
    "rest-websocket": lambda folder: SignalPhone(folder, "json-rpc", "bot"),
    "rest-polling": lambda folder: SignalPhone(folder, "normal", "own", lists_results=True),
    "group-own": lambda folder: SignalPhone(folder, "socket", "own", GROUP),
    "group-bot": lambda folder: SignalPhone(folder, "json-rpc", "bot", GROUP, lists_results=True),
    "telegram": lambda folder: TelegramPhone(folder, OWNER_ID),
    "telegram-group": lambda folder: TelegramPhone(folder, GROUP_ID),
}

# With a second to spare for Telegram's rounding.
HAS_BEEN_READ = "SELECT 1 FROM waiting WHERE sent + 3.1 < (julianday() - 2440587.5) * 86400"
