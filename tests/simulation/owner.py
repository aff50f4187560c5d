"""An owner who writes Signal envelopes, and remembers which prompt each was meant for."""

import math
import re
from dataclasses import dataclass

from relay_fsm.core.chat import Poll
from relay_fsm.core.prompt import on_machine
from tests.support.signal import BOT, OWNER, STRANGER

WORDS = ("y", "y", "y", "y", "👍", "always", "1", "2", "n", "more", "dismiss")


@dataclass(eq=False)
class Letter:
    event: dict
    text: str
    tag: str | None  # of the prompt that it is meant for
    counts: bool  # False if it must decide nothing: a stranger's, an edit, a removed reaction
    informed: bool  # the last part of that prompt had been handed to the channel
    quotes: str | None = None
    session: str | None = None  # that it names in a command
    queued: float = math.inf  # the least time after which Signal has handed it over

    def hand_over(self, now):
        envelope = self.event["envelope"]
        envelope["serverDeliveredTimestamp"] = int(now * 1000)
        waited = envelope["serverDeliveredTimestamp"] - envelope["serverReceivedTimestamp"]
        self.queued = min(self.queued, waited / 1000)


def tag_in(text):
    found = re.match(r"\[([0-9a-f]{4})\]", text)
    return found and found[1]


def subject_of(text):
    """The prompt that a message is about: by its tag, or as the only one that it lists."""
    listed = re.findall(r"^(?:\[([0-9a-f]{4})\]|•)", text, re.MULTILINE)
    return tag_in(text) or (listed[0] if len(listed) == 1 else None) or None


