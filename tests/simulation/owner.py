"""An owner who writes Signal envelopes, and remembers which prompt each was meant for."""

import re
from dataclasses import dataclass

from relay_fsm.core.chat import Poll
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


def tag_in(text):
    found = re.match(r"\[([0-9a-f]{4})\]", text)
    return found and found[1]


class Owner:
    def __init__(self, world, random):
        self._world, self._random = world, random
        self.account = OWNER if world.channel.chat.holds_notes else BOT
        self.letters = []
        self.strays = []  # a second relay's messages on the phone
        self.completed = set()  # tags whose last part has been handed to the channel
        self._clock_error = random.choice([0, 0, 0, 0, -30, 30])

    def aim(self):
        """React to, quote, vote on or tag a message, usually a recent one that still waits."""
        random, chat = self._random, self.strays[-1:] + self._world.chat
        if not chat:
            return None
        waiting = {prompt.tag for prompt in self._world.journal.open_prompts()}
        if random.random() < 0.6:
            chat = [shown for shown in chat if tag_in(shown.text) in waiting] or chat
        shown = chat[-1 - min(len(chat) - 1, int(random.expovariate(0.4)))]
        tag, text = tag_in(shown.text), self._words()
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
            return self._write({"reaction": reaction}, emoji, tag, counts=not removed)
        if way == "tag" and tag:
            return self._write({"message": f"[{tag}] {text}"}, text, tag)
        if way == "tag" and (listed := re.findall(r"\[([0-9a-f]{4})\]", shown.text)):
            tag = random.choice(listed)  # answering a hint with one of the tags in it
            return self._write({"message": f"{tag} {text}", **quote}, text, tag)
        return self._write({"message": text, **quote}, text, tag, quotes=shown.ref)

    def blurt(self):
        """Send plain text, meant for whatever was last in the chat when they began typing."""
        random, text = self._random, self._words()
        meant = self._last_seen(random.uniform(0, 1.99))
        # A slow typist is still answering a prompt that was waiting up to ten seconds ago.
        slow = self._last_seen(lag := random.uniform(2, 9.99))
        if slow and random.random() < 0.5 and self._was_in_mind(slow, lag):
            meant = slow
        return self._write({"message": text}, text, meant)

    def jot(self):
        """Write a private note where that cannot be taken for an answer, or else a command."""
        world = self._world
        waiting = [prompt for prompt in world.journal.open_prompts() if prompt.is_waiting]
        if self.account == OWNER and all(p.sent and world.now - p.sent >= 300 for p in waiting):
            text = "private note"
        else:
            text = self._random.choice(["status", "away", "back", "help"])
        return self._write({"message": text}, text, None)

    def _last_seen(self, ago):
        seen = [s for s in self._world.chat + self.strays if s.time <= self._world.now - ago]
        return tag_in(max(reversed(seen), key=lambda shown: shown.time).text) if seen else None

    def _was_in_mind(self, tag, lag):
        prompt = self._world.journal.tagged(tag)
        if prompt.ended and prompt.ended < self._world.now - lag:
            return False
        return lag < 5 or not prompt.verdict

    def _words(self):
        return self._random.choice([*WORDS, *[f"words{len(self.letters)}."] * 3])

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
        return letter