class Owner:
    def __init__(self, world, random):
        self._world, self._random = world, random
        self.account = OWNER if world.channel.chat.holds_notes else BOT
        self.letters = []
        self.machines = ()  # on which the sessions are, if not on the one that has the chat
        self.strays = []  # a second relay's messages on the phone
        self.completed = set()  # tags whose last part has been handed to the channel
        self.unsent = []  # letters that wait on a phone that is offline
        self._offline_since = None
        self._clock_error = random.choice([0, 0, 0, 0, -30, 30])
        self._is_dated = random.random() < 0.5  # Telegram dates a letter only as it leaves

    def toggle_phone(self):
        """Return the letters that leave it now."""
        self._offline_since = None if self._offline_since else self._world.now
        letters, self.unsent = self.unsent, []
        now = int(self._world.now * 1000)
        for place, envelope in enumerate(letter.event["envelope"] for letter in letters):
            envelope |= {"serverReceivedTimestamp": now, "serverDeliveredTimestamp": now}
            if not self._is_dated:
                envelope["timestamp"] = now - place  # which also keeps them apart
        return letters

    def aim(self):
        """React to, quote, vote on or tag a message, usually a recent one that still waits."""
        random, chat = self._random, self._on_the_phone(self.strays[-1:] + self._world.chat)
        if not chat:
            return None
        waiting = {prompt.tag for prompt in self._world.journal.open_prompts()}
        if random.random() < 0.6:
            chat = [shown for shown in chat if tag_in(shown.text) in waiting] or chat
        shown = chat[-1 - min(len(chat) - 1, int(random.expovariate(0.4)))]
        tag, text = subject_of(shown.text), self._words()
        author = {"authorUuid": self.account.uuid, "authorNumber": self.account.number}
        target = {"targetAuthorUuid": self.account.uuid, "targetAuthorNumber": self.account.number}
        named = {"targetSentTimestamp": int(shown.ref), **author, **target}
        quote = {"quote": {"id": int(shown.ref), **author}}
        way = random.choice(["react", "quote", "tag", "vote"])
        if way == "vote" and isinstance(shown.item, Poll):
            option = random.randrange(len(shown.item.options))
            vote = {"optionIndexes": [option], "voteCount": len(self.letters), **named}
            return self._write({"pollVote": vote}, str(option + 1), tag)
        if way == "react":
            emoji, removed = random.choice("👍👍👍👎😂"), random.random() < 0.15
            reaction = {"emoji": emoji, "isRemove": removed, **named}
            # On a notice, a thumbs-up only means "understood".
            counts = not removed and (isinstance(shown.item, Poll) or self._is_part(shown))
            return self._write({"reaction": reaction}, emoji, tag, counts=counts)
        if way == "tag" and tag_in(shown.text):
            return self._write({"message": f"[{tag}] {text}"}, text, tag)
        if way == "tag" and (listed := re.findall(r"\[([0-9a-f]{4})\]", shown.text)):
            tag = random.choice(listed)  # answering a hint with one of the tags in it
            return self._write({"message": f"{tag} {text}", **quote}, text, tag)
        return self._write({"message": text, **quote}, text, tag, quotes=shown.ref)

    def blurt(self):
        """Send plain text, meant for whatever was last in the chat when they began typing."""
        random, text = self._random, self._words()
        if self._offline_since:
            return self._blurt_at_a_stale_screen(text)
        if any(0 <= self._world.now - s.time < 290 for s in self.strays) and random.random() < 0.3:
            return self._write({"message": "y"}, "y", None)  # to what someone else asked
        meant = self._last_seen(random.uniform(0, 1.99))
        # A slow typist is still answering a prompt that was waiting up to ten seconds ago.
        slow = self._last_seen(lag := random.uniform(2, 9.99))
        if slow and random.random() < 0.5 and self._was_in_mind(slow, lag):
            meant = slow
        is_a_note = self.account == OWNER and text.startswith("some words")
        return self._write({"message": text}, text, None if is_a_note else meant)

    def jot(self):
        """Write a private note, where the chat holds those, or else a command."""
        if self.account == OWNER and self._random.random() < 0.5:
            text = "private note"
        else:
            text = self._random.choice(["status", "Status?", "away", "back", "/mute 1m", "/unmute"])
        return self._write({"message": text}, text, None)

    def steer(self):
        session, words = self._random.choice("abc"), f"some words{len(self.letters)}."
        text = self._random.choice([words, words, "/stop"])
        machine = self._random.choice(self.machines) if self.machines else ""
        session = f"{session}@{machine}" if machine else session
        name = on_machine(machine, f"project-{session}")
        command = f"/tell {name} {words}" if text == words else f"/stop {name}"
        letter = self._write({"message": command}, text, None)
        letter.session = session
        return letter

    def _blurt_at_a_stale_screen(self, text):
        """Answer what the phone still shows last, however long ago it may have ended."""
        screen = sorted(self._on_the_phone(self._world.chat + self.strays), key=lambda s: s.time)
        if screen and screen[-1] in self.strays:
            return self._write({"message": text}, text, None)
        if not (screen and self._is_part(screen[-1])):
            return None
        prompt = self._world.journal.tagged(tag_in(screen[-1].text))
        if prompt.verdict or prompt.why == "dismissed":
            return None  # they know that they have answered it
        return self._write({"message": text}, text, prompt.tag)

    def _on_the_phone(self, messages):
        return [shown for shown in messages if shown.time <= (self._offline_since or shown.time)]

    def _is_part(self, shown):
        """Whether it is some of a prompt's own text, and no notice."""
        return re.match(r"\[\w{4}\] ((\w+:)?project\b|\(\d/\d\))", shown.text) is not None

    def _last_seen(self, ago):
        seen = [s for s in self._world.chat + self.strays if s.time <= self._world.now - ago]
        return subject_of(max(reversed(seen), key=lambda s: s.time).text) if seen else None

    def _was_in_mind(self, tag, lag):
        prompt = self._world.journal.tagged(tag)
        if prompt.ended and prompt.ended < self._world.now - lag:
            return False
        return lag < 5 or not prompt.verdict

    def _words(self):
        return self._random.choice([*WORDS, *[f"some words{len(self.letters)}."] * 3])

    def _write(self, content, text, tag, counts=True, quotes=None):
        now = int(self._world.now * 1000)
        stamp = now + self._clock_error * 1000
        data = {"timestamp": stamp, "message": None, **content}
        oddities = ["stranger", "elsewhere", *(["edit", "cut"] if "message" in content else [])]
        oddity = self._random.choice([None] * 14 + oddities)
        if oddity == "cut":
            data["attachments"] = [{"contentType": "text/x-signal-plain", "size": 3000}]
        if oddity == "elsewhere" and self.account == BOT:
            data["groupInfo"] = {"groupId": "AAAA"}
        body = {"dataMessage": data}
        if oddity == "edit":
            body = {"editMessage": {"targetSentTimestamp": stamp - 5, **body}}
        sender = STRANGER if oddity == "stranger" else OWNER
        if sender == self.account:
            to = STRANGER if oddity == "elsewhere" else OWNER
            sent = {"destinationUuid": to.uuid, **(body if oddity == "edit" else data)}
            body = {"syncMessage": {"sentMessage": sent}}
        head = {"sourceUuid": sender.uuid, "sourceNumber": sender.number, "sourceDevice": 1}
        times = {
            "timestamp": stamp,
            "serverReceivedTimestamp": now,
            "serverDeliveredTimestamp": now,
        }
        event = {"account": self.account.number, "envelope": head | times | body}
        letter = Letter(event, text, tag, counts and not oddity, tag in self.completed, quotes)
        self.letters.append(letter)
        if self._offline_since:
            self.unsent.append(letter)
        return letter
